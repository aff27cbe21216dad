"""Sharing learnings with other stores, through git or a folder. See docs/reference/sync.md."""
