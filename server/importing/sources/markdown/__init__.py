"""Notes and rules that people and agents keep in Markdown."""
