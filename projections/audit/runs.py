"""A run is a ticket or an agent session: whatever is shown items, saves learnings and writes code.

A session includes its subagents, and the tickets that are tied to it.
"""

from typing import Literal, NamedTuple

from projections import items
from projections.items import Item
from projections.shown import seen, sessions
from projections.shown.seen import HOOK, OWN_CALL, REPLY, Showing, Viewer
from projections.state import State
from projections.systems.work import Record


class Run(NamedTuple):
    kind: Literal["ticket", "session"]
    id: str


def of_record(record: Record) -> Run:
    return Run("ticket" if record.by_ticket else "session", record.run)


def learnings(state: State, run: Run) -> list[Item]:
    """Those that it wrote, hidden or not, oldest first."""
    if run.kind == "ticket":
        return items.under(state, run.id, ["learning"])
    return sessions.learnings_of(state, run.id)


def showings(state: State, run: Run, before: int | None = None) -> list[Showing]:
    if run.kind == "ticket":
        return seen.by_ticket(state, run.id, before)
    viewer = Viewer(
        tickets=[each.id for each in sessions.all_tickets(state, run.id)],
        ticket_ways=[REPLY],
        sessions=sessions.with_subagents(state, run.id),
        session_ways=[HOOK, OWN_CALL],
        before=before,
    )
    own = {each.n for each in learnings(state, run)}
    return [each for each in seen.by(state, viewer) if each.way != OWN_CALL or each.n not in own]
