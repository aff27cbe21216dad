"""Copilot CLI's hooks."""

from server.clients import edits
from server.clients.dialect import Dialect, Trigger
from server.clients.edits import Edit
from server.clients.known.copilot import NAME, TITLE
from server.clients.loose_json import Json, mapping, string


class CopilotHooks(Dialect):
    name, title = NAME, TITLE
    triggers = (
        Trigger("session-start", "SessionStart"),
        Trigger("prompt", "UserPromptSubmit"),
        Trigger("tool", "PostToolUse"),
        Trigger("subagent-start", "SubagentStart"),
        Trigger("compact", "PreCompact"),
        Trigger("stop", "Stop"),
        Trigger("session-end", "SessionEnd"),
    )
    warns = False
    reminds_at_stop = False  # It would look typed by the user.
    groups_entries = False
    shares_entries_with = "vscode"

    def flags(self) -> list[str]:
        """The shared entries name VS Code, since a hook knows Copilot CLI by its variables."""
        return ["--client", self.shares_entries_with]

    def trigger(self, event: str, payload: Json) -> Trigger | None:
        """In a subagent, a prompt repeats the briefing, and an answer to `stop` is dropped."""
        if event in ("prompt", "stop") and _is_in_a_subagent(payload):
            return None
        return super().trigger(event, payload)

    def session_id(self, payload: Json) -> str:
        parent = string(payload.get("parent_agent_id")) if _is_in_a_subagent(payload) else ""
        return parent or super().session_id(payload)

    def edits(self, payload: Json, folder: str) -> tuple[Edit, ...]:
        """It reports no patch, so the tool's arguments are all there is."""
        if mapping(payload.get("tool_result")).get("result_type") != "success":
            return ()
        match payload.get("tool_input"):
            case {"path": str(name), "file_text": str(content)}:
                return edits.created(edits.absolute(folder, name), content)
            case {"path": str(name), "old_str": str(old), "new_str": str(new)}:
                return edits.just_replaced(edits.absolute(folder, name), old, new)
        return ()

    def context(self, trigger: Trigger, text: str) -> Json:
        return {"additionalContext": text}


def _is_in_a_subagent(payload: Json) -> bool:
    """Once started, a subagent gives its own id as the session's."""
    return "parent_agent_id" in payload and payload.get("agent_id") == payload.get("session_id")


DIALECT = CopilotHooks()
