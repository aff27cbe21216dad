"""Codex's hooks."""

import json
from contextlib import suppress

from server.clients import edits
from server.clients.dialect import ANY_OF_OUR_TOOLS, Dialect, Trigger, end_of_transcript
from server.clients.edits import Edit
from server.clients.known.codex import NAME, TITLE
from server.clients.loose_json import Json, mapping, string

_END_SECONDS = 3
"""Codex allows no more at a session's end, and warns at every start of an entry that asks."""
_RECENT_BYTES = 256 * 1024


class CodexHooks(Dialect):
    name, title = NAME, TITLE
    triggers = (
        Trigger("session-start", "SessionStart"),
        Trigger("prompt", "UserPromptSubmit"),
        Trigger("tool", "PostToolUse", f"^(Bash|apply_patch|mcp__.*__{ANY_OF_OUR_TOOLS})$"),
        Trigger("subagent-start", "SubagentStart"),
        Trigger("stop", "Stop"),
        Trigger("session-end", "SessionEnd"),
    )
    without_its_daemon = "codex --no-daemon"

    def handler(self, event: str, command: Json) -> Json:
        handler = super().handler(event, command)
        return handler | {"timeout": _END_SECONDS} if event == "session-end" else handler

    def roots(self, payload: Json) -> list[str]:
        """None. Codex sets no variable for them, so one that is set is another session's."""
        return []

    def workdir(self, payload: Json) -> str:
        """Only the call's line in the transcript has it."""
        call_id = string(payload.get("tool_use_id"))
        if payload.get("tool_name") != "Bash" or not call_id:
            return ""
        for line in reversed(end_of_transcript(payload, _RECENT_BYTES).splitlines()):
            if call_id.encode(errors="replace") in line and b"workdir" in line:
                with suppress(ValueError, KeyError, TypeError, RecursionError):
                    call = json.loads(line)["payload"]
                    folder = json.loads(call["arguments"])["workdir"]
                    if call["call_id"] == call_id and isinstance(folder, str):
                        return folder
        return ""

    def edits(self, payload: Json, folder: str) -> tuple[Edit, ...]:
        if payload.get("tool_name") != "apply_patch":
            return ()
        patch = string(mapping(payload.get("tool_input")).get("command"))
        was_applied = "Success. Updated" in str(payload.get("tool_response"))
        return edits.in_patch(patch, folder) if was_applied else ()


DIALECT = CodexHooks()
