"""Claude Code's hooks."""

from server.clients import edits
from server.clients.dialect import ANY_OF_OUR_TOOLS, Dialect, Trigger, without_leading_block
from server.clients.edits import Edit
from server.clients.known.claude_code import NAME, TITLE
from server.clients.loose_json import Json, mapping

_TOOLS = f"^(Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|mcp__.*__{ANY_OF_OUR_TOOLS})$"


class ClaudeCodeHooks(Dialect):
    name, title = NAME, TITLE
    triggers = (
        Trigger("session-start", "SessionStart"),
        Trigger("prompt", "UserPromptSubmit"),
        Trigger("tool", "PostToolUse", _TOOLS),
        Trigger("tool", "PostToolUseFailure", "Bash|PowerShell"),
        Trigger("subagent-start", "SubagentStart"),
        Trigger("stop", "Stop"),
        Trigger("session-end", "SessionEnd"),
    )
    compaction_mark = b'"subtype":"compact_boundary"'
    takes_args_on_windows = True

    def flags(self) -> list[str]:
        """None, as in the entries of earlier releases: a hook takes it for the default."""
        return []

    def prompt(self, payload: Json) -> str:
        """The end of a background task also comes as a prompt."""
        return without_leading_block("task-notification", super().prompt(payload))

    def edits(self, payload: Json, folder: str) -> tuple[Edit, ...]:
        name = mapping(payload.get("tool_input")).get("file_path")
        if not isinstance(name, str):
            return ()
        return in_result(edits.absolute(folder, name), mapping(payload.get("tool_response")))

    def reminder(self, trigger: Trigger, text: str) -> Json:
        """It would show the user `decision: block` as a hook's error."""
        return self.context(trigger, text)


def in_result(path: str, result: Json) -> tuple[Edit, ...]:
    """The edit that the result of an edit tool reports."""
    if result.get("userModified"):  # The user changed the edit before accepting it.
        return ()
    if result.get("type") == "create" and isinstance(content := result.get("content"), str):
        return edits.created(path, content)
    try:
        return (Edit(path, tuple("\n".join(hunk["lines"]) for hunk in result["structuredPatch"])),)
    except (KeyError, TypeError):
        return ()


DIALECT = ClaudeCodeHooks()
