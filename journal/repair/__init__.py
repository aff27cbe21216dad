"""Finding the damage in a log, and rewriting it around that damage."""
