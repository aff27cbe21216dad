"""What an auditor asks about a learning, beside its text and status."""

from collections import defaultdict
from functools import cache, partial

import msgspec

from journal.facts.learnings import GLOBAL
from projections import projects
from projections.audit.selection import Selection
from projections.items import Item
from projections.learnings import learnings, rows, succession
from projections.shown import seen
from projections.state import State
from projections.systems import cycle


class Profile(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    project: str
    also_in: list[str]
    """The other projects that see it, by a link or by inheritance."""
    everywhere: bool
    author: str
    ts: str
    task: str
    files: list[str]
    pinned: bool
    """A hidden learning is not, although restoring it would bring its pin back."""
    supersedes: list[str]
    reason: str
    """Why it was written, if it is a correction that says so."""
    with_ticket: bool
    """Its ticket is reverted, so only restoring that brings it back."""
    helped: int
    misled: int
    disputed: bool
    echo_of: list[str]
    times: int
    """How many replies and hooks showed it, to anyone."""
    last_shown: str | None
    tickets: int
    """How many other tickets were shown it."""
    sessions: int
    """How many agent sessions were shown it outside any ticket."""


def showings(state: State, learning: Item) -> tuple[int, str | None]:
    """How many replies and hooks showed it, and when the last one did."""
    times, last = state.one("SELECT count(*), max(seq) FROM credited WHERE n = ?", learning.n)
    return times, state.event(last).head.ts if last else None


class Profiles:
    def __init__(self, state: State) -> None:
        self._state = state
        self._name_of = cache(partial(projects.name_of, state))
        self._also_in: dict[int, list[str]] = defaultdict(list)
        for project in projects.listed(state):
            scopes = (project.id, *project.sees)
            for each in learnings.every(state, scopes, hidden=True) if project.sees else ():
                if each.scope != project.id:
                    self._also_in[each.n].append(project.name)

    def of(self, learning: Item) -> Profile:
        state, scope = self._state, learning.scope or ""
        owner = cycle.ticket(state, learning.ticket)
        row = rows.of(state, learning)
        tickets, sessions = seen.reach(state, learning.n, besides=learning.ticket)
        times, last_shown = showings(state, learning)
        return Profile(
            project="Every project" if scope == GLOBAL else self._name_of(scope),
            also_in=self._also_in[learning.n],
            everywhere=row.everywhere,
            author=row.author,
            ts=row.timestamp,
            task=row.task,
            files=row.files,
            pinned=row.pinned and bool(learning.live),
            supersedes=succession.superseded(state, learning.id),
            reason=state.text(learning.seq, "reason"),
            with_ticket=bool(owner and owner.reverted),
            helped=row.helped,
            misled=row.misled,
            disputed=row.disputed,
            echo_of=row.echo_of,
            times=times,
            last_shown=last_shown,
            tickets=tickets,
            sessions=sessions,
        )


def selected(state: State, selection: Selection, tickets: set[str]) -> list[Item]:
    """Those of the selected tickets, and of none within its projects and times.

    Pins come first, then the other live ones, each newest first.
    """
    scopes = selection.scopes
    pins = {each.n for each in learnings.pinned(state, scopes)}
    found = [
        each
        for each in learnings.every(state, scopes, hidden=True)
        if (each.ticket in tickets if each.ticket else selection.takes_learning(each))
    ]
    return sorted(found, key=lambda each: (each.n not in pins, not each.live))
