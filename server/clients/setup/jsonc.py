"""Editing JSON that may have comments and trailing commas, and moving nothing else in it.

Each edit is yielded as a text, which the caller reads back before trusting it.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Path = Sequence[str | int]
_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)
_scalar = json.JSONDecoder().raw_decode


@dataclass
class _Node:
    value: Any
    start: int
    end: int = 0
    key: str | int = 0
    key_start: int = 0
    comma: int | None = None
    """Where the comma that follows it is."""
    children: list["_Node"] = field(default_factory=list)


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _parse(text: str, at: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[at : at + 1])
    if closer is None:
        value, end = _scalar(text, at)
        return _Node(value, at, end)
    node = _Node(None, at)
    at = _skip(text, at + 1)
    while not text.startswith(closer, at):
        if node.children and node.children[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
        key, start = _key(text, at) if closer == "}" else (len(node.children), at)
        child = _parse(text, start)
        child.key, child.key_start = key, at
        node.children.append(child)
        at = _skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(text, at + 1)
    values = {child.key: child.value for child in node.children}
    node.value, node.end = values if closer == "}" else list(values.values()), at + 1
    return node


def _key(text: str, at: int) -> tuple[str | int, int]:
    if not text.startswith('"', at):
        raise json.JSONDecodeError("Expecting a name in double quotes", text, at)
    key, end = _scalar(text, at)
    colon = _skip(text, end)
    if not text.startswith(":", colon):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    return key, _skip(text, colon + 1)


def _root(text: str) -> _Node:
    root = _parse(text, _skip(text, 0))
    if (rest := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, rest)
    return root


def _is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def load(text: str) -> Any:
    """Raises `ValueError`."""
    return {} if _is_blank(text) else _root(text).value


def dump(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _walk(text: str, path: Path) -> list[_Node]:
    """The nodes from the root, as far as the path exists."""
    nodes = [_root(text)]
    for key in path:
        found = [child for child in nodes[-1].children if child.key == key]
        if len(found) > 1:
            raise ValueError(f"It has “{key}” twice")
        if not found:
            break
        nodes += found
    return nodes


def _indent_at(text: str, at: int) -> str:
    found = _INDENT.match(text, text.rfind("\n", 0, at) + 1)
    return found[0] if found else ""


def _unit(text: str) -> str:
    found = _FIRST_INDENT.search(text)
    return found[1] if found else "  "


def _render(text: str, value: Any, indent: str | None) -> str:
    """On one line without `indent`."""
    if indent is None:
        return json.dumps(value, ensure_ascii=False)
    return json.dumps(value, indent=_unit(text), ensure_ascii=False).replace("\n", f"\n{indent}")


def put(text: str, path: Path, value: Any) -> Iterator[str]:
    """Set the value, making what is missing on the way. One past a list's end appends."""
    if _is_blank(text):
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    nodes = _walk(text, path)
    node, missing = nodes[-1], path[len(nodes) - 1 :]
    if not missing:
        tall = "\n" in text[node.start : node.end]
        new = _render(text, value, _indent_at(text, node.key_start) if tall else None)
        yield text[: node.start] + new + text[node.end :]
        return
    for key in reversed(missing[1:]):
        value = {key: value} if isinstance(key, str) else [value]
    name = f"{json.dumps(missing[0])}: " if isinstance(missing[0], str) else ""
    yield _insert(text, node, name, value)


def _insert(text: str, parent: _Node, name: str, value: Any) -> str:
    closer = parent.end - 1
    at = len(text[:closer].rstrip())
    outer = _indent_at(text, parent.start)
    if not parent.children:
        indent = outer + _unit(text)
        gap = text[at:closer] if "\n" in text[at:closer] else f"\n{outer}"
        return f"{text[:at]}\n{indent}{name}{_render(text, value, indent)}{gap}{text[closer:]}"
    last = parent.children[-1]
    if "\n" in text[parent.start : last.key_start] + text[last.end : closer]:
        indent = _indent_at(text, last.key_start)
        new = f"\n{indent}{name}{_render(text, value, indent)}"
    else:
        new = f" {name}{_render(text, value, None)}"
    if last.comma is not None:
        return f"{text[:at]}{new},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{new}{text[at:]}"


def remove(text: str, path: Path) -> Iterator[str]:
    *_, parent, node = _walk(text, path)
    start = len(text[: node.key_start].rstrip())
    inside = text[parent.start + 1 : start] + text[node.end : parent.end - 1]
    if not inside.strip(", \t\r\n"):
        yield text[: parent.start + 1] + text[parent.end - 1 :]
    comma = node.comma
    if comma is None and len(parent.children) > 1:
        comma = parent.children[-2].comma
    # Without its line break, what follows the member could end up in a // comment before it.
    for first in (start, node.key_start):
        cuts = [(first, node.end), *([] if comma is None else [(comma, comma + 1)])]
        edited = text
        for low, high in sorted(cuts, reverse=True):
            edited = edited[:low] + edited[high:]
        yield edited
