"""Facts of learnings that have ids of their own, and of what is done to any learning."""

from journal.facts.base import Fact

GLOBAL = "global"
"""Stands for a project's digest, for a learning that belongs to every project."""


class LearningRemembered(Fact, frozen=True, tag="learning.remembered"):
    """It goes with the revert of the head's ticket, if there is one."""

    id: str
    project: str
    same_as: str | None = None
    """An earlier learning with this text."""
    supersedes: tuple[str, ...] = ()
    person: bool = False
    """A person wrote it, and not an agent."""
    quiet: bool = False
    """It can be searched, and is never pushed unasked."""
    batch: str | None = None
    """The import that brought it."""


class LearningForgotten(Fact, frozen=True, tag="learning.forgotten"):
    """It is hidden, and what it superseded stays hidden."""

    id: str


class LearningReverted(Fact, frozen=True, tag="learning.reverted"):
    """It is hidden, and what it superseded comes back."""

    id: str


class LearningRestored(Fact, frozen=True, tag="learning.restored"):
    """Undoes either."""

    id: str


class LearningPinned(Fact, frozen=True, tag="learning.pinned"):
    id: str


class LearningUnpinned(Fact, frozen=True, tag="learning.unpinned"):
    id: str


class PinGuarded(Fact, frozen=True, tag="learning.pin_guarded"):
    """While it is pinned, only a person's correction hides it."""

    id: str


class LearningMadePrivate(Fact, frozen=True, tag="learning.made_private"):
    """Sync does not publish it."""

    id: str


class LearningShared(Fact, frozen=True, tag="learning.shared"):
    """The owner lets sync publish it."""

    id: str
