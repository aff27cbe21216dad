"""Repair, backup and redaction."""
