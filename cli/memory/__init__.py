"""The commands under “Memory” in `journal --help`."""
