"""What changed between two points of one log."""

import msgspec

from projections import catalog, items
from projections.items import Item
from projections.state import State
from projections.systems import cycle, plans


class Moment(msgspec.Struct, frozen=True):
    """The condition of each item, in the order of their numbers, which both points share."""

    seq: int
    conditions: list[str]


class ItemChange(msgspec.Struct, frozen=True, gc=False):
    kind: str
    id: str
    seq: int
    """The event that made the item."""
    ticket: str | None
    before: str | None
    """None if it did not exist."""
    after: str
    text: str


def _condition(state: State, item: Item) -> str:
    if not item.live:
        return catalog.status(state, item)
    if item.kind == "ticket":
        ticket = cycle.need_ticket(state, item.id)
        return ticket.outcome or ticket.status
    if item.kind == "plan":
        return plans.plan(state, item).status
    return item.tag if item.tag and item.kind in ("theory", "proposal") else "live"


def moment(state: State) -> Moment:
    listed = items.select(state, "ORDER BY n")
    return Moment(state.tip().seq, [_condition(state, item) for item in listed])


def changes(earlier: Moment, state: State) -> list[ItemChange]:
    found = []
    for item in items.select(state, "ORDER BY n"):
        before = earlier.conditions[item.n - 1] if item.n <= len(earlier.conditions) else None
        if (after := _condition(state, item)) != before:
            text = catalog.summary(state, item)
            found.append(ItemChange(item.kind, item.id, item.seq, item.ticket, before, after, text))
    return found
