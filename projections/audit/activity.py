"""Who did what, and when: one pass over the events."""

from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from datetime import datetime

import msgspec

from journal import reader
from journal.errors import LogDamaged
from journal.line import Event
from projections.audit.mention import Caller, caller
from projections.audit.selection import Selection
from projections.state import State, args_of, text_in, texts_in

_TURNS = {
    "ticket.reverted": "revert",
    "ticket.restored": "restore",
    "body.redacted": "redaction",
    "log.repaired": "repair",
    "log.rewound": "rollback",
    "log.recovered": "recovery",
}
_LEARNING_TURNS = {
    "learning.forgotten": "learning_forgotten",
    "learning.reverted": "learning_reverted",
    "learning.restored": "learning_restored",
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
    """Of tickets."""
    learnings_changed: int = 0
    """Forgotten, reverted, restored or corrected, and not with a ticket."""


class TurningPoint(msgspec.Struct, frozen=True):
    """An event that withdrew, corrected or restored something, or changed the log itself."""

    seq: int
    ts: str
    kind: str
    ticket: str | None
    by: str
    reason: str | None
    learnings: list[str]
    """What it is about, if `kind` starts with "learning_"."""


class Activity(msgspec.Struct):
    participants: list[Participant] = []
    turns: list[TurningPoint] = []
    calls: Counter[tuple[float, bool]] = msgspec.field(default_factory=Counter)
    """How many were made in each tenth of a second since 1970, by whether they were carried out."""
    without_ticket: set[int] = set()
    """The seqs of those that had none."""


def seconds(ts: str) -> float | None:
    """None for what a log from elsewhere calls a time."""
    try:
        return datetime.fromisoformat(ts).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def _attributed(state: State, selection: Selection) -> Iterator[tuple[Event, Caller]]:
    """Of a batch, only the last event says who made it."""
    closing: Event | None = None
    with suppress(LogDamaged):  # The state ends before it, and says so.
        for event in selection.events(state):
            if not event.head.more:
                closing = event
            elif closing is None or closing.head.seq < event.head.seq:
                rest = reader.events(state.log, event.position)
                closing = next((each for each in rest if not each.head.more), event)
            yield event, caller(closing)


def activity(state: State, selection: Selection, tickets: Container[str]) -> Activity:
    found = Activity()
    people: dict[tuple[str | None, str | None], Participant] = {}
    known = set()
    for event, who in _attributed(state, selection):
        head, turns = event.head, _turns(event, who)
        # A revert belongs to the time when it was made, however old its ticket is.
        loose = turns or not head.ticket
        if head.ticket in tickets or (loose and selection.takes_loose(head.ts)):
            person = people.setdefault((who.client, who.user), Participant(who.client, who.user))
            if who not in known:
                known.add(who)
                person.actors.append(who.actor)
            _count(found, person, event, turns)
    found.participants = sorted(people.values(), key=lambda each: -each.events)
    return found


def _turns(event: Event, who: Caller) -> list[TurningPoint]:
    head = event.head
    learnings_by_kind: dict[str, list[str]] = {}
    for fact in event.facts:
        tag = text_in(fact, "type")
        if tag in _TURNS:
            learnings_by_kind[_TURNS[tag]] = []
        elif tag in _LEARNING_TURNS:
            learnings_by_kind.setdefault(_LEARNING_TURNS[tag], []).append(text_in(fact, "id"))
        elif head.tool == "learnings correct" and (older := texts_in(fact, "supersedes")):
            learnings_by_kind["learning_corrected"] = older
    reason = text_in(args_of(event), "reason") if learnings_by_kind else ""
    return [
        TurningPoint(
            head.seq, head.ts, kind, None if ids else head.ticket, who.name, reason or None, ids
        )
        for kind, ids in learnings_by_kind.items()
    ]


def _count(found: Activity, person: Participant, event: Event, turns: list[TurningPoint]) -> None:
    head = event.head
    person.events += 1
    person.tickets += any(fact.get("type") == "ticket.opened" for fact in event.facts)
    person.refused += head.outcome != "ok"
    person.reverts += any(each.kind == "revert" for each in turns)
    person.learnings_changed += sum(len(each.learnings) for each in turns)
    found.turns += turns
    if not head.ticket:
        found.without_ticket.add(head.seq)
    if (moment := seconds(head.ts)) is not None:
        found.calls[round(moment, 1), head.outcome == "ok"] += 1
