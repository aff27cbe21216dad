"""Pins, which are in every briefing and so have a budget."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from journal import limits
from journal.facts.learnings import GLOBAL
from projections import projects
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.rules import accepted_at
from projections.shown import seen
from projections.shown.seen import Viewer
from projections.state import State
from server.call import Call
from server.learnings import render, rules
from server.learnings.rules import Briefed
from server.refusal import Refusal

_OWNERS = "The owner pinned these for this project. Follow them:"
_TEAMS = "The owner or a teammate pinned these for this project. Follow them:"
_REPEAT_AFTER = timedelta(hours=1)


@dataclass(frozen=True)
class Pins:
    """Linking two projects can put their pins over the budget. Then each is shortened."""

    shown: list[Item]
    width: int
    left_out: int
    heading: str

    @property
    def notes(self) -> list[str]:
        more = f"{self.left_out} more pins are past the budget; search_learnings finds them."
        return [more] if self.left_out else []

    def line(self, state: State, pin: Item, stale: render.Warnings) -> str:
        return render.line(state, pin, self.width, stale, under_own_heading=True)

    def text(self, state: State, stale: render.Warnings) -> str:
        lines = [self.line(state, each, stale) for each in self.shown]
        return "\n".join([self.heading, *lines, *self.notes]) if lines else ""


def of(state: State, within: tuple[str, ...]) -> Pins:
    every = learnings.pinned(state, within)
    shown = every[: limits.PINS]
    fits = sum(_size(learnings.text(state, each)) for each in shown) <= limits.PIN_BYTES
    width = limits.PIN_BYTES if fits else limits.PIN_BYTES // len(shown)
    heading = _TEAMS if any(learnings.pinned_by(state, each) for each in shown) else _OWNERS
    return Pins(shown, width, len(every) - len(shown), heading)


def due(call: Call) -> tuple[Pins, Briefed]:
    """For a ticket that opens. One client can last for weeks, and through many conversations."""
    state, scopes = call.state, call.place.projects
    pinned, briefed = of(state, scopes), rules.for_briefing(state, scopes)
    if briefed.shown:  # A hook's briefing may have given this ticket's agent the rules already.
        viewer = Viewer(tickets=[call.ticket or ""], ticket_ways=[seen.HOOK])
        hooked = {each.n for each in seen.by(state, viewer)}
        briefed = replace(briefed, shown=[each for each in briefed.shown if each.n not in hooked])
    known = call.place.project in call.client.projects
    if known and all(_has(call, each) for each in (*pinned.shown, *briefed.shown)):
        return replace(pinned, shown=[], left_out=0), Briefed([], 0)
    return pinned, briefed


def _has(call: Call, learning: Item) -> bool:
    """Whether the client was lately shown it, as the pin or the rule that it is."""
    state, viewer = call.state, Viewer(connection=call.client.connection())
    showings = seen.by(state, viewer, among=[learning.n], newest=1)
    seq = showings[-1].seq if showings else 0
    if seq <= (learnings.marks_of(state, learning).pinned or accepted_at(state, learning) or 0):
        return False
    return call.now - datetime.fromisoformat(state.event(seq).head.ts) < _REPEAT_AFTER


def check_room(
    state: State, project: str, texts: Sequence[str], instead_of: Collection[Item] = ()
) -> None:
    """Refuse new pins that some project's briefing has no room for."""
    within = None if project == GLOBAL else (*projects.linked(state, project), GLOBAL)
    sizes, counts = Counter({GLOBAL: sum(map(_size, texts))}), Counter({GLOBAL: len(texts)})
    for each in learnings.pinned(state, within):
        if each not in instead_of:
            group = GLOBAL if within or each.scope is None else each.scope
            sizes[group] += _size(learnings.text(state, each))
            counts[group] += 1
    size, count = (of.pop(GLOBAL) + max(of.values(), default=0) for of in (sizes, counts))
    if size > limits.PIN_BYTES or count > limits.PINS:
        raise Refusal(
            "pins_full",
            f"A project's pins would come to {count}, with {size:,} bytes. They are in every "
            f"briefing, so the limit is {limits.PINS}, with {limits.PIN_BYTES:,} bytes. Shorten "
            "this one, or unpin another: `journal learnings --pinned` lists them.",
        )


def _size(text: str) -> int:
    return len(learnings.plain(text).encode())
