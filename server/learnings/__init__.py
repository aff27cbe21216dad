"""How a learning is written, changed, chosen and shown, for tools, commands and hooks alike."""
