"""Cursor's hooks."""

from server.clients.dialect import TIMEOUT_SECONDS, Dialect, Trigger
from server.clients.known.cursor import NAME, TITLE
from server.clients.loose_json import Json, string


class CursorHooks(Dialect):
    name, title = NAME, TITLE
    triggers = (
        Trigger("session-start", "sessionStart"),
        Trigger("tool", "postToolUse"),
        Trigger("tool", "postToolUseFailure"),
        Trigger("compact", "preCompact"),
        Trigger("stop", "stop"),
        Trigger("session-end", "sessionEnd"),
    )
    warns = False
    groups_entries = False
    file_fields = (("version", 1),)

    def handler(self, event: str, command: Json) -> Json:
        return command | {"timeout": TIMEOUT_SECONDS}

    def roots(self, payload: Json) -> list[str]:
        roots = payload.get("workspace_roots")
        if not isinstance(roots, list):
            return super().roots(payload)
        return [root for root in roots if string(root)]

    def context(self, trigger: Trigger, text: str) -> Json:
        return {"additional_context": text}

    def reminder(self, trigger: Trigger, text: str) -> Json:
        return {"followup_message": text}


DIALECT = CursorHooks()
