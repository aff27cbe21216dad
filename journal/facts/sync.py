"""What other stores have said of a learning, and what this one has said to them.

These facts change no learning's status. The ordinary facts in the same batch do that.
A `writer` is a digest of a public key, and is empty for this store.
"""

from typing import Literal

from journal.facts.base import Fact

TeamMarkKind = Literal["forgotten", "reverted", "pinned", "helped", "misled", "echo"]
OwnMarkKind = Literal["private", "rule", "said", "moved", "replaces", "set_aside"]
"""These pass only between the machines of one user."""
MarkKind = TeamMarkKind | OwnMarkKind
Outcome = Literal["success", "failure", "abandoned"]


class EntryTaken(Fact, frozen=True, tag="sync.taken"):
    """This event comes from that entry of the writer's feed, and its body is a copy."""

    entry: str
    writer: str


class LearningHeld(Fact, frozen=True, tag="sync.held"):
    """The writer publishes this learning. If this event made it, it was written `at` that time."""

    id: str
    writer: str = ""
    at: str | None = None
    outcome: Outcome | None = None


class MarkSet(Fact, frozen=True, tag="sync.marked"):
    """`of` is a voter, another learning, a session or a project, by the kind."""

    id: str
    token: str
    kind: MarkKind
    of: str = ""
    writer: str = ""


class MarkLifted(Fact, frozen=True, tag="sync.lifted"):
    id: str
    token: str
    writer: str = ""


class WriterWithdrawn(Fact, frozen=True, tag="sync.writer_withdrawn"):
    """Nothing that it has said counts."""

    writer: str


class WriterAdmitted(Fact, frozen=True, tag="sync.writer_admitted"):
    """It counts again."""

    writer: str
