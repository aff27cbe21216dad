"""Facts about agent sessions: conversations in a client, as its hooks report them.

`session` is a digest of the client's id for it. A subagent has a session of its own.
"""

from journal.facts.base import Fact


class SessionAddressed(Fact, frozen=True, tag="agent_session.addressed"):
    """What this event shows went to that session, which works in `checkout`.

    The head names its ticket if that is known. Otherwise `inferred` may name a likely one.
    """

    session: str
    checkout: str
    inferred: str | None = None


class SessionHolds(Fact, frozen=True, tag="agent_session.holds"):
    """It was seen to write or find these learnings outside its tickets."""

    session: str
    learnings: tuple[str, ...]


class SessionReset(Fact, frozen=True, tag="agent_session.reset"):
    """Its context was compacted or cleared, so it no longer holds what it was shown."""

    session: str


class SessionTied(Fact, frozen=True, tag="agent_session.tied"):
    """It was seen to open, resume or work under the ticket."""

    session: str
    ticket: str


class SessionBegan(Fact, frozen=True, tag="agent_session.began"):
    """Comes with its first event. A subagent names the session that started it."""

    session: str
    project: str
    parent: str | None = None


class SessionWorked(Fact, frozen=True, tag="agent_session.worked"):
    """The body lists files and commits of the session, or of one of its subagents.

    Without `since`, an edit tool wrote them. With it, they changed during a turn that began after
    that seq and ran a shell command, so someone else may have changed them.
    """

    session: str
    project: str
    checkout: str
    since: int | None = None
