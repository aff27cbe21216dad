"""What a viewer has been shown, and who was shown an item."""

from collections.abc import Collection, Iterator, Sequence

import msgspec

from projections.state import State, json_list

REPLY, HOOK, OWN_CALL = range(3)
"""The ways of being shown. OWN_CALL: a hook saw its session's own call find or write the item."""
_NO_END = 2**62
_COLUMNS = "n, seq, way, actor"
_OF_ITEMS = "json_each(:among) AS wanted CROSS JOIN shown ON n = wanted.value"
_BY_ACTOR = "shown INDEXED BY shown_by_actor"
_OUTSIDE_TICKETS = "shown INDEXED BY shown_outside_tickets"
_UNDER_TICKET = f"""SELECT {_COLUMNS}, ticket, 0 FROM shown INDEXED BY shown_by_ticket
    WHERE ticket = :ticket"""
_LINKED_TO_TICKET = f"""SELECT {_COLUMNS}, link.ticket, inferred
    FROM ticket_links AS link CROSS JOIN {_BY_ACTOR} USING (actor, seq)
    WHERE link.ticket = :ticket AND shown.ticket IS NULL"""


class Showing(msgspec.Struct, frozen=True, gc=False):
    """One item, as the event `seq` showed it to an actor."""

    n: int
    seq: int
    way: int
    actor: str
    ticket: str | None
    inferred: bool
    """It was shown in the ticket's checkout, and nothing says for certain to whom."""


class Connection(msgspec.Struct, frozen=True, gc=False):
    """An MCP client."""

    actor: str
    first_seq: int
    """An HTTP token keeps its actor when the server restarts, but not its conversation."""
    other_tickets: Sequence[str] | None = ()
    """Tickets that may be another agent's on this connection. None stands for every ticket."""


class Viewer(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """One agent, by the names under which it can have been shown something."""

    tickets: Sequence[str] = ()
    ticket_ways: Sequence[int] = (REPLY, HOOK)
    sessions: Sequence[str] = ()
    session_ways: Sequence[int] = (HOOK,)
    connection: Connection | None = None
    since: int = 0
    before: int | None = None


def by(
    state: State, viewer: Viewer, *, among: Collection[int] | None = None, newest: int | None = None
) -> list[Showing]:
    """What the viewer was shown, oldest first.

    `among` keeps to these items, and `newest` to so many showings.
    """
    bounds = "seq >= :since AND seq < :before"
    shared: dict[str, object] = {"since": viewer.since, "before": viewer.before or _NO_END}
    if among is not None:
        bounds += " AND +n IN (SELECT value FROM json_each(:among))"
        shared["among"] = json_list(among)
    order = f"ORDER BY seq DESC LIMIT {newest:d}" if newest else ""
    # A showing can be both a session's and its ticket's. The ticket's comes first, and says more.
    showings: dict[tuple[int, int], Showing] = {}
    for select, values in _selections(viewer, few_items=among is not None):
        rows = state.run(f"{select} AND {bounds} {order}", **shared, **values)
        for n, seq, way, actor, ticket, inferred in rows:
            showings.setdefault((seq, n), Showing(n, seq, way, actor, ticket, bool(inferred)))
    in_order = [showings[key] for key in sorted(showings)]
    return in_order[-newest:] if newest else in_order


def _selections(viewer: Viewer, *, few_items: bool) -> Iterator[tuple[str, dict[str, object]]]:
    """A query for each of the viewer's names, with its values."""
    for ticket in viewer.tickets:
        for select in (_UNDER_TICKET, _LINKED_TO_TICKET):
            yield f"{select} AND {_is_one_of(viewer.ticket_ways)}", {"ticket": ticket}
    for session in viewer.sessions:
        select = _of_an_actor(_BY_ACTOR, few_items)
        yield f"{select} AND {_is_one_of(viewer.session_ways)}", {"actor": session}
    if client := viewer.connection:
        values: dict[str, object] = {"actor": client.actor, "first": client.first_seq}
        if client.other_tickets is None:
            select, is_own = _of_an_actor(_OUTSIDE_TICKETS, few_items), "ticket IS NULL"
        else:
            select = _of_an_actor(_BY_ACTOR, few_items)
            is_own = "ticket IS NULL OR ticket NOT IN (SELECT value FROM json_each(:others))"
            values["others"] = json_list(client.other_tickets)
        yield f"{select} AND seq >= :first AND ({is_own})", values


def _of_an_actor(indexed_table: str, few_items: bool) -> str:
    """A query for the rows of `:actor`.

    A few items have fewer rows than an actor that has been at work for weeks, so with `few_items`
    it starts from those.
    """
    rows = f"{_OF_ITEMS} WHERE +actor" if few_items else f"{indexed_table} WHERE actor"
    return f"SELECT {_COLUMNS}, ticket, 0 FROM {rows} = :actor"


def _is_one_of(ways: Sequence[int]) -> str:
    return f"way IN ({', '.join(map(str, ways))})"


def by_ticket(state: State, ticket: str, before: int | None = None) -> list[Showing]:
    return by(state, Viewer(tickets=[ticket], before=before))


def of_item(state: State, n: int) -> list[Showing]:
    """Each time that a reply or a hook showed the item, oldest first."""
    rows = state.run("SELECT * FROM credited WHERE n = ? ORDER BY seq", n)
    return [
        Showing(n, seq, way, actor, ticket, bool(inferred))
        for _, seq, way, actor, ticket, inferred in rows
    ]


def count_shown_to(state: State, n: int, besides: str | None) -> tuple[int, int]:
    """How many tickets were shown the item, and how many agent sessions outside any ticket."""
    sql = f"""SELECT count(DISTINCT nullif(ticket, :besides)),
                     count(DISTINCT CASE WHEN ticket IS NULL AND way = {HOOK} THEN actor END)
              FROM credited WHERE n = :n"""
    tickets, sessions = state.one(sql, n=n, besides=besides)
    return tickets, sessions


def audience(state: State, ticket: str) -> int:
    """How many other tickets were shown something made under this one."""
    sql = """SELECT count(DISTINCT credited.ticket) FROM items CROSS JOIN credited USING (n)
             WHERE items.ticket = :ticket AND credited.ticket != :ticket"""
    return int(state.value(sql, ticket=ticket))
