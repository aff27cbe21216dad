"""Which part of a journal an audit is about."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from journal import reader
from journal.errors import LogDamaged
from journal.facts.learnings import GLOBAL
from journal.line import Event
from projections import items, projects
from projections.learnings.visible import ignoring_privacy
from projections.shown import sessions
from projections.shown.sessions import AgentSession
from projections.state import State, text_in
from projections.systems import cycle
from projections.systems.cycle import Ticket

_ABOUT_THE_WHOLE_LOG = ("log.", "body.")
_FOR_AN_HEIR_ALONE = ("learning.set_aside", "learning.taken_back")


@dataclass(frozen=True)
class Selection:
    """Times are those at which a ticket was opened, or a call outside any ticket was made."""

    projects: tuple[str, ...] | None = None
    ticket: str | None = None
    outcome: str | None = None
    since: str | None = None
    until: str | None = None
    project_name: str = ""
    """The first project's. The state does not know it if the project holds nothing."""

    @property
    def scopes(self) -> tuple[str, ...] | None:
        """Whose learnings apply to its projects."""
        return self.projects and (*self.projects, GLOBAL)

    def tickets(self, state: State) -> list[Ticket]:
        """Newest first."""
        return [ticket for ticket in cycle.newest_tickets(state) if self.takes(ticket)]

    def takes(self, ticket: Ticket) -> bool:
        return (
            (self.projects is None or ticket.project in self.projects)
            and self.ticket in (None, ticket.id)
            and self.outcome in (None, ticket.outcome)
            and self.spans(ticket.ts)
        )

    def sessions(self, state: State, tickets: set[str]) -> list[AgentSession]:
        """Those active in its projects and times, or those of the chosen tickets. Newest first."""
        if not (self.ticket or self.outcome):
            return list(sessions.newest(state, self.projects, self.since, self.until))
        tied = {each for ticket in tickets for each in sessions.of_ticket(state, ticket)}
        return [each for each in sessions.newest(state) if each.id in tied]

    def events(self, state: State) -> Iterator[Event]:
        """Those of its projects, at any time and under any ticket. This reads the whole log."""
        last = state.tip().seq
        with suppress(LogDamaged):  # The state ends before it, and says so.
            every = takewhile(lambda each: each.head.seq <= last, reader.events(state.log))
            chosen = filter(_Membership(state, self).holds, every) if self.projects else every
            yield from map(state.as_shown, chosen)

    def own_seqs(self, state: State) -> set[int] | None:
        """Those of its projects' events, less what a former project did after they had parted.

        None if it is about every project.
        """
        if not self.projects:
            return None
        seqs = {event.head.seq for event in self.events(state)}
        for former, (_, parted) in projects.parted_at(state, self.projects).items():
            theirs = Selection((former,)).events(state)
            seqs -= {event.head.seq for event in theirs if event.head.seq > parted}
        inherited = ignoring_privacy(state, self.scopes).every(withdrawn_too=True)
        return seqs | {learning.seq for learning in inherited}

    def takes_loose(self, ts: str) -> bool:
        """Whether it covers what happened in its projects at this time, outside any ticket."""
        return not (self.ticket or self.outcome) and self.spans(ts)

    def spans(self, ts: str) -> bool:
        return (self.since or ts) <= ts <= (self.until or ts)


class _Membership:
    """Tells which events are of some projects. It must be given every event, in order."""

    def __init__(self, state: State, selection: Selection) -> None:
        self._state = state
        self._projects = selection.projects or ()
        self._names = {
            selection.project_name,
            *(projects.name_of(state, p) for p in self._projects),
        }
        self._actors: set[str] = set()
        """Those whose last call that named a project named one of these."""

    def holds(self, event: Event) -> bool:
        head, facts = event.head, event.facts
        if name := projects.name_in(event.body):
            for fact in facts:
                # A project can have had several names, and a path can pass to another project.
                if fact.get("type") == "project.seen":
                    _put(self._names, name, fact.get("project") in self._projects)
            _put(self._actors, head.actor, name in self._names)
        for fact in facts:
            if fact.get("type") in _FOR_AN_HEIR_ALONE and fact.get("project"):
                return fact["project"] in self._projects
        if ticket := cycle.ticket(self._state, head.ticket):
            return ticket.project in self._projects
        for fact in facts:
            tag = text_in(fact, "type")
            if tag.startswith(_ABOUT_THE_WHOLE_LOG):
                return True
            changes_it = tag.startswith("learning.") and tag != "learning.quoted"
            if changes_it and (scope := self._scope(text_in(fact, "id"))):
                return scope == GLOBAL or scope in self._projects
        return head.actor in self._actors

    def _scope(self, id_: str) -> str | None:
        learning = items.find(self._state, "learning", id_)
        return learning.scope if learning else None


def _put(members: set[str], member: str, belongs: bool) -> None:
    if belongs:
        members.add(member)
    else:
        members.discard(member)
