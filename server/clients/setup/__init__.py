"""Adding the server and its hooks to a client's config."""
