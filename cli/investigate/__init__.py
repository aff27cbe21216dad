"""The commands under “Investigate” in `journal --help`."""
