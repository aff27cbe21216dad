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
    if isinstance(value, dict):
        # At the end, since tomlkit would put a table between the next one and its comment.
        table = value
        for key in reversed(path):
            table = {key: table}
        if text and not text.endswith("\n"):
            yield f"{text}\n\n{dump(table)}"
        yield f"{text}\n{dump(table)}\n" if text else f"{dump(table)}\n"
    document = tomlkit.parse(text)
    _parent(document, path)[path[-1]] = value
    yield document.as_string()


def remove(text: str, path: Path) -> Iterator[str]:
    # tomlkit counts the comments above the next table as this one's, and would drop them.
    name = r"\s*\.\s*".join(f"""["']?{re.escape(str(key))}["']?""" for key in path)
    header = rf"^[ \t]*\[[ \t]*{name}[ \t]*(?:\.[^\]\n]*)?\].*\n?"
    setting = r"(?:[ \t]*(?:#.*)?\n)*+[ \t]*+[^\[\s#].*\n?"
    rest = re.sub(rf"(?:^\n)?{header}(?:{setting})*", "", text, flags=re.MULTILINE)
    yield rest if text.endswith("\n") else rest.removesuffix("\n")
    document = tomlkit.parse(text)
    del _parent(document, path)[path[-1]]
    yield document.as_string()


def _parent(document: Any, path: Path) -> Any:
    for key in path[:-1]:
        document = document[key]
    return document
