"""The files in which a client finds our hooks, and which one of them set-up writes to."""

from contextlib import suppress
from pathlib import Path

from server.clients.dialect import Dialect
from server.clients.setup.edited_file import Unsafe
from server.clients.setup.hook_entries import HookEntries
from server.clients.setup.plugin import Plugin

HookFile = HookEntries | Plugin


def opened(path: Path, dialect: Dialect) -> HookFile:
    """Raises `Unsafe`."""
    return _kind(dialect)(path, dialect)


def snippet(path: Path, dialect: Dialect, store: str) -> str:
    return _kind(dialect).snippet(path, dialect, store)


def with_ours(paths: list[Path], dialect: Dialect) -> list[Path]:
    return [file.path for file in _readable(paths, dialect) if file.commands()]


def place_for_ours(paths: list[Path], dialect: Dialect) -> Path:
    """Beside the user's own hooks, since a client may warn when it finds some in two files."""
    with_others = [file.path for file in _readable(paths, dialect) if file.has_others()]
    return (with_others or with_ours(paths, dialect) or paths)[0]


def _readable(paths: list[Path], dialect: Dialect) -> list[HookFile]:
    files = []
    for path in paths:
        with suppress(Unsafe):
            files.append(opened(path, dialect))
    return files


def _kind(dialect: Dialect) -> type[HookFile]:
    return Plugin if dialect.plugin else HookEntries
