"""`journal import`. The work is done in server/importing."""
