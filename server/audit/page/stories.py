"""The stories and learnings that a page holds, within the size that it can open quickly."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from projections import items
from projections.audit import profiles, runs
from projections.audit.agent_sessions import SessionStory, session_story
from projections.audit.diagram import Diagram, diagram
from projections.audit.findings import TITLES, Finding
from projections.audit.mention import Mention, Mentions, caller
from projections.audit.report import Audit
from projections.audit.selection import Selection
from projections.audit.story import Story, story
from projections.items import Item
from projections.shown import sessions
from projections.shown.sessions import AgentSession
from projections.state import State, args_of, text_in
from projections.systems.cycle import Ticket
from projections.systems.work import Run

T = TypeVar("T")
EVENTS = 20_000
LEARNINGS = 5000
BYTES = 24 * 1024 * 1024
_TEXT_CHARACTERS = 2000
_LABEL_CHARACTERS = 160


@dataclass(frozen=True)
class Contents:
    """The page's data for its script, and the ids of what that holds."""

    json: str
    tickets: set[str]
    sessions: set[str]
    learnings: set[str]
    learnings_left_out: int
    most_events: int
    most_megabytes: int


def _clipped(value: Any, width: int = _TEXT_CHARACTERS) -> Any:
    """A JSON value with each of its texts cut to this length."""
    if isinstance(value, dict):
        return {key: _clipped(part, width) for key, part in value.items()}
    if isinstance(value, list):
        return [_clipped(part, width) for part in value]
    if isinstance(value, str) and len(value) > width:
        return f"{value[:width]}… ({len(value) - width} more characters)"
    return value


class _Collection:
    """Encodes stories and the items that they name, and keeps count of the bytes."""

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
        """Its index in `items`, where it is stored once, however often it was shown."""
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

    def _fields(self, told: Story | SessionStory, findings: list[Finding]) -> dict[str, Any]:
        steps = [
            msgspec.to_builtins(replace(step, shown=[]))
            | {"by": step.by.name, "shown": [self._place(item) for item in step.shown]}
            for step in told.steps
        ]
        fields: dict[str, Any] = msgspec.to_builtins(replace(told, steps=[], learnings=[]))
        return fields | {
            "by": told.by.name,
            "steps": steps,
            "learnings": [self._place(each) for each in told.learnings],
            "findings": msgspec.to_builtins(findings),
        }

    def tell_ticket(self, ticket: Ticket, findings: list[Finding]) -> msgspec.Raw:
        told = replace(story(self.state, ticket, self._mentions), learning=None)
        graph = diagram(self.state, items.under(self.state, ticket.id))
        drawn = msgspec.to_builtins(graph if len(graph.vertices) > 1 else Diagram([], []))
        return self._encoded(
            self._fields(told, findings) | {"graph": _clipped(drawn, _LABEL_CHARACTERS)}
        )

    def tell_session(self, session: AgentSession, findings: list[Finding]) -> msgspec.Raw:
        fields = self._fields(session_story(self.state, session, self._mentions), findings)
        # Its steps also hold what other sessions were shown under a ticket that they share.
        showings = runs.showings(self.state, Run("session", session.id))
        first_shown = []
        for n, seq in {each.n: each.seq for each in reversed(showings)}.items():
            item = items.at(self.state, n)
            if found := self._mentions.of(item.kind, item.id, item.seq):
                first_shown.append([self._place(found), seq])
        return self._encoded(fields | {"first_shown": first_shown})


def _newest_that_fit(state: State, audit: Audit) -> list[Ticket | AgentSession]:
    """Up to `EVENTS` events' worth of tickets and as much of sessions, newest first."""

    def of_session(session: AgentSession) -> int:
        tickets = sessions.all_tickets(state, session.id)
        under = sum(len(state.seqs_under(each.id)) for each in tickets)
        return len(sessions.seqs_of(state, session.id)) + under

    tickets = _within_events(audit.tickets, lambda each: len(state.seqs_under(each.id)))
    every: list[Ticket | AgentSession] = [*tickets, *_within_events(audit.sessions, of_session)]
    return sorted(
        every, key=lambda each: each.ts if isinstance(each, Ticket) else each.began, reverse=True
    )


def _within_events(newest_first: list[T], count_events: Callable[[T], int]) -> Iterator[T]:
    events = 0
    for each in newest_first:
        if (count := count_events(each)) > EVENTS:
            continue  # One such story must not keep all the older ones out.
        if (events := events + count) > EVENTS:
            return
        yield each


def collect(
    state: State, audit: Audit, selection: Selection, store_option: str, read_only: str
) -> Contents:
    """The learnings, in up to a third of the room, and then the newest stories that fit."""
    findings = defaultdict(list)
    for each in audit.findings:
        findings[each.ticket or each.session].append(each)
    collection = _Collection(state)
    wanted = profiles.selected(state, selection, {each.id for each in audit.tickets})
    for learning in wanted[:LEARNINGS]:
        if collection.size <= BYTES // 3:
            collection.keep(learning)
    of_tickets: dict[str, msgspec.Raw] = {}
    of_sessions: dict[str, msgspec.Raw] = {}
    for run in _newest_that_fit(state, audit):
        if isinstance(run, Ticket):
            stories, told = of_tickets, collection.tell_ticket(run, findings[run.id])
        else:
            stories, told = of_sessions, collection.tell_session(run, findings[run.id])
        if collection.size > BYTES:
            break
        stories[run.id] = told
    data = {
        "tickets": [*of_tickets.values()],
        "sessions": [*of_sessions.values()],
        "items": collection.items,
        "learnings": [each for _, each in sorted(collection.learnings.values(), key=itemgetter(0))],
        "doubts": {each.learning: each for each in audit.findings if each.learning},
        "titles": TITLES,
        "store_option": store_option,
        "read_only": read_only,
    }
    return Contents(
        json=msgspec.json.encode(data).decode(),
        tickets=set(of_tickets),
        sessions=set(of_sessions),
        learnings=set(collection.learnings),
        learnings_left_out=sum(each.id not in collection.learnings for each in wanted),
        most_events=EVENTS,
        most_megabytes=BYTES >> 20,
    )
