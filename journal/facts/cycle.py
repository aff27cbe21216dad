"""Facts of the ticket cycle. Each is about the ticket that its event's head names."""

from typing import Literal

from journal.facts.base import Fact

Outcome = Literal["success", "failure", "abandoned"]


class TicketOpened(Fact, frozen=True, tag="ticket.opened"):
    """Its lane is `checkout` with `agent`. An imported ticket has no checkout, so no lane."""

    project: str
    checkout: str | None = None
    agent: str = ""
    budget: int | None = None


class TicketResumed(Fact, frozen=True, tag="ticket.resumed"):
    pass


class TicketResearched(Fact, frozen=True, tag="ticket.researched"):
    pass


class ResearchSkipped(Fact, frozen=True, tag="research.skipped"):
    pass


class BudgetSpent(Fact, frozen=True, tag="budget.spent"):
    tokens: int


class TicketClosed(Fact, frozen=True, tag="ticket.closed"):
    """Only an imported ticket can lack an outcome."""

    outcome: Outcome | None = None


class LearningRecorded(Fact, frozen=True, tag="learning.recorded"):
    """A reflection's learning, whose id is its ticket's. `same_as` has the same text."""

    same_as: str | None = None
    supersedes: tuple[str, ...] = ()


class TicketReverted(Fact, frozen=True, tag="ticket.reverted"):
    pass


class TicketRestored(Fact, frozen=True, tag="ticket.restored"):
    pass


class WorkRecorded(Fact, frozen=True, tag="work.recorded"):
    """The body lists the files and commits of the event's ticket."""
