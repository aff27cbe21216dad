"""The state on disk: opening it, rebuilding it, and throwing it away."""
