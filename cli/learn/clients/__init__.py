"""For each client: which provider a conversation went to, and how to ask that one a question."""
