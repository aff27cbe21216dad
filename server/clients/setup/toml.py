"""Editing TOML. Each way to make an edit is yielded, and the caller takes the first that holds."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

import tomlkit

Path = Sequence[str | int]


def load(text: str) -> Any:
    """Raises `ValueError`."""
    return tomllib.loads(text)


def dump(value: Any) -> str:
    return tomlkit.dumps(value).strip()


def put(text: str, path: Path, value: Any) -> Iterator[str]:
    """Set the value. One past a list's end appends."""
    if isinstance(value, dict):
        # At the end, since tomlkit would put a table between the next one and its comment.
        table: Any = value
        for key in reversed(path):
            table = {key: table} if isinstance(key, str) else [table]
        if text and not text.endswith("\n"):
            yield f"{text}\n\n{dump(table)}"
        yield f"{text}\n{dump(table)}\n" if text else f"{dump(table)}\n"
    document = tomlkit.parse(text)
    parent = _parent(document, path)
    if isinstance(parent, list) and path[-1] == len(parent):
        parent.append(value)
    else:
        parent[path[-1]] = value
    yield document.as_string()


def remove(text: str, path: Path) -> Iterator[str]:
    # tomlkit counts the comments above the next table as this one's, and would drop them.
    for rest in _without_tables(text, path):
        yield rest if text.endswith("\n") else rest.removesuffix("\n")
    document = tomlkit.parse(text)
    del _parent(document, path)[path[-1]]
    yield document.as_string()


def _without_tables(text: str, path: Path) -> Iterator[str]:
    """The text without a table and those below it, or without one member of a list of tables."""
    keys = [key for key in path if isinstance(key, str)]
    name = r"\s*\.\s*".join(f"""["']?{re.escape(key)}["']?""" for key in keys)
    if isinstance(path[-1], str):
        yield re.sub(_table(rf"{name}[ \t]*(?:\.[^\]\n]*)?"), "", text, flags=re.MULTILINE)
        return
    member = _table(rf"\[[ \t]*{name}[ \t]*\]")
    below = _table(rf"\[?[ \t]*{name}[ \t]*\.[^\]\n]*")
    members = list(re.finditer(f"{member}(?:{below})*", text, re.MULTILINE))
    for found in members[path[-1] : path[-1] + 1]:
        yield text[: found.start()] + text[found.end() :]


def _table(header: str) -> str:
    """A pattern for a table with its settings, given one for what is inside its brackets."""
    setting = r"(?:[ \t]*(?:#.*)?\n)*+[ \t]*+[^\[\s#].*\n?"
    return rf"(?:^\n)?^[ \t]*\[[ \t]*{header}\].*\n?(?:{setting})*"


def _parent(document: Any, path: Path) -> Any:
    for key in path[:-1]:
        document = document[key]
    return document
