"""Which project each of this machine's sessions belongs to."""
