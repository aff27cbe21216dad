"""What a hook is told, in any client. It loads little, so a silent hook can use it."""

import os
import time
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from journal import limits
from server.clients.edits import Edit

_GITS_SHARE_OF_TIME_LEFT = 0.6


def digest(client_id: str) -> str:
    """What the log knows a session by."""
    return sha256(client_id.encode(errors="replace")).hexdigest()[:16]


def tool_of(event: str) -> str:
    """What the log calls a hook, as the `tool` of its events."""
    return f"hook {event}"


class HookInput(NamedTuple):
    """Of all this, only paths, the client's name, and ids, digests or fingerprints are stored."""

    event: str
    workspace_path: str
    client: str = "An agent"
    """Its title, for the log."""
    client_name: str = ""
    """As in the catalog of clients."""
    session_id: str = ""
    agent_id: str = ""
    """Set inside a subagent."""
    folders: tuple[str, ...] = ()
    """Where else it works: the folders that a command went to, or the window's other roots."""
    reset: bool = False
    """The context has been compacted or cleared."""
    forked: bool = False
    """The session begins as a copy of another."""
    inherited: Callable[[], list[str] | None] = lambda: None
    """How the ids of the learnings in its transcript start. None while that is not written."""
    prompt: str = ""
    files: tuple[str, ...] = ()
    """The absolute paths that a tool has read or edited."""
    error: str = ""
    """What a command said as it failed."""
    ticket: str = ""
    """The id, or the start of it, that a call of one of our tools worked under."""
    learnings: tuple[str, ...] = ()
    """The ids of those that such a call wrote or found."""
    superseded: tuple[str, ...] = ()
    """The ids of those that it corrected."""
    typed: Callable[[], Iterable[str]] | None = None
    """The messages that the user has lately typed in this session, if it has a transcript."""
    edits: tuple[Edit, ...] = ()
    kept_edit: Any = None
    """The same as a `KeptEdit`, once `kept_edits.keep` has fingerprinted them."""
    ran: bool = False
    """The tool may have changed files, and does not say how: it is a shell, or unknown."""
    sees_prompts: bool = True
    """The client has a hook for the start of a turn."""
    reminds: Literal["now", "later", "only"] = "now"
    """When a stop reminds of an open ticket. With `only`, it does so late, and ends no turn."""
    quiet: bool = False
    """It may record, and must say nothing."""
    began: float = 0.0
    """When the client started the hook, by `time.time`, if that is known."""
    deadline: float = float("inf")
    """When the hook is cut off, by `time.monotonic`."""
    elsewhere: bool = False
    """`workspace_path` is not the session's own folder."""
    tokens_said: int = 0
    """What the same hook has said already, about other checkouts."""

    def session(self) -> str:
        """The session's digest. A subagent has one of its own, and without an id each is new."""
        if not self.session_id:
            return os.urandom(8).hex()
        return digest(f"{self.session_id}\0{self.agent_id}" if self.agent_id else self.session_id)

    def parent(self) -> str:
        """For a subagent, the session that started it. Empty for any other."""
        return digest(self.session_id) if self.agent_id else ""

    def seconds_for_git(self) -> float:
        """For one look at the checkout. The rest is for the fingerprints and the append."""
        left = self.deadline - time.monotonic()
        return min(limits.RECORD_SECONDS, _GITS_SHARE_OF_TIME_LEFT * left)
