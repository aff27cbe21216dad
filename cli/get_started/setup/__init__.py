"""`journal setup`: from a new installation to clients that use it, and a first import."""
