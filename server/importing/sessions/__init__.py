"""`journal import --sessions`: past sessions and their edits, from the clients' transcripts."""
