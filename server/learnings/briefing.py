"""What an agent needs to know as it starts in a project, for `journal_status` and the hooks."""

from dataclasses import dataclass

from projections import projects
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.visible import Visible
from projections.state import State
from projections.systems import cycle, plans
from projections.systems.cycle import Ticket
from server.callers.workspace import Workspace
from server.learnings.instructed import Instructed

_LEARNINGS = 5


@dataclass(frozen=True)
class OpenWork:
    own: Ticket | None
    """The ticket that holds the caller's lane."""
    tickets: list[Ticket]
    """The open ones: the caller's own, then the newest."""
    plans: list[Item]
    """The unfinished ones, newest first."""


def open_work(state: State, place: Workspace, agent: str, considered: int) -> OpenWork:
    """Looks at no more than the newest `considered` of each kind."""
    own = cycle.lane_holder(state, place.checkout, agent)
    tickets, unfinished = list[Ticket](), set[Item]()
    splits = projects.parted_at(state, place.linked)
    for project in place.linked:
        # Of a former project's work, an heir sees only what was under way when they parted.
        _, until = splits.get(project, projects.NEVER)
        tickets += cycle.open_in_project(state, project, considered, until)
        unfinished.update(plans.unfinished(state, project, considered, until))
    tickets.sort(key=lambda ticket: (ticket == own, ticket.opened), reverse=True)
    if own and own not in tickets:
        tickets.insert(0, own)
    return OpenWork(own, tickets, sorted(unfinished, key=lambda plan: plan.n, reverse=True))


def latest_notes(visible: Visible, root: str, considered: int) -> list[Item]:
    """The newest few that may fill a briefing, one for each text."""
    instructed = Instructed(visible, root)
    by_text: dict[int | None, Item] = {}
    for learning in visible.latest(considered):
        if len(by_text) < _LEARNINGS and may_fill_it(visible, instructed, learning):
            by_text.setdefault(learning.number, learning)
    return list(by_text.values())


def may_fill_it(visible: Visible, instructed: Instructed, learning: Item) -> bool:
    """Whether it may stand among a briefing's notes. Pins and rules have their own place."""
    is_pinned = learnings.marks_of(visible.state, learning).pinned
    is_standing = is_pinned or visible.is_own_rule(learning)
    return not is_standing and visible.shows(learning) and instructed.is_ordinary(learning)
