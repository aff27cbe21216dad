"""VS Code's hooks."""

from server.clients.dialect import Dialect, Trigger
from server.clients.known.vscode import NAME, TITLE
from server.clients.loose_json import Json


class VSCodeHooks(Dialect):
    name, title = NAME, TITLE
    triggers = (
        Trigger("session-start", "SessionStart"),
        Trigger("tool", "PostToolUse"),
        Trigger("subagent-start", "SubagentStart"),
        Trigger("compact", "PreCompact"),
        Trigger("stop", "Stop"),
    )
    groups_entries = False
    shares_entries_with = "copilot"

    def reminder(self, trigger: Trigger, text: str) -> Json:
        block = super().reminder(trigger, text)
        return {"hookSpecificOutput": {"hookEventName": trigger.name, **block}}


DIALECT = VSCodeHooks()
