"""What an edit tool changed, from the few ways in which clients report that."""

import os
import re
from typing import NamedTuple

from server.checkout import files

_PATCH_SECTION = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?"
_PATCH_MOVE = r"\*\*\* Move to: (.+)\n?"
_HUNK_HEADER = r"(?m)^@@.*\n?"
_CONTEXT_LINES = 3


class Edit(NamedTuple):
    """What an edit tool did to one file. Paths are absolute."""

    path: str
    hunks: tuple[str, ...]
    """The lines of each begin with `+`, `-` or a space."""
    was: str | None = None
    deleted: bool = False

    def changes_anything(self) -> bool:
        has_changed_lines = any(re.search("(?m)^[-+]", hunk) for hunk in self.hunks)
        return bool(self.deleted or self.was or has_changed_lines)


def absolute(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path.strip()))


def created(path: str, content: str) -> tuple[Edit, ...]:
    return (Edit(path, (_marked("+", content),)),)


def in_diff(path: str, diff: str) -> tuple[Edit, ...]:
    """The edit that one file's unified diff describes."""
    return (Edit(path, tuple(re.split(_HUNK_HEADER, diff)[1:])),)


def in_patch(patch: str, folder: str) -> tuple[Edit, ...]:
    """The edits of an `apply_patch` call, which several clients offer to OpenAI's models."""
    parts = re.split(_PATCH_SECTION, patch)
    edits = []
    for verb, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path, hunks = absolute(folder, name), tuple(re.split(_HUNK_HEADER, body))
        if moved := re.match(_PATCH_MOVE, body):
            edits.append(Edit(absolute(folder, moved[1]), hunks, was=path))
        else:
            edits.append(Edit(path, hunks, deleted=verb == "Delete"))
    return tuple(edits)


def just_replaced(path: str, old: str, new: str) -> tuple[Edit, ...]:
    """The edit that has just put `new` in place of `old`, if the file now has `new` exactly once.

    The file is read, because `new` may begin and end within a line.
    """
    content = (files.read(*os.path.split(path)) or b"").decode(errors="replace")
    content, old, new = (text.replace("\r\n", "\n") for text in (content, old, new))
    if not new or content.count(new) != 1:
        return ()
    above, _, below = content.partition(new)
    *lines_before, start = above.split("\n")[-_CONTEXT_LINES - 1 :]
    end, *lines_after = below.split("\n")[: _CONTEXT_LINES + 1]
    hunk = [
        *(f" {line}" for line in lines_before),
        _marked("-", start + old + end),
        _marked("+", start + new + end),
        *(f" {line}" for line in lines_after),
    ]
    return (Edit(path, ("\n".join(hunk),)),)


def _marked(sign: str, text: str) -> str:
    return sign + text.replace("\n", f"\n{sign}")
