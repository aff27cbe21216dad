"""What the audit makes of a journal: its answers about code, its JSON, its exports and its page."""
