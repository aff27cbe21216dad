"""The log as JSON Lines segments in a folder."""
