"""Where the clients keep their transcripts on this machine."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Below each client's own folder. Claude Code and Gemini CLI keep those of subagents deeper down.
_PATTERNS = {
    "claude-code": ("projects/*/*.jsonl",),
    "codex": (
        *("sessions/**/rollout-*.jsonl", "archived_sessions/**/rollout-*.jsonl"),
        *("sessions/**/rollout-*.jsonl.zst", "archived_sessions/**/rollout-*.jsonl.zst"),
    ),
    "gemini": ("tmp/*/chats/session-*.jsonl",),
}
_CLAUDE_CODE = ("CLAUDE_CONFIG_DIR", ".claude")


class Transcript(NamedTuple):
    client: str
    path: Path
    session: str
    folder: str
    """Where the session began. Empty if the file does not say, or is in an unknown format."""
    size: int
    modified: float
    remote: str = ""
    """The URL of its repository's remote, if the header has it."""


def find_all() -> list[Transcript]:
    """Oldest first, and none of a subagent. Reads only the first lines of each."""
    found = (_described(client, path) for client, path in _files())
    return sorted(filter(None, found), key=lambda each: (each.modified, each.path))


def find_session(session: str) -> Transcript | None:
    """The latest transcript of the session that hooks know by this id."""
    # Gemini CLI puts only the first eight characters in a file's name.
    named = (_described(client, path) for client, path in _files() if session[:8] in path.name)
    found = (each for each in named if each and session and each.session == session)
    return max(found, key=lambda each: each.modified, default=None)


def home_of(client: str) -> Path:
    """The client's own folder, wherever its variable has moved it."""
    if client == "gemini":
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).expanduser() / ".gemini"
    variable, name = ("CODEX_HOME", ".codex") if client == "codex" else _CLAUDE_CODE
    return Path(os.environ.get(variable) or Path.home() / name).expanduser()


def _files() -> Iterator[tuple[str, Path]]:
    for client, patterns in _PATTERNS.items():
        for pattern in patterns:
            yield from ((client, path) for path in home_of(client).glob(pattern))


def _described(client: str, path: Path) -> Transcript | None:
    from server.clients.transcripts.reading import origin  # A hook needs only `home_of`.

    try:
        status, head = path.stat(), origin(path)
    except OSError:
        return None
    if head.subagent or path.name.startswith("agent-"):
        return None
    # A fork of Claude Code's can begin with lines that name its parent.
    session = path.stem if client == "claude-code" else head.session
    return Transcript(
        client, path, session, head.folder, status.st_size, status.st_mtime, head.remote
    )
