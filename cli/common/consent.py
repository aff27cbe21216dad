"""Asking the user."""

import sys

import typer


def can_ask() -> bool:
    return sys.stdin.isatty()


def agrees(question: str, *, yes: bool) -> bool:
    """Without a terminal, only --yes agrees."""
    return yes or (can_ask() and typer.confirm(question, default=True))
