"""Facts about how far a learning can be trusted, and about who was told that it cannot."""

from typing import Literal

from journal.facts.base import Fact

Vote = Literal["helped", "misled"]


class LearningVoted(Fact, frozen=True, tag="learning.voted"):
    """The voter is the head's ticket, or else `voter`, a ticket on another machine."""

    id: str
    vote: Vote
    voter: str | None = None


class LearningUnvoted(Fact, frozen=True, tag="learning.unvoted"):
    """Takes back another machine's vote. A local one goes with its ticket's revert."""

    id: str
    voter: str


class LearningEchoed(Fact, frozen=True, tag="learning.echoed"):
    """It nearly repeats these learnings, which its author had been shown."""

    id: str
    of: tuple[str, ...]


class LearningConfirmed(Fact, frozen=True, tag="learning.confirmed"):
    """A person vouches for it. Its citations are now those in this event's body."""

    id: str


class WithdrawalTold(Fact, frozen=True, tag="withdrawal.told"):
    """The reply said that these learnings are withdrawn. `to` has tickets and the actor."""

    ids: tuple[str, ...]
    to: tuple[str, ...]
