"""The commands under “Maintain” in `journal --help`."""
