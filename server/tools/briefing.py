"""What an agent needs to find its bearings in a project, for `journal_status` and the hooks."""

from dataclasses import dataclass

from projections import items
from projections.items import Item
from projections.state import State
from projections.systems import cycle, plans
from projections.systems.cycle import Ticket
from server.callers.workspace import Workspace

_LEARNINGS = 5


@dataclass(frozen=True)
class Briefing:
    own: Ticket | None
    """The ticket that holds the caller's lane."""
    tickets: list[Ticket]
    """The open ones: the caller's own, then the newest."""
    plans: list[Item]
    learnings: list[Item]


def briefing(state: State, place: Workspace, agent: str, considered: int) -> Briefing:
    """Looks at no more than the newest `considered` of each kind."""
    own = cycle.lane_holder(state, place.checkout, agent)
    opened = (t for each in place.linked for t in cycle.open_in_project(state, each, considered))
    others = sorted((t for t in opened if t != own), key=lambda t: t.opened, reverse=True)
    unfinished = (p for each in place.linked for p in plans.unfinished(state, each, considered))
    newest = (
        i for each in place.projects for i in items.latest(state, "learning", each, considered)
    )
    distinct: dict[int | None, Item] = {}
    # By time and not by seq, because an import brings old ones last.
    for each in sorted(newest, key=lambda item: item.ts, reverse=True):
        distinct.setdefault(each.number, each)
    return Briefing(
        own,
        [own, *others] if own else others,
        sorted(set(unfinished), key=lambda plan: plan.n, reverse=True),
        list(distinct.values())[:_LEARNINGS],
    )
