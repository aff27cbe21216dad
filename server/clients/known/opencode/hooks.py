"""OpenCode's hooks. It has none of its own, so plugin.js starts ours and makes their payloads."""

import os

from server.clients import edits
from server.clients.dialect import EVENTS, Dialect, Trigger
from server.clients.edits import Edit
from server.clients.known.opencode import NAME, TITLE
from server.clients.loose_json import Json, mapping, string


def database() -> str:
    """The file that holds all of its sessions."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(data, "opencode", os.environ.get("OPENCODE_DB") or "opencode.db")


class OpenCodeHooks(Dialect):
    name, title = NAME, TITLE
    triggers = tuple(Trigger(event, event) for event in EVENTS)
    plugin = os.path.join(os.path.dirname(__file__), "plugin.js")
    reminds_at_stop = False  # A plugin hears of a turn's end only afterwards.

    def roots(self, payload: Json) -> list[str]:
        return []

    def transcript(self, payload: Json) -> str:
        return database()

    def edits(self, payload: Json, folder: str) -> tuple[Edit, ...]:
        arguments, result = mapping(payload.get("tool_input")), payload.get("tool_response")
        return in_call(string(payload.get("tool_name")), arguments, mapping(result), folder)

    def context(self, trigger: Trigger, text: str) -> Json:
        return {"context": text}


def in_call(tool: str, arguments: Json, metadata: Json, folder: str) -> tuple[Edit, ...]:
    """What a call that has succeeded changed. Of a file that it overwrote, nothing is reported."""
    path = edits.absolute(folder, string(arguments.get("filePath")))
    if tool == "apply_patch":
        return edits.in_patch(string(arguments.get("patchText")), folder)
    if tool == "write" and metadata.get("exists") is False:
        return edits.created(path, string(arguments.get("content")))
    if tool == "edit":
        return edits.in_diff(path, string(metadata.get("diff")))
    return ()


DIALECT = OpenCodeHooks()
