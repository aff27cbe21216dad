"""The commands under “Get started” in `journal --help`."""
