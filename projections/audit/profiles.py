"""What an auditor asks about a learning, beside its text and status."""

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
    author: str
    ts: str
    task: str
    files: list[str]
    pinned: bool
    supersedes: list[str]
    with_ticket: bool
    """Its ticket is reverted, so only restoring that brings it back."""
    helped: int
    misled: int
    disputed: bool
    echo_of: list[str]
    tickets: int
    """How many other tickets were shown it."""
    sessions: int
    """How many agent sessions were shown it outside any ticket."""


class Profiles:
    def __init__(self, state: State) -> None:
        self._state = state
        self._name_of = cache(partial(projects.name_of, state))

    def of(self, learning: Item) -> Profile:
        state, scope = self._state, learning.scope or ""
        owner = cycle.ticket(state, learning.ticket)
        row = rows.of(state, learning)
        tickets, sessions = seen.reach(state, learning.n, besides=learning.ticket)
        return Profile(
            project="Every project" if scope == GLOBAL else self._name_of(scope),
            author=row.author,
            ts=row.timestamp,
            task=row.task,
            files=row.files,
            pinned=row.pinned,
            supersedes=succession.superseded(state, learning.id),
            with_ticket=bool(owner and owner.reverted),
            helped=row.helped,
            misled=row.misled,
            disputed=row.disputed,
            echo_of=row.echo_of,
            tickets=tickets,
            sessions=sessions,
        )


def selected(state: State, selection: Selection, tickets: set[str]) -> list[Item]:
    """Those of the selected tickets, and of none within its projects and times.

    Pins come first, then the other live ones, each newest first.
    """
    scopes = selection.projects and (*selection.projects, GLOBAL)
    pins = {each.n for each in learnings.pinned(state, scopes)}
    found = [
        each
        for each in learnings.every(state, scopes, hidden=True)
        if (each.ticket in tickets if each.ticket else selection.takes_learning(each.ts))
    ]
    return sorted(found, key=lambda each: (each.n not in pins, not each.live))
