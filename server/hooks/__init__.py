"""What a hook shows an agent that did not ask."""
