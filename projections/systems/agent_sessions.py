"""Agent sessions: what each holds in its context, and which tickets are its own."""

import msgspec

from journal.facts.agent_sessions import SessionAddressed, SessionHolds, SessionReset, SessionTied
from projections import items
from projections.items import Origin
from projections.state import State
from projections.system import System
from projections.systems import cycle
from projections.systems.cycle import Ticket

_SCHEMA = """
CREATE TABLE agent_sessions (id TEXT PRIMARY KEY, first INTEGER, reset INTEGER) WITHOUT ROWID;
CREATE TABLE ties (session TEXT, ticket TEXT, seq INTEGER, PRIMARY KEY (session, ticket))
    WITHOUT ROWID;
CREATE INDEX ties_by_ticket ON ties (ticket);
CREATE TABLE holdings (session TEXT, n INTEGER, PRIMARY KEY (session, n)) WITHOUT ROWID;
"""
_OPEN_IN_A_CHECKOUT = 50


class AgentSession(msgspec.Struct, frozen=True, gc=False):
    id: str
    first: int
    """The seq of its first event."""
    reset: int
    """The seq at which its context was last compacted or cleared, or 0."""


def find(state: State, session: str) -> AgentSession | None:
    row = state.one("SELECT * FROM agent_sessions WHERE id = ?", session)
    return AgentSession(*row) if row else None


def tickets_of(state: State, session: str) -> list[Ticket]:
    """Those tied to it, open or not, the latest first."""
    ids = state.column("SELECT ticket FROM ties WHERE session = ? ORDER BY seq DESC", session)
    return [cycle.need_ticket(state, each) for each in ids]


def open_ticket_of(state: State, session: str) -> Ticket | None:
    return next((each for each in tickets_of(state, session) if each.is_open), None)


def tied_to(state: State, ticket: str) -> list[str]:
    return state.column("SELECT session FROM ties WHERE ticket = ? ORDER BY seq", ticket)


def likely_ticket(state: State, checkout: str) -> Ticket | None:
    """For a session with no open ticket: the checkout's only one, unless it is another's."""
    held = cycle.open_in_checkout(state, checkout, _OPEN_IN_A_CHECKOUT)
    untied = [each for each in held if not tied_to(state, each.id)]
    return untied[0] if len(untied) == 1 else None


def in_context(state: State, session: str) -> set[int]:
    """The items that it has had since its last reset, from a hook or through its own calls."""
    since = state.value("SELECT reset FROM agent_sessions WHERE id = ?", session) or 0
    sql = """SELECT n FROM shown WHERE session = :session AND seq >= :since
             UNION SELECT n FROM holdings WHERE session = :session
             UNION SELECT n FROM ties CROSS JOIN shown USING (ticket)
             WHERE ties.session = :session AND shown.session IS NULL AND shown.seq >= :since
             UNION SELECT n FROM ties CROSS JOIN items USING (ticket)
             WHERE session = :session AND items.seq >= :since"""
    return {n for (n,) in state.run(sql, session=session, since=since)}


def _note(state: State, session: str, seq: int) -> None:
    state.run("INSERT OR IGNORE INTO agent_sessions VALUES (?, ?, 0)", session, seq)


def _addressed(state: State, fact: SessionAddressed, origin: Origin) -> None:
    _note(state, fact.session, origin.seq)
    sql = "INSERT INTO addressed VALUES (?, ?, ?, ?)"
    state.run(sql, origin.seq, fact.session, fact.checkout, fact.inferred)


def _holds(state: State, fact: SessionHolds, origin: Origin) -> None:
    _note(state, fact.session, origin.seq)
    rows = [(fact.session, items.need(state, "learning", id_).n) for id_ in fact.learnings]
    state.db.executemany("INSERT OR IGNORE INTO holdings VALUES (?, ?)", rows)


def _reset(state: State, fact: SessionReset, origin: Origin) -> None:
    _note(state, fact.session, origin.seq)
    state.run("UPDATE agent_sessions SET reset = ? WHERE id = ?", origin.seq, fact.session)
    state.run("DELETE FROM holdings WHERE session = ?", fact.session)
    # No later ticket will see what it held.
    state.run("UPDATE shown SET checkout = NULL WHERE session = ? AND ticket IS NULL", fact.session)


def _tied(state: State, fact: SessionTied, origin: Origin) -> None:
    """What was only inferred of the ticket, or of the session, is now put right."""
    ticket = cycle.need_ticket(state, fact.ticket)
    _note(state, fact.session, origin.seq)
    if not tied_to(state, ticket.id):
        state.run(
            """UPDATE shown SET ticket = NULL
               WHERE ticket = ? AND checkout IS NOT NULL AND session != ?""",
            ticket.id, fact.session,
        )  # fmt: skip
    state.run("INSERT OR REPLACE INTO ties VALUES (?, ?, ?)", fact.session, ticket.id, origin.seq)
    # A guess stands if its ticket had ended before this one began, or the context is gone.
    state.run(
        """UPDATE shown SET ticket = :ticket, checkout = NULL
           WHERE session = :session AND checkout IS NOT NULL
           AND seq >= (SELECT reset FROM agent_sessions WHERE id = :session)
           AND NOT EXISTS (SELECT 1 FROM tickets
                           WHERE id = shown.ticket AND coalesce(closed, reverted) < :opened)""",
        ticket=ticket.id, session=fact.session, opened=ticket.opened,
    )  # fmt: skip


SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        SessionAddressed: _addressed,
        SessionHolds: _holds,
        SessionReset: _reset,
        SessionTied: _tied,
    },
)
