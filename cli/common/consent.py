"""Asking the user."""

import sys

import typer

from cli.common import terminal


def can_ask() -> bool:
    return sys.stdin.isatty()


def agrees(question: str, *, yes: bool) -> bool:
    """Whether the user agrees, by --yes or by an answer at a terminal."""
    return yes or (can_ask() and typer.confirm(question, default=True))


def one_key(question: str) -> str:
    """Ask for one key, or without a terminal for one line. Empty once the input has ended."""
    import click

    typer.echo(question, nl=False)
    try:
        key = click.getchar() if sys.stdin.isatty() else sys.stdin.readline()[:1]
    except (EOFError, KeyboardInterrupt):
        key = "q"
    terminal.say(key.strip()[:1])
    return key.lower()
