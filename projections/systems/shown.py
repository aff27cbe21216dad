"""Which ticket, and which agent session, was shown which item, and when.

A row keeps its `checkout` while its ticket is unknown or only inferred.
"""

import msgspec

from journal.facts.items import ItemImported, ItemsShown
from projections.items import Origin
from projections.state import State
from projections.system import System

_SCHEMA = """
CREATE TABLE shown (
    n INTEGER, seq INTEGER, ticket TEXT, checkout TEXT, session TEXT, PRIMARY KEY (n, seq)
) WITHOUT ROWID;
CREATE INDEX shown_by_session ON shown (session, seq) WHERE session IS NOT NULL;
CREATE INDEX shown_by_ticket ON shown (ticket) WHERE ticket IS NOT NULL;
CREATE INDEX shown_uncredited ON shown (checkout, session)
    WHERE ticket IS NULL AND checkout IS NOT NULL;
CREATE TABLE addressed (seq INTEGER PRIMARY KEY, session TEXT, checkout TEXT, inferred TEXT);
CREATE INDEX addressed_by_checkout ON addressed (checkout);
"""


class Showing(msgspec.Struct, frozen=True, gc=False):
    n: int
    seq: int
    ticket: str | None
    inferred: bool
    """It was shown in the ticket's checkout, and nothing says for certain to whom."""
    session: str | None
    """The agent session, where a hook showed it."""


def _select(state: State, where: str, value: object) -> list[Showing]:
    sql = f"SELECT n, seq, ticket, checkout, session FROM shown {where} ORDER BY seq, n"
    return [
        Showing(n, seq, ticket, checkout is not None, session)
        for n, seq, ticket, checkout, session in state.run(sql, value)
    ]


def of_item(state: State, n: int) -> list[Showing]:
    return _select(state, "WHERE n = ?", n)


def to_ticket(state: State, ticket: str) -> list[Showing]:
    return _select(state, "WHERE ticket = ?", ticket)


def to_session(state: State, session: str) -> list[Showing]:
    return _select(state, "WHERE session = ?", session)


def by_hooks_since(state: State, ticket: str, ts: str) -> set[int]:
    """The items that hooks have shown from that time on, and that the ticket is credited with."""
    hooked = (each for each in to_ticket(state, ticket) if each.session)
    return {each.n for each in hooked if state.event(each.seq).head.ts >= ts}


def audience(state: State, ticket: str) -> int:
    """How many other tickets were shown something made under this one."""
    sql = """SELECT count(DISTINCT shown.ticket) FROM items CROSS JOIN shown USING (n)
             WHERE items.ticket = :ticket AND shown.ticket != :ticket"""
    return int(state.value(sql, ticket=ticket))


def last_session(state: State, checkout: str | None) -> str | None:
    """The agent session that a hook last addressed there, and so the likeliest to be calling."""
    sql = "SELECT session FROM addressed WHERE checkout = ? ORDER BY seq DESC LIMIT 1"
    session: str | None = state.value(sql, checkout)
    return session


def credit(state: State, checkout: str | None, ticket: str) -> None:
    """Infer that a ticket, just opened or resumed, has seen what no other has been credited with.

    Of the checkout's agent sessions, only the last one addressed is likely to be its own.
    """
    sql = """UPDATE shown INDEXED BY shown_uncredited SET ticket = ?
             WHERE ticket IS NULL AND checkout = ? AND session IS ?"""
    state.run(sql, ticket, checkout, None)
    session = last_session(state, checkout)
    if session and not state.one("SELECT 1 FROM ties WHERE ticket = ?", ticket):
        state.run(sql, ticket, checkout, session)


def _shown(state: State, fact: ItemsShown, origin: Origin) -> None:
    sql = "SELECT session, checkout, inferred FROM addressed WHERE seq = ?"
    session, checkout, inferred = state.one(sql, origin.seq) or (None, fact.checkout, None)
    to = (origin.ticket, None, session) if origin.ticket else (inferred, checkout, session)
    state.db.executemany(
        "INSERT OR IGNORE INTO shown SELECT n, ?, ?, ?, ? FROM items"
        " WHERE id = ? AND +kind = ? AND seq = ?",
        [(origin.seq, *to, ref.id, ref.kind, ref.seq) for ref in fact.items],
    )


def _imported(state: State, fact: ItemImported, origin: Origin) -> None:
    origin.source = fact.source
    origin.ts = fact.at or origin.ts


SYSTEM = System(schema=_SCHEMA, appliers={ItemsShown: _shown, ItemImported: _imported})
