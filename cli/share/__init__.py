"""The commands under “Share” in `journal --help`."""
