"""Checking a store, and the clients that use it."""
