"""All that each session in a project is told, for `journal rules`."""

from dataclasses import replace

import msgspec

from journal import limits
from projections import items, projects
from projections.items import Item
from projections.learnings import learnings, privacy, rules
from projections.learnings.rules import Reach
from projections.learnings.visible import Visible
from server.learnings import standing
from server.learnings.rules import words_of

REACHES: tuple[Reach, ...] = ("team", "everywhere", "here")


class Told(msgspec.Struct, frozen=True, kw_only=True):
    learning_id: str
    learning: str
    reach: Reach
    times_said: int
    last_said: str
    """Or when it was written."""
    tokens: int
    private: bool
    pinned_by: str
    left_out: bool
    """It is past the budget."""
    said_later_than: list[str]
    also_in: list[str]
    """The other projects in which the user has the same rule."""


class Overview(msgspec.Struct, frozen=True):
    rules: list[Told]
    tokens: int
    budget: int
    waiting: int
    """How many learnings wait for the user to keep them."""


def of(visible: Visible) -> Overview:
    state, fitting = visible.state, standing.of(visible)
    elsewhere: dict[tuple[str, ...], list[str]] = {}
    for rule in visible.in_projects(None).rules():
        if rule not in visible:
            name = projects.name_of(state, rule.scope or "")
            elsewhere.setdefault(words_of(learnings.text(state, rule)), []).append(name)

    def row(learning: Item) -> Told:
        text, reach = learnings.text(state, learning), rules.reach(state, learning) or "here"
        return Told(
            learning_id=learning.id,
            learning=text,
            reach=reach,
            times_said=rules.times_said(state, learning),
            last_said=rules.last_said(state, learning),
            tokens=limits.tokens(fitting.line(learning, {})),
            private=privacy.is_private(state, learning),
            pinned_by=learnings.pinned_by(state, learning),
            left_out=learning in fitting.left_out,
            said_later_than=[rule.id for rule in fitting.said_before(learning)],
            also_in=sorted(set(elsewhere.get(words_of(text), ()))) if reach == "here" else [],
        )

    every = standing.every(visible)
    # A rule that was said on two machines is listed once.
    first_with: dict[tuple[str | None, tuple[str, ...]], Item] = {}
    for rule in every.rules:
        first_with.setdefault((rule.scope, words_of(learnings.text(state, rule))), rule)
    listed = map(row, [*every.pins, *first_with.values()])
    told = sorted(listed, key=lambda rule: REACHES.index(rule.reach))
    waiting = [items.at(state, n) for n in rules.waiting(state)]
    return Overview(
        told,
        limits.tokens(fitting.text({})),
        limits.STANDING_BYTES // limits.BYTES_A_TOKEN,
        sum(map(replace(visible, by_a_person=True).shows, waiting)),
    )
