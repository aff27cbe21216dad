"""Which part of a journal an audit is about."""

from dataclasses import dataclass

from projections.state import State
from projections.systems import cycle
from projections.systems.cycle import Ticket


@dataclass(frozen=True)
class Selection:
    """Times are those at which a ticket was opened, or a call outside any ticket was made."""

    projects: tuple[str, ...] | None = None
    ticket: str | None = None
    outcome: str | None = None
    since: str | None = None
    until: str | None = None

    def tickets(self, state: State) -> list[Ticket]:
        """Newest first."""
        return [
            each
            for each in cycle.newest_tickets(state)
            if (self.projects is None or each.project in self.projects)
            and self.ticket in (None, each.id)
            and self.outcome in (None, each.outcome)
            and self._spans(each.ts)
        ]

    def takes_loose(self, ts: str) -> bool:
        """Whether it covers what happened at this time outside any ticket."""
        return not (self.projects or self.ticket or self.outcome) and self._spans(ts)

    def takes_learning(self, ts: str) -> bool:
        """Whether it covers a learning of its projects that has no ticket."""
        return not (self.ticket or self.outcome) and self._spans(ts)

    def _spans(self, ts: str) -> bool:
        return (self.since or ts) <= ts <= (self.until or ts)
