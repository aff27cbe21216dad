"""The audit of a state, whole."""

from collections import Counter

import msgspec

from projections import items
from projections.audit.activity import Activity, activity
from projections.audit.calibration import Calibration, calibration
from projections.audit.findings import Audited, Finding, findings
from projections.audit.selection import Selection
from projections.shown.sessions import AgentSession
from projections.state import State
from projections.systems.cycle import Ticket


class Audit(msgspec.Struct, frozen=True):
    tickets: list[Ticket]
    """Newest first."""
    sessions: list[AgentSession]
    """Newest first."""
    imported: int
    findings: list[Finding]
    calibration: Calibration
    activity: Activity

    @property
    def counts(self) -> dict[str, int]:
        endings = Counter(
            each.outcome or each.status if each.status == "closed" else each.status
            for each in self.tickets
        )
        # Only an imported ticket can be closed without an outcome.
        names = ("success", "failure", "abandoned", "closed", "open", "reverted")
        by_ending = {name: endings[name] for name in names}
        return {"total": len(self.tickets), **by_ending, "imported": self.imported}

    @property
    def reverted(self) -> dict[str, int]:
        """How the reverted tickets had ended. `counts` has them under "reverted" alone."""
        return dict(Counter(each.outcome or "open" for each in self.tickets if each.reverted))

    @property
    def reverted_in_words(self) -> str:
        endings = sorted(self.reverted.items())
        return "had been: " + ", ".join(f"{count} {name}" for name, count in endings)


def audit(state: State, selection: Selection) -> Audit:
    tickets = selection.tickets(state)
    ids = {each.id for each in tickets}
    clauses = "WHERE kind = 'ticket' AND source IS NOT NULL"
    imported = {item.id for item in items.select(state, clauses)}
    audited = Audited(
        state, selection, {each.id: each for each in tickets if each.id not in imported}
    )
    done = activity(state, selection, ids)
    found = findings(audited)
    if selection.projects:  # Outside a ticket, only the event says which project it was in.
        found = [each for each in found if each.ticket or each.seqs[-1] in done.without_ticket]
    return Audit(
        tickets=tickets,
        sessions=selection.sessions(state, ids),
        imported=len(tickets) - len(audited.tickets),
        findings=found,
        calibration=calibration(audited.forecasts),
        activity=done,
    )
