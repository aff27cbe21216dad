"""Writing a report to the file that a person named."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import typer
from platformdirs import user_cache_path

from cli.common import terminal
from journal import disk
from journal.files import segments
from journal.store import Store
from server.refusal import Failure


def check(store: Store, path: Path) -> None:
    """Refuse a path in a journal's log: a wrong tab completion must not overwrite the evidence."""
    real = Path(os.path.realpath(path))
    if real.parent == store.folder / "log" or real.name in segments.names_in(real.parent):
        raise typer.BadParameter(f"{path} is in a journal's log. Name a file elsewhere.")


def default_page() -> Path:
    """Where `audit --open` writes. It is one file, so copies of the log's text do not pile up."""
    return user_cache_path("reasoning-journal", appauthor=False) / "audit.html"


def open_in_browser(page: Path) -> None:
    import webbrowser

    if not webbrowser.open(page.resolve().as_uri()):
        terminal.warn(["No browser could be started. Open the page yourself, or set BROWSER."])


@contextmanager
def created(path: Path) -> Iterator[TextIO]:
    """Open a file to write a report in. Only its owner can read it, as with the log it quotes."""

    def private(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600)

    try:
        if path == default_page():
            disk.make_folder(path.parent)
        with open(
            path, "w", encoding="utf-8", errors="backslashreplace", newline="", opener=private
        ) as file:
            yield file
    except OSError as error:
        raise Failure(
            f"{path} cannot be written: {error.strerror}. Check the path and the free space."
        ) from error
