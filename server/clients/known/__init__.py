"""A folder or a module for each client. catalog.py lists them, and says what they hold."""
