"""What an agent needs to know as it starts in a project, for `journal_status` and the hooks."""

from dataclasses import dataclass

from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.rules import is_proposed, is_rule
from projections.state import State
from projections.systems import cycle, plans
from projections.systems.cycle import Ticket
from server.callers.workspace import Workspace
from server.learnings import pins, rules
from server.learnings.pins import Pins
from server.learnings.rules import Briefed

_LEARNINGS = 5


@dataclass(frozen=True)
class Briefing:
    own: Ticket | None
    """The ticket that holds the caller's lane."""
    tickets: list[Ticket]
    """The open ones: the caller's own, then the newest."""
    pins: Pins
    rules: Briefed
    plans: list[Item]
    learnings: list[Item]


def briefing(state: State, place: Workspace, agent: str, considered: int) -> Briefing:
    """Looks at no more than the newest `considered` of each kind."""
    own = cycle.lane_holder(state, place.checkout, agent)
    opened = (t for each in place.linked for t in cycle.open_in_project(state, each, considered))
    others = sorted((t for t in opened if t != own), key=lambda t: t.opened, reverse=True)
    unfinished = (p for each in place.linked for p in plans.unfinished(state, each, considered))
    unseen = learnings.unseen(state, place.projects)
    most = considered + len(unseen)
    latest = (i for each in place.projects for i in items.latest(state, "learning", each, most))
    newest = (each for each in latest if each.n not in unseen)
    pinned = pins.of(state, place.projects)
    distinct: dict[int | None, Item] = {}
    # By time and not by seq, because an import brings old ones last.
    for each in sorted(newest, key=lambda item: item.ts, reverse=True):
        if len(distinct) < _LEARNINGS and each not in pinned.shown and may_fill_it(state, each):
            distinct.setdefault(each.number, each)
    return Briefing(
        own,
        [own, *others] if own else others,
        pinned,
        rules.for_briefing(state, place.projects),
        sorted(set(unfinished), key=lambda plan: plan.n, reverse=True),
        list(distinct.values()),
    )


def may_fill_it(state: State, learning: Item) -> bool:
    """Whether it may stand among a briefing's other learnings. Rules have their own place."""
    is_a_rule = is_rule(state, learning) or is_proposed(state, learning)
    return not is_a_rule and learnings.may_push(state, learning)
