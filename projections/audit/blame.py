"""From lines of code to the tickets that wrote them, and what those had been shown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from projections import items
from projections.audit.authorship import Basis, Credit
from projections.audit.mention import Mention, caller, mention
from projections.shown import seen
from projections.state import State
from projections.systems import cycle
from projections.systems.cycle import Ticket


class Line(msgspec.Struct, frozen=True, gc=False):
    path: str
    number: int
    text: str
    commit: str | None
    """None if it is not committed."""
    basis: Basis
    tickets: tuple[str, ...]
    earlier: tuple[str, ...]


class Author(msgspec.Struct, frozen=True, kw_only=True):
    ticket: str
    task: str
    by: str
    opened: str
    status: str
    outcome: str | None
    lines: dict[str, list[int]]
    """Those that it is a candidate for, by file. Empty if it changed the file and none is found."""
    shares_with: list[str]
    """The other candidates for any of those."""
    repeated_by: list[str]
    """Later tickets that wrote, merged or restored the same lines."""
    shown: list[Mention]
    """Before it closed. What has since been withdrawn comes first."""


class Blame(msgspec.Struct, frozen=True, kw_only=True):
    lines: list[Line]
    total: int
    tickets: list[Author]
    """Those with lines first, and newest first. There may be fewer than `total`."""
    withdrawn: list[str]
    """Of all the tickets, those that were reverted, or shown something since withdrawn."""
    unrecorded: list[str]
    """Tickets that changed the file with no record of the lines, or never closed here."""


def line(path: str, index: int, text: bytes, commit: str | None, credit: Credit) -> Line:
    readable = text.decode("utf-8-sig", errors="replace").rstrip()
    return Line(path, index + 1, readable, commit, *credit)


def blame(
    state: State,
    lines: list[Line],
    others: Iterable[Ticket],
    unrecorded: Iterable[Ticket],
    limit: int | None,
) -> Blame:
    """`others` are listed even if they have none of the lines."""
    own: dict[str, list[Line]] = defaultdict(list)
    for each in lines:
        for id_ in (*each.tickets, *each.earlier):
            own[id_].append(each)
    tickets = {*others, *(cycle.need_ticket(state, id_) for id_ in own)}
    ordered = sorted(tickets, key=lambda each: (each.id not in own, -each.opened))
    unexplained = any(each.basis == "none" for each in lines)
    return Blame(
        lines=lines,
        total=len(ordered),
        tickets=[_author(state, each, own.get(each.id, ())) for each in ordered[:limit]],
        withdrawn=[each.id for each in ordered if each.reverted or _saw_withdrawn(state, each)],
        unrecorded=list(dict.fromkeys(each.id for each in unrecorded if unexplained)),
    )


def _saw_withdrawn(state: State, ticket: Ticket) -> bool:
    showings = seen.by_ticket(state, ticket.id, ticket.closed)
    return not all(items.at(state, each.n).live for each in showings)


def _author(state: State, ticket: Ticket, lines: Sequence[Line]) -> Author:
    def credited(some: Iterable[Line]) -> list[str]:
        return sorted({id_ for each in some for id_ in each.tickets} - {ticket.id})

    shown = dict.fromkeys(each.n for each in seen.by_ticket(state, ticket.id, ticket.closed))
    mentions = (mention(state, items.at(state, n)) for n in shown)
    numbers = defaultdict(list)
    for each in lines:
        numbers[each.path].append(each.number)
    return Author(
        ticket=ticket.id,
        task=cycle.task(state, ticket),
        by=caller(state.event(ticket.opened)).name,
        opened=ticket.ts,
        status=ticket.status,
        outcome=ticket.outcome,
        lines=dict(numbers),
        shares_with=credited(each for each in lines if ticket.id in each.tickets),
        repeated_by=credited(each for each in lines if ticket.id in each.earlier),
        shown=sorted(mentions, key=lambda each: each.status == "live"),
    )
