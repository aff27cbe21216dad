"""The programs in which agents run. Start with catalog.py."""
