"""Agent sessions: what each holds in its context, and which tickets are its own."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec

from journal.facts.learnings import GLOBAL
from projections import items
from projections.items import Item
from projections.shown import seen
from projections.shown.seen import HOOK, OWN_CALL, REPLY, Viewer
from projections.state import State, json_list, marks
from projections.systems import cycle
from projections.systems.cycle import Ticket

_OPEN_IN_A_CHECKOUT = 50
# 0.2.0 recorded no project for a session, so it is taken from what the session was shown.
_SESSIONS = f"""
SELECT id, min(first), min(began), max(last_active),
       coalesce(max(iif(batch IS NULL, project, NULL)), max(project), (
           SELECT scope FROM shown INDEXED BY shown_by_actor CROSS JOIN items USING (n)
           WHERE actor = every_session.id AND kind IN ('learning', 'ticket')
             AND scope != '{GLOBAL}')),
       max(batch IS NULL), max(batch)
FROM every_session WHERE id = root"""
_SHOWN_TO = f"""
SELECT root, id, n, min(seq) FROM (
    SELECT n, seq, actor FROM json_each(:ns) CROSS JOIN shown ON n = value WHERE way != {REPLY}
    UNION ALL
    SELECT n, shown.seq, link.actor FROM json_each(:ns) CROSS JOIN shown ON n = value
    CROSS JOIN ticket_links AS link ON link.ticket = shown.ticket
    WHERE way = {REPLY} AND NOT inferred
) CROSS JOIN agent_sessions ON id = actor GROUP BY id, n ORDER BY 4"""


class AgentSession(msgspec.Struct, frozen=True, gc=False):
    """A session that no other one started. Its subagents count as part of it."""

    id: str
    first: int
    began: str
    last_active: str
    project: str | None
    is_hooked: bool
    """Hooks have seen it. Otherwise nothing is known of what it was shown."""
    import_id: str | None
    """An import that read it from its transcript."""


class FirstShown(NamedTuple):
    """When one agent first had an item. A subagent has a context of its own."""

    session: str
    agent: str
    """The session itself, or one of its subagents."""
    n: int
    seq: int


def newest(
    state: State,
    projects: Collection[str] | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Iterator[AgentSession]:
    """The sessions that were active in these projects and times. This scans: it is for commands."""
    sql = f"""{_SESSIONS} GROUP BY id
              HAVING max(last_active) >= coalesce(?, '') AND min(began) <= coalesce(?, '~')
              ORDER BY 3 DESC, 2 DESC"""
    active = (AgentSession(*row) for row in state.run(sql, since, until))
    if projects is None:
        return active
    sql = "SELECT run FROM work_records WHERE project IN (SELECT value FROM json_each(?))"
    worked_there = set(state.column(sql, json_list(projects)))
    return (one for one in active if one.project in projects or one.id in worked_there)


def starting_with(state: State, prefix: str) -> list[AgentSession]:
    """A few of the sessions whose id starts so, or one of whose subagents' does."""
    if not prefix:
        return []
    sql = "SELECT DISTINCT root FROM every_session WHERE id >= ? AND id < ? LIMIT 6"
    roots = state.column(sql, prefix, f"{prefix}~")
    return [session for root in roots if (session := find(state, root))]


def is_quoted(state: State, prefix: str) -> bool:
    """Whether a learning quotes the user from a session whose id starts so."""
    return bool(prefix and state.one("SELECT 1 FROM quotes WHERE instr(session, ?) = 1", prefix))


def find(state: State, id_: str) -> AgentSession | None:
    row = state.one(f"{_SESSIONS} AND id = ? GROUP BY id", id_)
    return AgentSession(*row) if row else None


def with_subagents(state: State, session: str) -> list[str]:
    """Its own id, and then its subagents' in the order that they began."""
    sql = (
        "SELECT id FROM every_session WHERE root = ? AND id != root GROUP BY id ORDER BY min(first)"
    )
    return [session, *state.column(sql, session)]


def seqs_of(state: State, session: str) -> list[int]:
    """The events of its hooks, and of its subagents'."""
    return state.column("SELECT seq FROM session_events WHERE session = ? ORDER BY seq", session)


def all_tickets(state: State, session: str) -> list[Ticket]:
    """The tickets that are tied to it or to its subagents, oldest first."""
    tied = {ticket for id_ in with_subagents(state, session) for ticket in tickets_of(state, id_)}
    return sorted(tied, key=lambda ticket: ticket.opened)


def of_ticket(state: State, ticket: str) -> list[str]:
    """The sessions that worked under a ticket, with a subagent's parent in its place."""
    return list(dict.fromkeys(root_of(state, agent) for agent in tied_to(state, ticket)))


