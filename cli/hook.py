"""Claude Code's hooks, which fail open: exit status 2 would erase the user's prompt.

So they are taken out of the command line before Typer, which exits with 2 on a bad flag, sees it.
"""

import json
import os
import sys
import threading
from contextlib import suppress
from typing import Any, NoReturn

from cli import launch

EVENTS = {"session-start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop"}
"""Ours, with Claude Code's name for each."""
SECONDS = 2.0
_INPUT_BYTES = 8 * 1024 * 1024


def intercept(arguments: list[str]) -> None:
    """If the arguments ask for a hook, run it and end the process."""
    flags = {each for each in arguments if each.startswith("-")}
    if "hook" not in arguments or (flags and flags <= {"-h", "--help"}):
        return
    at = arguments.index("hook")
    if at == 0 or arguments[0].startswith("-"):
        run(arguments[:at] + arguments[at + 1 :])


def run(arguments: list[str]) -> NoReturn:
    answering = threading.Lock()

    def give_up() -> None:
        # As after any crash, the system frees the log's lock, and a torn write is set aside.
        with answering:
            os._exit(0)

    try:
        threading.Timer(SECONDS, give_up).start()
        if output := _answer(arguments):
            answering.acquire()
            print(json.dumps(output), flush=True)
    except Exception as error:
        # With exit status 0, this reaches only Claude Code's debug log.
        with suppress(Exception):
            print(f"journal hook: {ascii(str(error))[1:-1]}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)


def _answer(arguments: list[str]) -> dict[str, Any] | None:
    store, others = launch.split_store(arguments)
    if len(others) != 1 or others[0] not in EVENTS:
        raise ValueError(f"Usage: journal hook {'|'.join(EVENTS)} [--store STORE]")
    event, data = others[0], sys.stdin.buffer.read(_INPUT_BYTES)
    given = json.loads(data) if data.strip() else None
    if not isinstance(given, dict):
        raise ValueError("Give the hook's input, a JSON object, on standard input.")
    if event == "stop" and given.get("stop_hook_active"):
        return None
    text = _notes(event, store, {k: v for k, v in given.items() if isinstance(v, str)})
    if not text:
        return None
    if event == "stop":
        return {"decision": "block", "reason": text}
    return {"hookSpecificOutput": {"hookEventName": EVENTS[event], "additionalContext": text}}


def _notes(event: str, store: str | None, given: dict[str, str]) -> str:
    from journal.store import find_store
    from server.commands import hooks

    hook_input = hooks.HookInput(
        workspace_path=_workspace(given.get("cwd") or os.getcwd()),
        session=given.get("session_id", ""),
        prompt=given.get("prompt", ""),
        transcript=lambda: _transcript(given.get("transcript_path", "")),
    )
    return hooks.notes(find_store(store), event, hook_input)


def _workspace(cwd: str) -> str:
    """An agent that steps into a subfolder is in the same project, even without git to say so."""
    from server.callers import workspace

    root = os.environ.get("CLAUDE_PROJECT_DIR", "")
    in_git = os.path.exists(os.path.join(workspace.resolve(cwd).checkout_path, ".git"))
    return root if root and cwd.startswith(os.path.join(root, "")) and not in_git else cwd


def _transcript(path: str) -> bytes:
    with suppress(OSError, ValueError), open(os.path.expanduser(path), "rb") as file:
        return file.read()
    return b""
