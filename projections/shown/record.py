"""The one record of who was shown what, and the links that credit it to tickets.

An actor is an MCP client, or in a hook the agent session. A row of `shown` never changes. If its
event named no ticket, a link may credit it to one. A link that is not inferred comes from a tie:
the session was seen to work under that ticket.
"""

from journal.facts.agent_sessions import (
    SessionAddressed,
    SessionBegan,
    SessionHolds,
    SessionReset,
    SessionTied,
    SessionWorked,
)
from journal.facts.cycle import TicketOpened, TicketResumed
from journal.facts.evidence import WithdrawalTold
from journal.facts.items import ItemsShown
from projections import items
from projections.items import Origin
from projections.shown import sessions
from projections.shown.seen import HOOK, OWN_CALL, REPLY
from projections.state import State
from projections.system import System
from projections.systems import cycle

_SCHEMA = f"""
CREATE TABLE shown (
    n INTEGER, seq INTEGER, way INTEGER, actor TEXT, ticket TEXT, PRIMARY KEY (n, seq, way)
) WITHOUT ROWID;
CREATE INDEX shown_by_actor ON shown (actor, seq);
CREATE INDEX shown_outside_tickets ON shown (actor, seq) WHERE ticket IS NULL;
CREATE INDEX shown_by_ticket ON shown (ticket) WHERE ticket IS NOT NULL;
CREATE TABLE ticket_links (seq INTEGER PRIMARY KEY, actor TEXT, ticket TEXT, inferred INTEGER);
CREATE INDEX ticket_links_by_actor ON ticket_links (actor);
CREATE INDEX ticket_links_by_ticket ON ticket_links (ticket);
-- For questions that start from an item. `seen` starts from a viewer.
CREATE VIEW credited AS
    SELECT n, shown.seq, way, shown.actor, coalesce(shown.ticket, link.ticket) AS ticket,
           coalesce(inferred, 0) AS inferred
    FROM shown LEFT JOIN ticket_links AS link ON shown.ticket IS NULL AND link.seq = shown.seq
    WHERE way != {OWN_CALL};

-- `root` is the session itself, or for a subagent the one that started it.
CREATE TABLE agent_sessions (
    id TEXT PRIMARY KEY, first INTEGER, reset INTEGER, root TEXT, project TEXT, began TEXT,
    last_active TEXT
) WITHOUT ROWID;
CREATE INDEX agent_sessions_by_root ON agent_sessions (root);
-- Here `session` is a root.
CREATE TABLE session_events (session TEXT, seq INTEGER, PRIMARY KEY (session, seq)) WITHOUT ROWID;
-- Who wrote a learning that is under no ticket, or that a subagent wrote under one.
CREATE TABLE session_learnings (n INTEGER PRIMARY KEY, session TEXT);
CREATE INDEX session_learnings_by_session ON session_learnings (session);
CREATE TABLE last_addressed (checkout TEXT PRIMARY KEY, session TEXT) WITHOUT ROWID;
-- Replies that are credited to the next ticket that is opened or resumed in the checkout.
CREATE TABLE awaiting_ticket (checkout TEXT, seq INTEGER, actor TEXT, PRIMARY KEY (checkout, seq))
    WITHOUT ROWID;
-- When an actor or a ticket was last told that a learning is withdrawn.
CREATE TABLE told (n INTEGER, audience TEXT, seq INTEGER, PRIMARY KEY (n, audience)) WITHOUT ROWID;
CREATE INDEX told_by_audience ON told (audience);
"""
_LINK = "INSERT OR IGNORE INTO ticket_links VALUES (?, ?, ?, ?)"
# A session holds what it wrote or found. A reply that finds a learning records that it showed it,
# so one that no reply has shown yet was written by its first holder.
_WROTE = f"""
INSERT OR IGNORE INTO session_learnings SELECT n, :session FROM items, agent_sessions
WHERE n = :n AND agent_sessions.id = :session AND (ticket IS NULL OR root != :session)
  AND source IS NULL
  AND NOT EXISTS (SELECT 1 FROM shown WHERE n = :n AND way = {REPLY})
  AND NOT EXISTS (SELECT 1 FROM learning_marks WHERE n = :n AND person)"""


def _shown(state: State, fact: ItemsShown, origin: Origin) -> None:
    actor = origin.event.head.actor
    way = HOOK if sessions.first_seq(state, actor) else REPLY
    state.db.executemany(
        "INSERT OR IGNORE INTO shown SELECT n, ?, ?, ?, ? FROM items"
        " WHERE id = ? AND +kind = ? AND seq = ?",
        [(origin.seq, way, actor, origin.ticket, ref.id, ref.kind, ref.seq) for ref in fact.items],
    )
    if fact.checkout and not origin.ticket:
        state.run("INSERT INTO awaiting_ticket VALUES (?, ?, ?)", fact.checkout, origin.seq, actor)


