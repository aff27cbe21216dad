"""The rules of importing another program's store: what is new, and the events that add it."""
