"""Reading what another program stored."""
