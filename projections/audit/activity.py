"""Who did what, and when: one pass over the events."""

from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

import msgspec

from journal import reader
from journal.errors import LogDamaged
from journal.line import Event
from projections.audit.mention import Caller, caller
from projections.audit.selection import Selection
from projections.state import State, args_of, text_in

_TURNS = {
    "ticket.reverted": "revert",
    "ticket.restored": "restore",
    "body.redacted": "redaction",
    "log.repaired": "repair",
    "log.rewound": "rollback",
    "log.recovered": "recovery",
}


class Participant(msgspec.Struct):
    """A client program, as one user ran it. Each of its connections is another actor."""

    client: str | None
    user: str | None
    actors: list[str] = []
    events: int = 0
    tickets: int = 0
    refused: int = 0
    reverts: int = 0


class Turn(msgspec.Struct, frozen=True):
    """An event that changed what stands, or the log itself."""

    seq: int
    ts: str
    kind: str
    ticket: str | None
    by: str
    reason: str | None


class Activity(msgspec.Struct):
    participants: list[Participant] = []
    turns: list[Turn] = []
    calls: Counter[tuple[float, bool]] = msgspec.field(default_factory=Counter)
    """How many were made in each tenth of a second since 1970, by whether they were carried out."""


def seconds(ts: str) -> float | None:
    """None for what a log from elsewhere calls a time."""
    try:
        return datetime.fromisoformat(ts).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def _attributed(state: State) -> Iterator[tuple[Event, Caller]]:
    """Of a batch, only the last event says who made it."""
    last = state.tip().seq
    closing: Event | None = None
    with suppress(LogDamaged):  # The state ends before it, and says so.
        for event in takewhile(lambda each: each.head.seq <= last, reader.events(state.log)):
            if not event.head.more:
                closing = None
            elif closing is None:
                rest = reader.events(state.log, event.position)
                closing = next((each for each in rest if not each.head.more), event)
            yield event, caller(closing or event)


def activity(state: State, selection: Selection, tickets: Container[str]) -> Activity:
    found = Activity()
    people: dict[tuple[str | None, str | None], Participant] = {}
    known = set()
    for event, who in _attributed(state):
        head = event.head
        # A revert belongs to the time when it was made, however old its ticket is.
        loose = not head.ticket or any(fact.get("type") in _TURNS for fact in event.facts)
        if head.ticket in tickets or (loose and selection.takes_loose(head.ts)):
            person = people.setdefault((who.client, who.user), Participant(who.client, who.user))
            if who not in known:
                known.add(who)
                person.actors.append(who.actor)
            _count(found, person, event, who.name)
    found.participants = sorted(people.values(), key=lambda each: -each.events)
    return found


def _count(found: Activity, person: Participant, event: Event, name: str) -> None:
    head = event.head
    tags = dict.fromkeys(str(fact.get("type")) for fact in event.facts)
    person.events += 1
    person.tickets += "ticket.opened" in tags
    person.refused += head.outcome != "ok"
    person.reverts += "ticket.reverted" in tags
    for kind in (_TURNS[tag] for tag in tags if tag in _TURNS):
        reason = text_in(args_of(event), "reason") or None
        found.turns.append(Turn(head.seq, head.ts, kind, head.ticket, name, reason))
    if (moment := seconds(head.ts)) is not None:
        found.calls[round(moment, 1), head.outcome == "ok"] += 1
