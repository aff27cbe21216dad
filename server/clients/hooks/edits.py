"""What an edit tool changed, from the patch that its client reports after applying it."""

import os
import re
from typing import Any, NamedTuple

from server.checkout import files
from server.clients.dialects import Json
from server.clients.hooks.tool_calls import is_path

_WRITES = re.compile("edit|write|replace|patch|create|delete|rename|move|shell|bash|terminal")
_SECTION = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?"
_MOVE = r"\*\*\* Move to: (.+)\n?"
_HUNK = r"(?m)^@@.*\n?"
_CONTEXT_LINES = 3


class Edit(NamedTuple):
    """What an edit tool did to one file. Paths are absolute."""

    path: str
    hunks: tuple[str, ...]
    """The lines of each begin with `+`, `-` or a space."""
    was: str | None = None
    deleted: bool = False


def may_write(payload: Json) -> bool:
    """Whether the call ran a command, or is of a tool that changes files."""
    arguments = _object(payload.get("tool_input"))
    name = str(payload.get("tool_name", "")).lower()
    return "command" in arguments or bool(_WRITES.search(name))


def read(payload: Json, folder: str) -> tuple[Edit, ...]:
    """Empty unless it is an edit that succeeded, in a shape that is known."""
    found = _reported(payload, folder)
    paths = (path for each in found for path in (each.path, each.was) if path)
    return found if any(map(_changes_anything, found)) and all(map(is_path, paths)) else ()


def _changes_anything(edit: Edit) -> bool:
    return bool(edit.deleted or edit.was or any(re.search("(?m)^[-+]", e) for e in edit.hunks))


def _reported(payload: Json, folder: str) -> tuple[Edit, ...]:
    arguments, result = _object(payload.get("tool_input")), payload.get("tool_response")
    if payload.get("error") or _object(result).get("error"):
        return ()
    if payload.get("tool_name") == "apply_patch":
        patch, applied = arguments.get("command"), "Success. Updated" in str(result)
        return _codex(patch, folder) if isinstance(patch, str) and applied else ()
    if _object(payload.get("tool_result")).get("result_type") == "success":
        return _copilot(arguments, folder)
    path = arguments.get("file_path")
    hunks = _claude_code(_object(result)) or _gemini(_object(result))
    return (Edit(_whole(folder, path), hunks),) if hunks and isinstance(path, str) else ()


def _claude_code(result: Json) -> tuple[str, ...]:
    if result.get("userModified"):  # The user changed the edit before accepting it.
        return ()
    if result.get("type") == "create" and isinstance(content := result.get("content"), str):
        return (_marked("+", content),)
    try:
        return tuple("\n".join(hunk["lines"]) for hunk in result["structuredPatch"])
    except (KeyError, TypeError):
        return ()


def _gemini(result: Json) -> tuple[str, ...]:
    display = _object(result.get("returnDisplay"))
    by_user = _object(display.get("diffStat")).get("user_added_lines")
    diff = display.get("fileDiff")
    return tuple(re.split(_HUNK, diff)[1:]) if isinstance(diff, str) and not by_user else ()


def _codex(patch: str, folder: str) -> tuple[Edit, ...]:
    parts = re.split(_SECTION, patch)
    found = []
    for verb, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path, hunks = _whole(folder, name), tuple(re.split(_HUNK, body))
        if moved := re.match(_MOVE, body):
            found.append(Edit(_whole(folder, moved[1]), hunks, was=path))
        else:
            found.append(Edit(path, hunks, deleted=verb == "Delete"))
    return tuple(found)


def _copilot(arguments: Json, folder: str) -> tuple[Edit, ...]:
    """It reports no patch, so the tool's arguments are all there is."""
    match arguments:
        case {"path": str(name), "file_text": str(content)}:
            return (Edit(_whole(folder, name), (_marked("+", content),)),)
        case {"path": str(name), "old_str": str(old), "new_str": str(new)}:
            hunk = _replaced(path := _whole(folder, name), old, new)
            return (Edit(path, (hunk,)),) if hunk else ()
    return ()


def _replaced(path: str, old: str, new: str) -> str | None:
    """`new` may begin and end within a line, so the file is read. None unless it has `new` once."""
    content = (files.read(*os.path.split(path)) or b"").decode(errors="replace")
    content, old, new = (each.replace("\r\n", "\n") for each in (content, old, new))
    if not new or content.count(new) != 1:
        return None
    above, _, below = content.partition(new)
    *before, start = above.split("\n")[-_CONTEXT_LINES - 1 :]
    end, *after = below.split("\n")[: _CONTEXT_LINES + 1]
    changed = [_marked("-", start + old + end), _marked("+", start + new + end)]
    return "\n".join([*(f" {e}" for e in before), *changed, *(f" {e}" for e in after)])


def _marked(sign: str, text: str) -> str:
    return sign + text.replace("\n", f"\n{sign}")


def _whole(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path.strip()))


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
