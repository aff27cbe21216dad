"""Reading a call's arguments: their shapes, their limits, and the secrets in them."""
