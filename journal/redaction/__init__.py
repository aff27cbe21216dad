"""Redaction: finding a secret in the stored lines, and masking it there."""
