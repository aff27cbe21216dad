"""Writing, finding and showing learnings."""
