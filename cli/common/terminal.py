"""Printing. All that agents wrote passes through here, so that none of it acts on a terminal."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from server.text.display import as_json, inert, one_line

_QUIET_SECONDS = 0.5


def prepare() -> None:
    """Set the encodings of standard output and error, so that no text fails to print."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe gets UTF-8 whatever the locale, and a terminal shows what it can.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def say(text: str = "", *, bold: bool = False, colour: str | None = None) -> None:
    """Print a line on standard output."""
    shown = inert(text)
    typer.echo(typer.style(shown, fg=colour, bold=bold or None) if bold or colour else shown)


def paragraph(text: str, indent: str = "") -> None:
    """Print our own prose, wrapped to 80 columns."""
    import textwrap

    wrapper = textwrap.TextWrapper(
        80, indent, indent, break_long_words=False, break_on_hyphens=False
    )
    say(wrapper.fill(text))


def note(text: str) -> None:
    """Print a line on standard error, so that it stays out of what a script reads."""
    typer.echo(inert(text), err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(f"warning: {warning}")


def complain(text: str) -> None:
    note(f"error: {text}")


def say_json(value: Any) -> None:
    typer.echo(as_json(value))


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print rows in aligned columns. A cell is cut to one line, and None shows as `-`."""
    cells = [[one_line("-" if cell is None else str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    for number, row in enumerate([headings, *cells]):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        say(line.rstrip(), bold=number == 0)


def fields(values: dict[str, Any]) -> None:
    """Print each name with its value, leaving out empty ones.

    A text's later lines are indented, so that none can pose as a name.
    """
    values = {key: value for key, value in values.items() if value not in (None, [], "")}
    width = max(map(len, values), default=0)
    for key, value in values.items():
        text = value if isinstance(value, str) else as_json(value, indent=None)
        if not isinstance(value, str) and len(text) > 80:
            text = as_json(value)
        say(f"{one_line(key).ljust(width)}  " + text.replace("\n", "\n" + " " * (width + 2)))


@contextmanager
def progress(what: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each amount done.

    It shows a bar on a terminal, once the work has gone on long enough to wonder about.
    """
    start = time.monotonic()
    done = 0
    advance: Callable[[int], None] | None = None

    def step(count: int) -> None:
        nonlocal done, advance
        done += count
        if advance is None and sys.stderr.isatty() and time.monotonic() - start > _QUIET_SECONDS:
            advance = stack.enter_context(_bar(what, total))
        if advance:
            advance(done)

    with ExitStack() as stack:
        yield step


@contextmanager
def _bar(what: str, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(what, total=total)
        yield lambda done: bar.update(task, completed=done)
