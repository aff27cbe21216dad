"""What a hook is told, in any client."""

import os
from collections.abc import Callable

import msgspec

from journal.facts.agent_sessions import digest


class HookInput(msgspec.Struct, frozen=True, kw_only=True):
    """Of all this, only the workspace, the client's name and our ids or digests are stored."""

    event: str
    workspace_path: str
    client: str = "Claude Code"
    session_id: str = ""
    agent_id: str = ""
    """Set inside a subagent."""
    reset: bool = False
    """The context has been compacted or cleared."""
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
    was_typed: Callable[[str], bool] | None = None
    """Whether the user typed these words in this session, where its transcript can tell."""

    def session(self) -> str:
        """A subagent has a context, and so a session, of its own. Without an id, each is new."""
        if not self.session_id:
            return os.urandom(8).hex()
        return digest(f"{self.session_id}\0{self.agent_id}" if self.agent_id else self.session_id)

    def parent(self) -> str:
        return digest(self.session_id) if self.agent_id else ""
