"""Looking at a user's repository, without changing it. Imports nothing else of `server`."""
