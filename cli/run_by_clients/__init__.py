"""The commands under “Run by clients” in `journal --help`."""
