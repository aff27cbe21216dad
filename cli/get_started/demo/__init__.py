"""A story played by a real client against a real server."""
