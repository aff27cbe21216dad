"""What the audit asks of a run, whether that is a ticket or an agent session.

A session includes its subagents, and the tickets that are tied to it.
"""

from collections.abc import Iterable

import msgspec

from projections import items
from projections.audit.mention import caller, client_of
from projections.items import Item
from projections.shown import seen, sessions
from projections.shown.seen import HOOK, OWN_CALL, REPLY, Showing, Viewer
from projections.shown.sessions import AgentSession
from projections.state import State
from projections.systems import cycle, work
from projections.systems.work import Run, RunKind

KINDS: tuple[RunKind, ...] = ("ticket", "session")


class Opening(msgspec.Struct, frozen=True, gc=False):
    """Who began a run, and when."""

    by: str
    ts: str
    task: str | None = None
    """A session has none."""
    is_imported: bool = False
    """It is a session that no hook saw, so nothing is known of what it was shown."""


def ids_of(kind: RunKind, runs: Iterable[Run]) -> list[str]:
    """The ids of the runs of one kind, in the order given."""
    return [run.id for run in runs if run.kind == kind]


def first_seq(state: State, run: Run) -> int:
    if run.kind == "ticket":
        return cycle.need_ticket(state, run.id).opened
    return _session(state, run).first


def project_of(state: State, run: Run) -> str | None:
    if run.kind == "ticket":
        return cycle.need_ticket(state, run.id).project
    return _session(state, run).project


def opening(state: State, run: Run) -> Opening:
    if run.kind == "ticket":
        ticket = cycle.need_ticket(state, run.id)
        by = caller(state.event(ticket.opened))
        return Opening(by.name, ticket.ts, cycle.task(state, ticket))
    session = _session(state, run)
    client = client_of(state.event(session.first))
    return Opening(client.name, session.began, is_imported=not session.is_hooked)


def _session(state: State, run: Run) -> AgentSession:
    """A repair can lose a session's own events and keep an edit, which then stands for them."""
    if session := sessions.find(state, run.id):
        return session
    first = work.records_of(state, run.id)[0]
    ts = state.event(first.seq).head.ts
    return AgentSession(run.id, first.seq, ts, ts, first.project, False, None)


def learnings(state: State, run: Run) -> list[Item]:
    """The learnings that it wrote, hidden or not, oldest first."""
    if run.kind == "ticket":
        return items.under(state, run.id, ["learning"])
    return sessions.learnings_of(state, run.id)


def showings(state: State, run: Run, before: int | None = None) -> list[Showing]:
    """Each time that it was shown an item, oldest first. To write one is not to be shown it."""
    if run.kind == "ticket":
        return seen.by_ticket(state, run.id, before)
    written = {learning.n for learning in learnings(state, run)}
    return [
        showing
        for showing in showings_to(state, sessions.with_subagents(state, run.id), before)
        if showing.way != OWN_CALL or showing.n not in written
    ]


def showings_to(state: State, agents: list[str], before: int | None = None) -> list[Showing]:
    """What came into the contexts of these sessions or subagents, their own learnings included."""
    tickets = {ticket.id for agent in agents for ticket in sessions.tickets_of(state, agent)}
    viewer = Viewer(
        tickets=sorted(tickets),
        ticket_ways=[REPLY],
        sessions=agents,
        session_ways=[HOOK, OWN_CALL],
        before=before,
    )
    return seen.by(state, viewer)
