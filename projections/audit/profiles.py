"""What an auditor asks about a learning, beside its text and status."""

from collections import defaultdict
from functools import cache, partial

import msgspec

from journal.facts.learnings import GLOBAL
from projections import projects
from projections.audit.asides import Aside, Asides
from projections.audit.selection import Selection
from projections.items import Item
from projections.learnings import privacy, rows, rules
from projections.learnings.rules import Quote
from projections.learnings.visible import ignoring_privacy
from projections.learnings.withholding import OF_ANOTHER_PROJECT, PRIVATE
from projections.shown import seen, sessions
from projections.state import State
from projections.systems import cycle

_WITHHELD = ("", PRIVATE, OF_ANOTHER_PROJECT)


class Profile(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    project: str
    also_in: list[str]
    """The other projects that see it, by a link or by inheritance."""
    everywhere: bool
    author: str
    ts: str
    task: str
    session: str | None
    """The agent session that saved it outside any ticket, or whose subagent saved it."""
    subagent: str | None
    files: list[str]
    rule: bool
    proposed: bool
    """It waits for its owner, and no agent is shown it."""
    reach: str | None
    """Of a rule or a pin: here, everywhere or team."""
    times_said: int
    """In how many sessions the user said it. 0 unless it is a rule, or was quoted."""
    quotes: list[Quote]
    """The user's words behind it, less those that are withheld."""
    set_aside: list[Aside]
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
    """The ids of the learnings that its author had been shown, and that it nearly repeats."""
    times: int
    """How many replies and hooks showed it, to anyone."""
    last_shown: str | None
    tickets: int
    """How many other tickets were shown it."""
    sessions: int
    """How many other agent sessions were."""


class Profiles:
    def __init__(self, state: State, asides: Asides) -> None:
        self._state, self._asides = state, asides
        self._private, self._sayings = privacy.every_private(state), rules.every_saying(state)
        self._name_of = cache(partial(projects.name_of, state))
        self._also_in: dict[int, list[str]] = defaultdict(list)
        for project in projects.listed(state):
            scopes = (project.id, *project.sees)
            for each in (
                ignoring_privacy(state, scopes).every(withdrawn_too=True) if project.sees else ()
            ):
                if each.scope != project.id:
                    self._also_in[each.n].append(project.name)

    def of(self, learning: Item) -> Profile:
        state, scope = self._state, learning.scope or ""
        owner = cycle.ticket(state, learning.ticket)
        row = rows.of(state, learning, private=self._private)
        tickets, _ = seen.count_shown_to(state, learning.n, besides=learning.ticket)
        writer = sessions.writer_of(state, learning.n)
        session = sessions.root_of(state, writer) if writer else None
        own = sessions.of_ticket(state, learning.ticket) if learning.ticket else [session]
        had_it = {shown.session for shown in sessions.shown_any(state, [learning.n])}
        sayings = self._sayings.get(learning.id, [])
        quotes = rules.quotes_in(state, sayings, None)
        times, last_shown = rows.showings(state, learning)
        return Profile(
            project="Every project" if scope == GLOBAL else self._name_of(scope),
            also_in=self._also_in[learning.n],
            everywhere=row.everywhere,
            author=row.author,
            ts=row.timestamp,
            task=row.task,
            session=session,
            subagent=None if writer == session else writer,
            files=row.files,
            rule=row.rule or rules.is_proposed_as_a_rule(state, learning),
            proposed=row.waiting,
            reach=rules.reach(state, learning),
            times_said=rules.times_in(sayings) if row.rule or quotes else 0,
            quotes=[quote for quote in quotes if quote.text not in _WITHHELD],
            set_aside=self._asides.of(learning),
            pinned=row.pinned and bool(learning.live),
            supersedes=rows.predecessors_of(state, learning.id),
            reason=state.text(learning.seq, "reason"),
            with_ticket=bool(owner and owner.reverted),
            helped=row.helped,
            misled=row.misled,
            disputed=row.disputed,
            echo_of=row.echo_of,
            times=times,
            last_shown=last_shown,
            tickets=tickets,
            sessions=len(had_it.difference(own)),
        )


def selected(state: State, selection: Selection, tickets: set[str]) -> list[Item]:
    """Those of the selected tickets, and of none within its projects and times.

    Pins come first, then the other live ones, each newest first.
    """
    held = ignoring_privacy(state, selection.scopes)
    pins = {each.n for each in held.pins()}
    found = [
        each
        for each in held.every(withdrawn_too=True)
        if (each.ticket in tickets if each.ticket else selection.takes_loose(each.ts))
    ]
    return sorted(found, key=lambda each: (each.n not in pins, not each.live))
