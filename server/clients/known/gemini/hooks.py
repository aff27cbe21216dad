"""Gemini CLI's hooks."""

from server.clients import edits
from server.clients.dialect import (
    ANY_OF_OUR_TOOLS,
    TIMEOUT_SECONDS,
    Dialect,
    Trigger,
    without_leading_block,
)
from server.clients.edits import Edit
from server.clients.known.gemini import NAME, TITLE
from server.clients.loose_json import Json, mapping

_TOOLS = (
    f"^(read_file|read_many_files|replace|write_file|run_shell_command|mcp_.*_{ANY_OF_OUR_TOOLS})$"
)


class GeminiHooks(Dialect):
    name, title = NAME, TITLE
    triggers = (
        Trigger("session-start", "SessionStart"),
        Trigger("prompt", "BeforeAgent"),
        Trigger("tool", "AfterTool", _TOOLS),
        Trigger("compact", "PreCompress", "manual"),
        Trigger("stop", "AfterAgent"),
        Trigger("session-end", "SessionEnd"),
    )
    reminds_at_stop = False  # Its terminal would say "This request failed".

    def handler(self, event: str, command: Json) -> Json:
        """Its timeout is in milliseconds."""
        return super().handler(event, command) | {"timeout": TIMEOUT_SECONDS * 1000}

    def switched_off_by(self, settings: Json) -> str:
        if mapping(settings.get("hooksConfig")).get("enabled") is False:
            return "hooksConfig.enabled to false"
        return super().switched_off_by(settings)

    def trigger(self, event: str, payload: Json) -> Trigger | None:
        """It announces an automatic compaction before every request, even if none follows."""
        if event == "compact" and payload.get("trigger") == "auto":
            return None
        return super().trigger(event, payload)

    def prompt(self, payload: Json) -> str:
        """It puts the briefing in front of the first prompt."""
        return without_leading_block("hook_context", super().prompt(payload))

    def edits(self, payload: Json, folder: str) -> tuple[Edit, ...]:
        name = mapping(payload.get("tool_input")).get("file_path")
        if not isinstance(name, str):
            return ()
        display = mapping(payload.get("tool_response")).get("returnDisplay")
        return in_display(edits.absolute(folder, name), mapping(display))


def in_display(path: str, display: Json) -> tuple[Edit, ...]:
    """The edit that an edit tool showed the user, unless the user added lines to it."""
    diff = display.get("fileDiff")
    if not isinstance(diff, str) or mapping(display.get("diffStat")).get("user_added_lines"):
        return ()
    return edits.in_diff(path, diff)


DIALECT = GeminiHooks()