def _add_session(state: State, session: str, origin: Origin, root: str | None = None) -> None:
    """Add the session if it is new, and count the event as one of its root's."""
    sql = "INSERT OR IGNORE INTO agent_sessions VALUES (?, ?, 0, ?, NULL, ?, ?)"
    state.run(sql, session, origin.seq, root or session, origin.ts, origin.ts)
    root = state.value("SELECT root FROM agent_sessions WHERE id = ?", session)
    state.run("INSERT OR IGNORE INTO session_events VALUES (?, ?)", root, origin.seq)
    if origin.event.head.actor == session:  # Another's hook may record its last turn, much later.
        state.run("UPDATE agent_sessions SET last_active = ? WHERE id = ?", origin.ts, root)


def _began(state: State, fact: SessionBegan | SessionWorked, origin: Origin) -> None:
    parent = fact.parent if isinstance(fact, SessionBegan) else None
    if parent:
        _add_session(state, parent, origin)
    _add_session(state, fact.session, origin, parent)
    sql = "UPDATE agent_sessions SET project = coalesce(project, ?) WHERE id IN (?, ?)"
    state.run(sql, fact.project, fact.session, parent)


def _addressed(state: State, fact: SessionAddressed, origin: Origin) -> None:
    _add_session(state, fact.session, origin)
    state.run("REPLACE INTO last_addressed VALUES (?, ?)", fact.checkout, fact.session)
    if fact.inferred and not origin.ticket:
        state.run(_LINK, origin.seq, fact.session, fact.inferred, True)


def _holds(state: State, fact: SessionHolds, origin: Origin) -> None:
    ns = [items.need(state, "learning", id_).n for id_ in fact.learnings]
    _add_session(state, fact.session, origin)
    rows = [(n, origin.seq, OWN_CALL, fact.session) for n in ns]
    state.db.executemany("INSERT OR IGNORE INTO shown VALUES (?, ?, ?, ?, NULL)", rows)
    state.db.executemany(_WROTE, [{"n": n, "session": fact.session} for n in ns])


def _reset(state: State, fact: SessionReset, origin: Origin) -> None:
    _add_session(state, fact.session, origin)
    state.run("UPDATE agent_sessions SET reset = ? WHERE id = ?", origin.seq, fact.session)


def _link_context(state: State, session: str, ticket: str, *, inferred: bool) -> None:
    """Credit the ticket with what is in the session's context, and is no other ticket's."""
    sql = f"""INSERT OR IGNORE INTO ticket_links SELECT seq, actor, ?, ? FROM shown
              WHERE actor = ? AND seq >= ? AND way = {HOOK} AND ticket IS NULL"""
    state.run(sql, ticket, inferred, session, sessions.last_reset(state, session))


def _ticket_taken_up(state: State, fact: TicketOpened | TicketResumed, origin: Origin) -> None:
    """Infer that the ticket has seen what was shown in its checkout outside any ticket.

    Of the checkout's agent sessions, only the last one addressed is likely to be its own.
    """
    taken_up = cycle.need_ticket(state, origin.ticket)
    ticket, checkout = taken_up.id, taken_up.checkout
    waiting = state.run("SELECT actor, seq FROM awaiting_ticket WHERE checkout = ?", checkout)
    if links := [(seq, actor, ticket, True) for actor, seq in waiting]:
        state.db.executemany(_LINK, links)
        state.run("DELETE FROM awaiting_ticket WHERE checkout = ?", checkout)
    session = sessions.last_addressed(state, checkout)
    if session and not sessions.tied_to(state, ticket):
        _link_context(state, session, ticket, inferred=True)


def _tied(state: State, fact: SessionTied, origin: Origin) -> None:
    """Credit the ticket with the session's context, in place of what was only inferred."""
    ticket = cycle.need_ticket(state, fact.ticket)
    _add_session(state, fact.session, origin)
    if not sessions.tied_to(state, ticket.id):
        sql = """DELETE FROM ticket_links WHERE ticket = ? AND actor != ?
                 AND EXISTS (SELECT 1 FROM agent_sessions WHERE id = actor)"""
        state.run(sql, ticket.id, fact.session)
    # An inferred link stays if its ticket had ended before this one began, or its context is gone.
    state.run(
        """DELETE FROM ticket_links WHERE actor = :session AND inferred AND seq >= :reset
           AND NOT EXISTS (SELECT 1 FROM tickets
                           WHERE id = ticket AND coalesce(closed, reverted) < :opened)""",
        session=fact.session, reset=sessions.last_reset(state, fact.session), opened=ticket.opened,
    )  # fmt: skip
    _link_context(state, fact.session, ticket.id, inferred=False)
    state.run(_LINK, origin.seq, fact.session, ticket.id, False)


def _told(state: State, fact: WithdrawalTold, origin: Origin) -> None:
    ns = [items.need(state, "learning", id_).n for id_ in fact.ids]
    rows = [(n, audience, origin.seq) for n in ns for audience in fact.to]
    state.db.executemany("INSERT OR REPLACE INTO told VALUES (?, ?, ?)", rows)


SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        ItemsShown: _shown,
        SessionAddressed: _addressed,
        SessionBegan: _began,
        SessionWorked: _began,
        SessionHolds: _holds,
        SessionReset: _reset,
        SessionTied: _tied,
        TicketOpened: _ticket_taken_up,
        TicketResumed: _ticket_taken_up,
        WithdrawalTold: _told,
    },
)
