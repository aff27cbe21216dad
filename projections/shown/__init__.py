"""Who was shown what: `record` writes it, and `seen` answers for any viewer."""
