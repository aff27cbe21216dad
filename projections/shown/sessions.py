"""Agent sessions: what each holds in its context, and which tickets are its own."""

from projections.shown import seen
from projections.shown.seen import HOOK, OWN_CALL, REPLY, Viewer
from projections.state import State, marks
from projections.systems import cycle
from projections.systems.cycle import Ticket

_OPEN_IN_A_CHECKOUT = 50


def first_seq(state: State, session: str) -> int | None:
    """None for a session that the log does not know."""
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
    """Those tied to it, open or not, the latest first."""
    sql = "SELECT ticket FROM ticket_links WHERE actor = ? AND NOT inferred ORDER BY seq DESC"
    return [cycle.need_ticket(state, each) for each in dict.fromkeys(state.column(sql, session))]


def open_ticket_of(state: State, session: str) -> Ticket | None:
    return next((each for each in tickets_of(state, session) if each.is_open), None)


def tied_to(state: State, ticket: str) -> list[str]:
    sql = "SELECT actor FROM ticket_links WHERE ticket = ? AND NOT inferred ORDER BY seq"
    return list(dict.fromkeys(state.column(sql, ticket)))


def likely_ticket(state: State, checkout: str) -> Ticket | None:
    """For a session with no open ticket: the checkout's only one, unless it is another's."""
    held = cycle.open_in_checkout(state, checkout, _OPEN_IN_A_CHECKOUT)
    untied = [each for each in held if not tied_to(state, each.id)]
    return untied[0] if len(untied) == 1 else None


def in_context(state: State, session: str) -> set[int]:
    """The items that it has been shown, or has written, since its last reset."""
    tickets, since = [each.id for each in tickets_of(state, session)], last_reset(state, session)
    # What a hook showed another session of the same ticket is in that one's context alone.
    viewer = Viewer(
        tickets=tickets,
        ticket_ways=[REPLY],
        sessions=[session],
        session_ways=[HOOK, OWN_CALL],
        since=since,
    )
    written = f"SELECT n FROM items WHERE ticket IN ({marks(tickets)}) AND seq >= ?"
    return {*(each.n for each in seen.by(state, viewer)), *state.column(written, *tickets, since)}


def was_briefed(state: State, session: str) -> bool:
    """Whichever hook first speaks to a session, since its last reset, brings its pins and rules."""
    viewer = Viewer(sessions=[session], since=last_reset(state, session))
    return bool(seen.by(state, viewer, newest=1))
