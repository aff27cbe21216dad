"""The feed format, by which stores tell each other of their learnings. See docs/feeds.md."""
