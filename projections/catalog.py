"""All the systems together: any item as text, and the revert that reaches every one of them."""

from collections import defaultdict

from journal.facts import Fact
from journal.facts.cycle import TicketRestored, TicketReverted
from journal.facts.items import ItemImported
from projections import items, projects
from projections.items import Item, Origin
from projections.learnings import appliers, evidence, moves, privacy, readings, rules, set_aside
from projections.shown import past_sessions, record
from projections.state import State
from projections.system import Apply, Details, System
from projections.systems import (
    cycle,
    documents,
    graph,
    incidents,
    plans,
    sync,
    theories,
    think,
    work,
)

SYSTEMS: tuple[System, ...] = tuple(
    module.SYSTEM
    for module in (
        incidents,
        cycle,
        record,
        appliers,
        evidence,
        moves,
        privacy,
        set_aside,
        rules,
        readings,
        think,
        graph,
        documents,
        plans,
        theories,
        projects,
        work,
        past_sessions,
        sync,
    )
)
KINDS = {name: kind for system in SYSTEMS for name, kind in system.kinds.items()}
STEPS = {fact: step for system in SYSTEMS for fact, step in system.steps.items()}
"""Of an event's facts, the one that comes first here says most about it."""


def noun(item: Item) -> str:
    return KINDS[item.kind].noun or item.kind


def groups() -> dict[str, tuple[str, ...]]:
    """The kinds, by what `journal search --kind` calls them."""
    by_group: dict[str, tuple[str, ...]] = {}
    for name, kind in KINDS.items():
        group = kind.group or name
        by_group[group] = (*by_group.get(group, ()), name)
    return by_group


def summary(state: State, item: Item) -> str:
    return KINDS[item.kind].summary(state, item)


def searchable(state: State, item: Item) -> str:
    kind = KINDS[item.kind]
    return (kind.searchable or kind.summary)(state, item)


def status(state: State, item: Item) -> str:
    """Live, reverted (with its ticket), superseded (by a later version), or the kind's own word."""
    if item.live:
        return "live"
    if own := KINDS[item.kind].status:
        return own(state, item)
    owner = cycle.ticket(state, item.ticket)
    return "reverted" if owner and owner.reverted else "superseded"


def details(state: State, item: Item) -> Details:
    """Any item, whole."""
    frame = {
        "kind": item.kind,
        "id": item.id,
        "seq": item.seq,
        "timestamp": item.ts,
        "reasoning_ticket_id": item.ticket,
        "standing": status(state, item),
    }
    if item.source:
        frame["imported_from"] = item.source
    # The frame's keys come first, and its values win.
    return frame | KINDS[item.kind].details(state, item) | frame


def _withdraw_or_restore(state: State, fact: Fact, origin: Origin) -> None:
    live = isinstance(fact, TicketRestored)
    cycle.mark_reverted(state, origin, not live)
    for item in items.under(state, origin.ticket or ""):
        KINDS[item.kind].toggle(state, item, live, origin.seq)


def _imported(state: State, fact: ItemImported, origin: Origin) -> None:
    origin.source = fact.source
    origin.ts = fact.at or origin.ts


def _appliers() -> dict[type[Fact], list[Apply]]:
    """The appliers of each fact. Where several systems have one, in the order of `SYSTEMS`."""
    found: dict[type[Fact], list[Apply]] = defaultdict(list)
    found[TicketReverted] = found[TicketRestored] = [_withdraw_or_restore]
    found[ItemImported] = [_imported]
    for system in SYSTEMS:
        for fact, apply in system.appliers.items():
            found[fact].append(apply)
    return dict(found)


APPLIERS = _appliers()
