"""The hooks' entries in each client's settings."""

import re
import shlex
import sys
from collections.abc import Iterator
from typing import Any

from server.clients import launch
from server.clients.dialects import (
    CLAUDE_CODE,
    CODEX,
    COPILOT,
    CURSOR,
    GEMINI,
    VSCODE,
    Dialect,
    Trigger,
)
from server.clients.setup.config import Config

Keys = tuple[str | int, ...]
# The hook gives up by itself long before. This is for a Python that never starts.
_TIMEOUT_SECONDS = 10
_CODEX_END_SECONDS = 3
"""Codex allows no more at a session's end, and warns at every start of an entry that asks."""
_UNGROUPED = (CURSOR, VSCODE, COPILOT)
"""These list an event's handlers directly, where the others group them by matcher."""


def _command(dialect: Dialect, words: list[str]) -> dict[str, Any]:
    if sys.platform != "win32":
        return {"command": shlex.join(words)}
    # No quoting suits cmd, Git Bash and PowerShell at once, so it is avoided where it can be.
    if dialect is CLAUDE_CODE:
        return {"command": words[0], "args": words[1:]}
    words = [each.replace("\\", "/") for each in words]
    if all(re.fullmatch(r"[\w./:-]+", each) for each in words):
        return {"command": " ".join(words)}
    return {"command": " ".join(["&", *("'" + each.replace("'", "''") + "'" for each in words)])}


def _words(handler: Any) -> list[str]:
    if not isinstance(handler, dict) or not isinstance(line := handler.get("command"), str):
        return []
    if isinstance(handler.get("args"), list):
        return [line, *map(str, handler["args"])]
    try:
        return shlex.split(line[2:].replace("''", "'\\''") if line.startswith("& ") else line)
    except ValueError:
        return []


def _handler(dialect: Dialect, trigger: Trigger, store: str) -> dict[str, Any]:
    # Copilot CLI and VS Code read one file, so they share entries. The hook tells which is running.
    named = VSCODE if dialect is COPILOT else dialect
    client = [] if dialect is CLAUDE_CODE else ["--client", named.client]
    command = _command(dialect, launch.command("hook", trigger.event, "--store", store, *client))
    timeout = _TIMEOUT_SECONDS * (1000 if dialect is GEMINI else 1)
    if dialect is CODEX and trigger.event == "session-end":
        timeout = _CODEX_END_SECONDS
    return ({} if dialect is CURSOR else {"type": "command"}) | command | {"timeout": timeout}


def _entry(dialect: Dialect, trigger: Trigger, store: str) -> dict[str, Any]:
    handler = _handler(dialect, trigger, store)
    matcher = {"matcher": trigger.matcher} if trigger.matcher else {}
    return handler if dialect in _UNGROUPED else {**matcher, "hooks": [handler]}


def snippet(dialect: Dialect, store: str) -> dict[str, Any]:
    entries = {each.name: [_entry(dialect, each, store)] for each in dialect.triggers}
    return {"version": 1, "hooks": entries} if dialect is CURSOR else {"hooks": entries}


def _members(config: Config, keys: Keys) -> list[Keys]:
    listed = config.get(*keys)
    return [(*keys, at) for at in range(len(listed) if isinstance(listed, list) else 0)]


def _installed(config: Config, trigger: Trigger) -> Iterator[tuple[Keys, list[str]]]:
    """Where our handlers for it are, with their commands."""
    for entry in _members(config, ("hooks", trigger.name)):
        for keys in _members(config, (*entry, "hooks")) or [entry]:
            if launch.arguments_of(words := _words(config.get(*keys)), "hook") is not None:
                yield keys, words


def commands(config: Config, dialect: Dialect) -> list[tuple[str, list[str]]]:
    """Each of our hooks in the file: its event and its command."""
    triggers = dialect.triggers
    return [(each.event, words) for each in triggers for _, words in _installed(config, each)]


def install(config: Config, dialect: Dialect, store: str, *, only_update: bool) -> None:
    if dialect is CURSOR and not only_update and config.get("version") is None:
        config.put(("version",), 1)
    for trigger in dialect.triggers:
        handler = _handler(dialect, trigger, store)
        ours = list(_installed(config, trigger))
        for keys, words in ours:
            if words != _words(handler):
                kept = {k: v for k, v in config.get(*keys).items() if k not in ("command", "args")}
                config.put(keys, handler | kept)
        if not (ours or only_update):
            config.append(("hooks", trigger.name), _entry(dialect, trigger, store))


def remove(config: Config, dialect: Dialect) -> None:
    # Copilot CLI's include all of VS Code's, and lie in the same file.
    for trigger in (COPILOT if dialect is VSCODE else dialect).triggers:
        for keys, _ in reversed(list(_installed(config, trigger))):
            alone = len(config.get(*keys[:-1])) == 1
            config.remove(keys[:3] if alone else keys)
            config.prune(("hooks", trigger.name))
            # Their files hold nothing but hooks, and need the key.
            if dialect not in _UNGROUPED:
                config.prune(("hooks",))
