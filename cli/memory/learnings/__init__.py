"""`journal learnings`: what the owner of a journal does with what it has learned."""
