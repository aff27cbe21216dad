"""Users' and agents' text on its way in from a file, and out to an agent or a person."""
