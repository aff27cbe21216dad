"""The one path that every call takes, and what its steps are given."""
