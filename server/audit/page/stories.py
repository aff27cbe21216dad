"""The stories and learnings that a page holds, within the size that it can open quickly."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from journal.facts.items import Ref
from projections import items
from projections.audit import changes, profiles, runs
from projections.audit.agent_sessions import SessionStory, session_story
from projections.audit.asides import Aside
from projections.audit.diagram import Diagram, diagram
from projections.audit.findings import TITLES, Finding
from projections.audit.mention import Mention, caller, mention
from projections.audit.report import Audit
from projections.audit.selection import Selection
from projections.audit.story import Story, Teller, story
from projections.items import Item
from projections.shown import sessions
from projections.shown.sessions import AgentSession
from projections.state import State, args_of, text_in
from projections.systems import work
from projections.systems.cycle import Ticket
from projections.systems.work import Run

T = TypeVar("T")
Json = dict[str, Any]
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
        self._teller = Teller(state)
        self._profiles = profiles.Profiles(state, self._teller.asides)
        self._places: dict[Mention, int] = {}

    def _encoded(self, value: Any) -> msgspec.Raw:
        encoded = msgspec.json.encode(_clipped(value))
        self.size += len(encoded)
        return msgspec.Raw(encoded)

    def _place(self, item: Mention) -> int:
        """Its index in `items`, where it is stored once, however often it was shown."""
        if item.only_for:  # Each story says what is withdrawn for it alone.
            item = self._teller.for_everyone(Ref(item.kind, item.id, item.seq)) or item
        place = self._places.setdefault(item, len(self.items))
        if place == len(self.items):
            self.items.append(self._encoded(self._with_its_withdrawal(item)))
            if item.kind == "learning":
                self._profile(item, place)
        return place

    def _profile(self, item: Mention, place: int) -> None:
        profile = self._profiles.of(items.need(self.state, "learning", item.id))
        asides = [self._with_its_withdrawal(aside) for aside in profile.set_aside]
        # Pins, then the live, then the newest, within each project.
        order = (profile.project, item.status != "live", not profile.pinned, -item.seq)
        self.learnings[item.id] = (
            order,
            self._encoded(msgspec.to_builtins(profile) | {"place": place, "set_aside": asides}),
        )

    def keep(self, learning: Item) -> None:
        self._place_of(learning)

    def _place_of(self, item: Item) -> int:
        return self._place(self._teller.for_everyone(item.ref) or mention(self.state, item))

    def _with_its_withdrawal(self, item: Mention | Aside) -> dict[str, Any]:
        """Its fields, and who withdrew or superseded it, when and why."""
        fields: dict[str, Any] = msgspec.to_builtins(item)
        if item.since is not None:
            event = self.state.event(item.since)
            reason = text_in(args_of(event), "reason")
            fields["withdrawal"] = {"by": caller(event).name, "ts": event.head.ts, "reason": reason}
        return fields

    def _fields(self, run: Run, told: Story | SessionStory, findings: list[Finding]) -> Json:
        """What the stories of tickets and of sessions have in common."""
        steps = [
            msgspec.to_builtins(replace(step, shown=[]))
            | {"by": step.by.name, "shown": [self._place(item) for item in step.shown]}
            for step in told.steps
        ]
        named = [*told.learnings, *(item for step in told.steps for item in step.shown)]
        set_aside = {
            self._place(item): self._with_its_withdrawal(item) for item in named if item.only_for
        }
        fields: Json = msgspec.to_builtins(replace(told, steps=[], learnings=[]))
        return fields | {
            "by": told.by.name,
            "steps": steps,
            "learnings": [self._place(learning) for learning in told.learnings],
            "set_aside": set_aside,
            "last_changed": list(map(list, changes.last_changed(self.state, run).items())),
            "findings": msgspec.to_builtins(findings),
        }

    def tell_ticket(self, ticket: Ticket, findings: list[Finding]) -> msgspec.Raw:
        told = replace(story(self.state, ticket, self._teller), learning=None)
        graph = diagram(self.state, items.under(self.state, ticket.id))
        drawn = msgspec.to_builtins(graph if len(graph.vertices) > 1 else Diagram([], []))
        fields = self._fields(Run("ticket", ticket.id), told, findings)
        return self._encoded(fields | {"graph": _clipped(drawn, _LABEL_CHARACTERS)})

    def tell_session(self, session: AgentSession, findings: list[Finding]) -> msgspec.Raw:
        told = session_story(self.state, session, self._teller)
        fields = self._fields(Run("session", session.id), told, findings)
        agents = [self._agent(id_) for id_ in sessions.with_subagents(self.state, session.id)]
        said = [self._place(learning) for learning in told.said]
        return self._encoded(fields | {"agents": agents, "said": said})

    def _agent(self, id_: str) -> Json:
        """What a session or a subagent had in its own context, and wrote, for an impact's trail."""
        written = sessions.written_by(self.state, id_)
        first_shown: dict[int, int] = {}
        for showing in runs.showings_to(self.state, [id_]):
            first_shown.setdefault(showing.n, showing.seq)
        for learning in written:
            first_shown.pop(learning.n, None)
        return {
            "id": id_,
            "first_shown": [
                [self._place_of(items.at(self.state, n)), seq] for n, seq in first_shown.items()
            ],
            "learnings": [self._place_of(learning) for learning in written],
        }


def _newest_that_fit(state: State, audit: Audit) -> list[Ticket | AgentSession]:
    """Up to `EVENTS` events' worth of tickets and as much of sessions, newest first."""

    def of_session(session: AgentSession) -> int:
        tickets = sessions.all_tickets(state, session.id)
        under = sum(len(state.seqs_under(each.id)) for each in tickets)
        seqs = {record.seq for record in work.records_of(state, session.id)}
        return len(seqs.union(sessions.seqs_of(state, session.id))) + under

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
    for finding in audit.findings:
        for run_id in {finding.ticket, finding.session}:
            findings[run_id].append(finding)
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
