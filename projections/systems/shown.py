"""Which ticket was shown which item, and when."""

import msgspec

from journal.facts.items import ItemImported, ItemsShown
from projections.items import Origin
from projections.state import State
from projections.system import System

_SCHEMA = """
CREATE TABLE shown (n INTEGER, seq INTEGER, ticket TEXT, checkout TEXT, PRIMARY KEY (n, seq))
    WITHOUT ROWID;
CREATE INDEX shown_by_ticket ON shown (ticket) WHERE ticket IS NOT NULL;
CREATE INDEX shown_uncredited ON shown (checkout) WHERE ticket IS NULL AND checkout IS NOT NULL;
"""


class Showing(msgspec.Struct, frozen=True, gc=False):
    n: int
    seq: int
    ticket: str | None
    inferred: bool
    """It was shown in the checkout before the ticket was opened or resumed there."""


def _select(state: State, where: str, value: object) -> list[Showing]:
    rows = state.run(f"SELECT n, seq, ticket, checkout FROM shown {where} ORDER BY seq, n", value)
    return [Showing(n, seq, ticket, checkout is not None) for n, seq, ticket, checkout in rows]


def of_item(state: State, n: int) -> list[Showing]:
    return _select(state, "WHERE n = ?", n)


def to_ticket(state: State, ticket: str) -> list[Showing]:
    return _select(state, "WHERE ticket = ?", ticket)


def audience(state: State, ticket: str) -> int:
    """How many other tickets were shown something made under this one."""
    sql = """SELECT count(DISTINCT shown.ticket) FROM items CROSS JOIN shown USING (n)
             WHERE items.ticket = :ticket AND shown.ticket != :ticket"""
    return int(state.value(sql, ticket=ticket))


def credit(state: State, checkout: str | None, ticket: str) -> None:
    sql = """UPDATE shown INDEXED BY shown_uncredited SET ticket = ?
             WHERE ticket IS NULL AND checkout = ?"""
    state.run(sql, ticket, checkout)


def _shown(state: State, fact: ItemsShown, origin: Origin) -> None:
    checkout = None if origin.ticket else fact.checkout
    state.db.executemany(
        "INSERT OR IGNORE INTO shown SELECT n, ?, ?, ? FROM items"
        " WHERE id = ? AND +kind = ? AND seq = ?",
        [(origin.seq, origin.ticket, checkout, ref.id, ref.kind, ref.seq) for ref in fact.items],
    )


def _imported(state: State, fact: ItemImported, origin: Origin) -> None:
    origin.source = fact.source
    origin.ts = fact.at or origin.ts


SYSTEM = System(schema=_SCHEMA, appliers={ItemsShown: _shown, ItemImported: _imported})
