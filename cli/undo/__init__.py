"""The commands under “Undo” in `journal --help`."""
