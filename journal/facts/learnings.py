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
    """Only the event's user sees it, and sync does not publish it to a team."""

    id: str


class LearningShared(Fact, frozen=True, tag="learning.shared"):
    """It is no longer private."""

    id: str


class LearningProposed(Fact, frozen=True, tag="learning.proposed"):
    """No agent is shown it until the owner confirms it. It then replaces these learnings."""

    id: str
    replaces: tuple[str, ...] = ()


class LearningSetAside(Fact, frozen=True, tag="learning.set_aside"):
    """It is hidden from some readers and stays for the rest.

    With `by`, it is hidden from whoever sees that correction. With `project`, from whoever sees
    that project, where it is `forgotten` or else reverted.
    """

    id: str
    by: str = ""
    project: str = ""
    forgotten: bool = False


class LearningTakenBack(Fact, frozen=True, tag="learning.taken_back"):
    """The project that had set it aside sees it again."""

    id: str
    project: str


class LearningSpared(Fact, frozen=True, tag="learning.spared"):
    """The revert that its ticket has now does not hide it."""

    id: str


class LearningMoved(Fact, frozen=True, tag="learning.moved"):
    """It now belongs to this project, which may be `global`."""

    id: str
    project: str
