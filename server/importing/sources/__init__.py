"""Readers of other programs' stores, one module a program. None of them writes to its source."""
