"""What the log says of learnings: their text, status and track record."""