def root_of(state: State, agent: str) -> str:
    """The session that started a subagent. For any other id, that id."""
    return str(state.value("SELECT root FROM every_session WHERE id = ?", agent) or agent)


def writer_of(state: State, n: int) -> str | None:
    """The session or subagent that saved a learning. Under a ticket, only a subagent is known."""
    agent: str | None = state.value("SELECT session FROM session_learnings WHERE n = ?", n)
    return agent


def written_by(state: State, agent: str) -> list[Item]:
    """The learnings that one session or subagent saved itself, oldest first."""
    clauses = "WHERE n IN (SELECT n FROM session_learnings WHERE session = ?)"
    saved = list(items.select(state, clauses, agent))
    for ticket in tickets_of(state, agent):
        under_it = items.under(state, ticket.id, ["learning"])
        saved += [learning for learning in under_it if not writer_of(state, learning.n)]
    return sorted(saved, key=lambda learning: learning.n)


def learnings_of(state: State, session: str) -> list[Item]:
    """The learnings that it and its subagents saved, oldest first."""
    saved = {item for agent in with_subagents(state, session) for item in written_by(state, agent)}
    return sorted(saved, key=lambda learning: learning.n)


def shown_any(state: State, ns: Collection[int]) -> list[FirstShown]:
    """Each agent that had each of these items, earliest first. Its writer may be among them."""
    return [FirstShown(*row) for row in state.run(_SHOWN_TO, ns=json_list(ns))]


def audience(state: State, session: str) -> int:
    """How many other sessions, and tickets that belong to none, were shown one of its learnings."""
    ns = [learning.n for learning in learnings_of(state, session)]
    showings = [showing for n in ns for showing in seen.of_item(state, n)]
    tickets = {showing.ticket for showing in showings if not showing.inferred}
    untied = [ticket for ticket in tickets if ticket and not tied_to(state, ticket)]
    others = {shown.session for shown in shown_any(state, ns)} - {session}
    return len(others) + len(untied)


def first_seq(state: State, session: str) -> int | None:
    """The seq of its first hook. None for a session that no hook has recorded."""
    seq: int | None = state.value("SELECT first FROM agent_sessions WHERE id = ?", session)
    return seq


def last_reset(state: State, session: str) -> int:
    """The seq at which its context was last compacted or cleared, or 0."""
    return int(state.value("SELECT reset FROM agent_sessions WHERE id = ?", session) or 0)


def last_addressed(state: State, checkout: str | None) -> str | None:
    """The session that a hook last spoke to there, and so the likeliest to be calling."""
    sql = "SELECT session FROM last_addressed WHERE checkout = ?"
    session: str | None = state.value(sql, checkout)
    return session


def tickets_of(state: State, session: str) -> list[Ticket]:
    """The tickets that are tied to it, open or not, the latest first."""
    sql = "SELECT ticket FROM ticket_links WHERE actor = ? AND NOT inferred ORDER BY seq DESC"
    return [cycle.need_ticket(state, id_) for id_ in dict.fromkeys(state.column(sql, session))]


def open_ticket_of(state: State, session: str) -> Ticket | None:
    return next((ticket for ticket in tickets_of(state, session) if ticket.is_open), None)


def tied_to(state: State, ticket: str) -> list[str]:
    """The sessions and subagents that were seen to work under the ticket."""
    sql = "SELECT actor FROM ticket_links WHERE ticket = ? AND NOT inferred ORDER BY seq"
    return list(dict.fromkeys(state.column(sql, ticket)))


def likely_ticket(state: State, checkout: str) -> Ticket | None:
    """For a session with no open ticket: the checkout's only one, unless it is another's."""
    held = cycle.open_in_checkout(state, checkout, _OPEN_IN_A_CHECKOUT)
    untied = [ticket for ticket in held if not tied_to(state, ticket.id)]
    return untied[0] if len(untied) == 1 else None


def in_context(state: State, session: str) -> set[int]:
    """The items that it has been shown, or has written, since its last reset."""
    tickets = [ticket.id for ticket in tickets_of(state, session)]
    since = last_reset(state, session)
    # What a hook showed another session of the same ticket is in that one's context alone.
    viewer = Viewer(
        tickets=tickets,
        ticket_ways=[REPLY],
        sessions=[session],
        session_ways=[HOOK, OWN_CALL],
        since=since,
    )
    shown = {showing.n for showing in seen.by(state, viewer)}
    written = f"SELECT n FROM items WHERE ticket IN ({marks(tickets)}) AND seq >= ?"
    return shown.union(state.column(written, *tickets, since))
