"""All that an id stands for when its impact is traced.

Agents choose the ids of sessions and documents, and often choose their ticket's. Tracing only one
thing of that name could report that nobody was shown it.
"""

from projections import items
from projections.items import Item
from projections.state import State

_PRINTED_CHARACTERS = 8
_PARTS = {
    "session": "WHERE n IN (SELECT n FROM nodes WHERE session = ?)",
    "plan": "WHERE kind IN ('step', 'answer') AND number IN (SELECT n FROM items WHERE id = ?)",
}


def of(state: State, subject: Item) -> list[Item]:
    """One item for each thing that its id names, with a learning or a ticket first."""
    found = list(items.select(state, "WHERE id = ? ORDER BY live DESC, n DESC", subject.id))
    if len(subject.id) >= _PRINTED_CHARACTERS:
        found += items.matching(state, subject.id.lower(), ("learning", "ticket"))
    found.sort(key=lambda item: (item.kind != "learning", item.kind != "ticket"))
    things: dict[tuple[str, str], Item] = {}
    for item in found:
        # A reflection's learning has its ticket's id: the two are one thing.
        things.setdefault(("ticket" if item.kind == "learning" else item.kind, item.id), item)
    return list(things.values())


def covered_by(state: State, item: Item) -> list[Item]:
    """A ticket's work, a session's thoughts, a plan's steps, or all versions of a name."""
    if item.id == item.ticket and item.kind in ("ticket", "learning"):
        return items.under(state, item.id)
    versions = list(items.select(state, "WHERE id = ? AND +kind = ?", item.id, item.kind))
    parts = items.select(state, _PARTS[item.kind], item.id) if item.kind in _PARTS else ()
    return [*versions, *parts]
