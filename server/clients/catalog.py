"""The clients that we know. To add one, write its folder in known/, and put its name in `NAMES`.

A client's folder has up to five parts, and each is loaded only when it is used:

    client.py       CLIENT, a `client.Client`: its config, its instruction files and its shell
    hooks.py        DIALECT, a `dialect.Dialect`: how its hooks are listed, called and answered
    transcripts.py  PARSER, a subclass of `transcripts.parser.Parser`: finding and reading them
    past_edits.py   READER, a subclass of `transcripts.past_edits.EditReader`: the edits in them
    model.py        MODEL, an `asking.model.Model`: a conversation's provider, and how to ask it

Only the first is required, and a client with no other is one module in place of a folder.
"""

import os
from functools import cache
from importlib import import_module
from typing import Any

NAMES = (
    "claude-code",
    "claude-desktop",
    "cursor",
    "vscode",
    "codex",
    "gemini",
    "copilot",
    "opencode",
    "windsurf",
    "cline",
)
PARTS = {
    "client": "CLIENT",
    "hooks": "DIALECT",
    "transcripts": "PARSER",
    "past_edits": "READER",
    "model": "MODEL",
}
"""Each part's module, and the name that it exports."""


@cache
def load(name: str, part: str) -> Any:
    """What that part of a client exports, or None if the client has no such part."""
    if name not in NAMES:
        return None
    module = import_module(f"server.clients.known.{name.replace('-', '_')}")
    is_folder = hasattr(module, "__path__")
    if not is_folder:
        return getattr(module, PARTS[part], None)
    wanted = f"{module.__name__}.{part}"
    try:
        return getattr(import_module(wanted), PARTS[part])
    except ModuleNotFoundError as error:
        if error.name != wanted:
            raise
    return None


def load_all(part: str) -> list[Any]:
    """That part of each client that has it."""
    parts = (load(name, part) for name in NAMES)
    return [loaded for loaded in parts if loaded is not None]


def speaker(payload: dict[str, Any], named: str | None) -> str:
    """The name of the client that has started a hook, whose `--client` was `named`.

    These signs stand here because a hook must choose a client before it loads one. A new client
    needs none, unless it also runs the entries that were written for another.
    """
    if "cursor_version" in payload or "workspace_roots" in payload:
        return "cursor"  # It also runs Claude Code's entries.
    # Only Copilot's hooks get this one. COPILOT_CLI also reaches any client started from its shell.
    if os.environ.get("COPILOT_PROJECT_DIR"):
        return "copilot"  # It also runs Claude Code's and VS Code's.
    if named:
        return named
    # What is left is Claude Code's entry, or one that was written by hand.
    if payload.get("hook_event_name") in ("BeforeAgent", "AfterTool", "PreCompress", "AfterAgent"):
        return "gemini"
    if "hookEventName" in payload or ("timestamp" in payload and "permission_mode" not in payload):
        return "vscode"
    return "codex" if "turn_id" in payload else "claude-code"
