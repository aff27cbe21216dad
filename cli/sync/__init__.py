"""`journal sync`."""
