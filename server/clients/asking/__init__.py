"""Asking a model one question through a client, or through any command."""
