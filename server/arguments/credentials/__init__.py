"""The ways to know a credential: by its own shape, by its place, or by the name before it."""
