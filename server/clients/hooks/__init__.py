"""How each client calls a hook, and how it wants to be answered."""
