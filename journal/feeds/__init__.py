"""The feeds by which stores tell each other of their learnings: docs/reference/feeds.md."""
