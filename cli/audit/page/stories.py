"""The stories and learnings that a page holds, within the size that it can open quickly."""

from collections import defaultdict
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import msgspec

from projections import items
from projections.audit import profiles
from projections.audit.diagram import Diagram, diagram
from projections.audit.findings import TITLES, Finding
from projections.audit.mention import Mention, Mentions, caller
from projections.audit.report import Audit
from projections.audit.selection import Selection
from projections.audit.story import story
from projections.items import Item
from projections.state import State, args_of, text_in
from projections.systems.cycle import Ticket

EVENTS = 20_000
LEARNINGS = 5000
BYTES = 24 * 1024 * 1024
_TEXT_CHARACTERS = 2000
_LABEL_CHARACTERS = 160


@dataclass(frozen=True)
class Told:
    json: str
    tickets: set[str]
    learnings: set[str]
    learnings_left_out: int
    most_events: int
    most_megabytes: int


def _clipped(value: Any, width: int = _TEXT_CHARACTERS) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(each, width) for key, each in value.items()}
    if isinstance(value, list):
        return [_clipped(each, width) for each in value]
    if isinstance(value, str) and len(value) > width:
        return f"{value[:width]}… ({len(value) - width} more characters)"
    return value


class _Collection:
    def __init__(self, state: State) -> None:
        self.state = state
        self.size = 0
        self.items: list[msgspec.Raw] = []
        self.learnings: dict[str, tuple[tuple[str, bool, bool, int], msgspec.Raw]] = {}
        self._profiles = profiles.Profiles(state)
        self._mentions = Mentions(state)
        self._places: dict[Mention, int] = {}

    def _encoded(self, value: Any) -> msgspec.Raw:
        encoded = msgspec.json.encode(_clipped(value))
        self.size += len(encoded)
        return msgspec.Raw(encoded)

    def _place(self, item: Mention) -> int:
        """An item is stored once, however often it was shown."""
        place = self._places.setdefault(item, len(self.items))
        if place == len(self.items):
            fields = msgspec.to_builtins(item) | {"withdrawal": self._withdrawal(item)}
            self.items.append(self._encoded(fields))
            if item.kind == "learning":
                self._profile(item, place)
        return place

    def _profile(self, item: Mention, place: int) -> None:
        profile = self._profiles.of(items.need(self.state, "learning", item.id))
        # Pins, then the live, then the newest, within each project.
        order = (profile.project, item.status != "live", not profile.pinned, -item.seq)
        self.learnings[item.id] = (
            order,
            self._encoded(msgspec.to_builtins(profile) | {"place": place}),
        )

    def keep(self, learning: Item) -> None:
        if found := self._mentions.of(learning.kind, learning.id, learning.seq):
            self._place(found)

    def _withdrawal(self, item: Mention) -> dict[str, str] | None:
        """Who withdrew or superseded it, and why."""
        if item.since is None:
            return None
        event = self.state.event(item.since)
        reason = text_in(args_of(event), "reason")
        return {"by": caller(event).name, "ts": event.head.ts, "reason": reason}

    def tell(self, ticket: Ticket, findings: list[Finding]) -> msgspec.Raw:
        told = story(self.state, ticket, self._mentions)
        graph = diagram(self.state, items.under(self.state, ticket.id))
        steps = [
            msgspec.to_builtins(msgspec.structs.replace(step, shown=[]))
            | {"by": step.by.name, "shown": [self._place(item) for item in step.shown]}
            for step in told.steps
        ]
        fields = msgspec.to_builtins(
            msgspec.structs.replace(told, steps=[], learning=None, learnings=[])
        )
        fields["learnings"] = [self._place(each) for each in told.learnings]
        fields |= {"by": told.by.name, "steps": steps, "findings": msgspec.to_builtins(findings)}
        drawn = graph if len(graph.vertices) > 1 else Diagram([], [])
        return self._encoded(
            fields | {"graph": _clipped(msgspec.to_builtins(drawn), _LABEL_CHARACTERS)}
        )


def collect(
    state: State, audit: Audit, selection: Selection, store_option: str, read_only: str
) -> Told:
    """The learnings, in up to a third of the room, and then the newest tickets that fit."""
    findings = defaultdict(list)
    for each in audit.findings:
        findings[each.ticket].append(each)
    collection = _Collection(state)
    wanted = profiles.selected(state, selection, {each.id for each in audit.tickets})
    for learning in wanted[:LEARNINGS]:
        if collection.size <= BYTES // 3:
            collection.keep(learning)
    stories: dict[str, msgspec.Raw] = {}
    events = 0
    for ticket in audit.tickets:
        count = len(state.seqs_under(ticket.id))
        if count > EVENTS:
            continue  # One such ticket must not keep all the older ones out.
        events += count
        if events > EVENTS:
            break
        told = collection.tell(ticket, findings[ticket.id])
        if collection.size > BYTES:
            break
        stories[ticket.id] = told
    data = {
        "tickets": [*stories.values()],
        "items": collection.items,
        "learnings": [each for _, each in sorted(collection.learnings.values(), key=itemgetter(0))],
        "doubts": {each.learning: each for each in audit.findings if each.learning},
        "titles": TITLES,
        "store_option": store_option,
        "read_only": read_only,
    }
    return Told(
        json=msgspec.json.encode(data).decode(),
        tickets=set(stories),
        learnings=set(collection.learnings),
        learnings_left_out=sum(each.id not in collection.learnings for each in wanted),
        most_events=EVENTS,
        most_megabytes=BYTES >> 20,
    )
