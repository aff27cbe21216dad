"""The clients that have hooks: what each calls our events, and where it takes our text.

An event is listed only if the client passes its answer to the model, or if it needs no answer.
"""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

Json = dict[str, Any]

OUR_TOOLS = ("set_reasoning_budget", "search_learnings", "remember")
"""Those whose replies tell a hook what the session works under, and what it holds."""
_OURS = "|".join(OUR_TOOLS)


class Trigger(NamedTuple):
    event: str
    """Ours."""
    name: str
    """The client's."""
    matcher: str | None = None


def _nested(name: str, text: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


class Dialect(NamedTuple):
    client: str
    title: str
    triggers: tuple[Trigger, ...]
    reminder: Callable[[str, str], Json]
    """Given the event's name and a text, what makes an agent read it before it ends its turn."""
    context: Callable[[str, str], Json] = _nested
    warns: bool = True
    """It shows the user a `systemMessage`."""

    def trigger(self, event: str, name: str) -> Trigger | None:
        """None where the client would drop our answer."""
        known = [each for each in self.triggers if each.event == event]
        if name.lower() == "posttoolusefailure":
            known = [each for each in known if each.name == name]
        return known[0] if known else None

    def answer(self, trigger: Trigger, text: str) -> Json:
        return (self.reminder if trigger.event == "stop" else self.context)(trigger.name, text)


CLAUDE_CODE = Dialect(
    "claude-code",
    "Claude Code",
    (
        Trigger("session-start", "SessionStart"),
        Trigger("prompt", "UserPromptSubmit"),
        Trigger(
            "tool",
            "PostToolUse",
            f"^(Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|mcp__.*__({_OURS}))$",
        ),
        Trigger("tool", "PostToolUseFailure", "Bash|PowerShell"),
        Trigger("subagent-start", "SubagentStart"),
        Trigger("stop", "Stop"),
        Trigger("session-end", "SessionEnd"),
    ),
    # It would show the user `decision: block` as a hook's error.
    reminder=_nested,
)
CODEX = Dialect(
    "codex",
    "Codex",
    (
        Trigger("session-start", "SessionStart"),
        Trigger("prompt", "UserPromptSubmit"),
        Trigger("tool", "PostToolUse", f"^(Bash|apply_patch|mcp__.*__({_OURS}))$"),
        Trigger("subagent-start", "SubagentStart"),
        Trigger("stop", "Stop"),
        Trigger("session-end", "SessionEnd"),
    ),
    reminder=lambda name, text: {"decision": "block", "reason": text},
)
GEMINI = Dialect(
    "gemini",
    "Gemini CLI",
    (
        Trigger("session-start", "SessionStart"),
        Trigger("prompt", "BeforeAgent"),
        Trigger(
            "tool",
            "AfterTool",
            f"^(read_file|read_many_files|replace|write_file|run_shell_command|mcp_.*_({_OURS}))$",
        ),
        # With the trigger "auto" it comes before every request, whether or not that compresses.
        Trigger("compact", "PreCompress", "manual"),
        Trigger("stop", "AfterAgent"),
        Trigger("session-end", "SessionEnd"),
    ),
    reminder=lambda name, text: {"decision": "deny", "reason": text},
)
CURSOR = Dialect(
    "cursor",
    "Cursor",
    (
        Trigger("session-start", "sessionStart"),
        Trigger("tool", "postToolUse"),
        Trigger("tool", "postToolUseFailure"),
        Trigger("compact", "preCompact"),
        Trigger("stop", "stop"),
        Trigger("session-end", "sessionEnd"),
    ),
    reminder=lambda name, text: {"followup_message": text},
    context=lambda name, text: {"additional_context": text},
    warns=False,
)
VSCODE = Dialect(
    "vscode",
    "VS Code",
    (
        Trigger("session-start", "SessionStart"),
        Trigger("tool", "PostToolUse"),
        Trigger("subagent-start", "SubagentStart"),
        Trigger("compact", "PreCompact"),
        Trigger("stop", "Stop"),
    ),
    reminder=lambda name, text: {
        "hookSpecificOutput": {"hookEventName": name, "decision": "block", "reason": text}
    },
)
COPILOT = Dialect(
    "copilot",
    "Copilot CLI",
    (
        Trigger("session-start", "SessionStart"),
        Trigger("prompt", "UserPromptSubmit"),
        Trigger("tool", "PostToolUse"),
        Trigger("subagent-start", "SubagentStart"),
        Trigger("compact", "PreCompact"),
        Trigger("stop", "Stop"),
        Trigger("session-end", "SessionEnd"),
    ),
    reminder=lambda name, text: {"decision": "block", "reason": text},
    context=lambda name, text: {"additionalContext": text},
    warns=False,
)
DIALECTS = {each.client: each for each in (CLAUDE_CODE, CODEX, GEMINI, CURSOR, VSCODE, COPILOT)}
EVENTS = ("session-start", "prompt", "tool", "subagent-start", "compact", "stop", "session-end")


def speaker(payload: Json, named: str | None) -> Dialect:
    """Other clients also run Claude Code's entries, and Copilot CLI runs VS Code's too."""
    if "cursor_version" in payload or "workspace_roots" in payload:
        return CURSOR
    # Only Copilot's hooks get this one. COPILOT_CLI also reaches any client started from its shell.
    if os.environ.get("COPILOT_PROJECT_DIR"):
        return COPILOT
    if named:
        return DIALECTS[named]
    if payload.get("hook_event_name") in ("BeforeAgent", "AfterTool", "PreCompress", "AfterAgent"):
        return GEMINI
    if "hookEventName" in payload or ("timestamp" in payload and "permission_mode" not in payload):
        return VSCODE
    return CODEX if "turn_id" in payload else CLAUDE_CODE
