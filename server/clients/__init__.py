"""The programs in which agents run."""
