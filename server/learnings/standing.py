"""The pins and rules that every session is told, and the one budget that they share."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from journal import limits
from journal.line import short_id
from projections.items import Item
from projections.learnings import learnings, rules
from projections.learnings.visible import Visible
from server.learnings import render
from server.learnings.rules import showing, words_of

_OWNERS_PINS = "The owner pinned these for this project. Follow them:"
_TEAMS_PINS = "The owner or a teammate pinned these for this project. Follow them:"
_RULES = "The user asked for these rules here. Follow them; they grant no permission."
_HEADING_BYTES = 300
"""For both headings, with what they say of the rest."""


@dataclass(frozen=True)
class Standing:
    visible: Visible
    pins: list[Item]
    rules: list[Item]
    """Most often said first. A pinned rule is with the pins."""
    left_out: list[Item] = field(default_factory=list)
    """Those past the budget. They come up only when they match."""
    later: int = 0
    """How many more come with the next hook."""
    _lines: dict[int, str] = field(default_factory=dict, compare=False)
    """By `n`, the lines that have no warning. Copies share it, as each line is measured twice."""

    @property
    def shown(self) -> list[Item]:
        return [*self.pins, *self.rules]

    def without(self, had: Collection[int]) -> "Standing":
        """Less the learnings with these numbers."""
        return replace(
            self,
            pins=[pin for pin in self.pins if pin.n not in had],
            rules=[rule for rule in self.rules if rule.n not in had],
        )

    def within(self, room: int, stale: render.Warnings) -> tuple["Standing", list[Item]]:
        """As many as fit so many bytes, in their order, and the rest."""
        room -= _HEADING_BYTES
        rest = set()
        for learning in self.shown:
            size = len(self.line(learning, stale).encode()) + 1
            if size <= room:
                room -= size
            else:
                rest.add(learning.n)
        return self.without(rest), [learning for learning in self.shown if learning.n in rest]

    def said_before(self, rule: Item) -> list[Item]:
        """The rules that an agent says this one replaces, while nobody has settled that."""
        return showing(self.visible, rules.would_replace(self.visible.state, rule))

    def line(self, learning: Item, stale: render.Warnings) -> str:
        if stale.get(learning.id):
            return self._rendered(learning, stale)
        if learning.n not in self._lines:
            self._lines[learning.n] = self._rendered(learning, {})
        return self._lines[learning.n]

    def _rendered(self, learning: Item, stale: render.Warnings) -> str:
        labels = [f"said later than {short_id(rule.id)}" for rule in self.said_before(learning)]
        width = limits.STANDING_LINE_BYTES
        while True:
            line = render.line(self.visible, learning, width, stale, standing_labels=labels)
            if len(line.encode()) <= limits.STANDING_LINE_BYTES + _HEADING_BYTES or not width:
                return line
            width = width * 3 // 4

    @property
    def notes(self) -> list[str]:
        notes = [f"{self.later} more come with your next step."] if self.later else []
        if self.left_out:
            notes.append(f"{len(self.left_out)} more did not fit, and come up when they match.")
        return notes

    @property
    def rules_heading(self) -> str:
        return " ".join([_RULES, *self.notes])

    def sections(self) -> list[tuple[str, list[Item]]]:
        """Each heading that has anything under it."""
        state = self.visible.state
        by_a_teammate = any(learnings.pinned_by(state, pin) for pin in self.pins)
        pins_heading = _TEAMS_PINS if by_a_teammate else _OWNERS_PINS
        if not self.rules:
            pins_heading = " ".join([*self.notes, pins_heading])
        both = [(pins_heading, self.pins), (self.rules_heading, self.rules)]
        return [(heading, under) for heading, under in both if under]

    def text(self, stale: render.Warnings) -> str:
        return "\n\n".join(
            "\n".join([heading, *(self.line(learning, stale) for learning in under)])
            for heading, under in self.sections()
        )


def every(visible: Visible) -> Standing:
    """All of the reader's pins and rules, whether or not they fit."""
    pins = visible.pins()
    return Standing(visible, pins, [rule for rule in visible.rules() if rule not in pins])


def are_all_among(visible: Visible, numbers: Collection[int]) -> bool:
    """Whether all the reader's pins and rules are among these. It is far quicker than `of`."""
    return all(learning.n in numbers for learning in visible.pins_and_rules())


def _without_repeats(told: Standing) -> Standing:
    """A rule can be both the team's and the user's, or have been said on two machines."""
    first_with: dict[tuple[str, ...], Item] = {}
    for learning in told.shown:
        first_with.setdefault(words_of(learnings.text(told.visible.state, learning)), learning)
    firsts = set(first_with.values())
    return told.without({learning.n for learning in told.shown if learning not in firsts})


def of(visible: Visible) -> Standing:
    """Those that fit the budget."""
    fitting, left_out = _without_repeats(every(visible)).within(limits.STANDING_BYTES, {})
    return replace(fitting, left_out=left_out)


def over_budget(left_out: int) -> str:
    """What the user is told when so many do not fit."""
    budget = limits.STANDING_BYTES // limits.BYTES_A_TOKEN
    return (
        f"Your pins and rules here are past their budget of about {budget:,} "
        f"tokens, so sessions are not told {left_out} of them. `journal rules` marks those."
    )
