"""Learnings that are live, and yet withdrawn for one project or one user, as the audit tells that.

A run is told what has become of a learning for its own project and user.
"""

from functools import cache

import msgspec
from msgspec.structs import replace

from journal.facts.learnings import GLOBAL
from projections import items, projects
from projections.audit import runs
from projections.audit.mention import Mention
from projections.items import Item
from projections.learnings import privacy, set_aside
from projections.learnings.set_aside import SetAside
from projections.learnings.visible import Visible
from projections.state import State
from projections.systems.work import Run


class Aside(msgspec.Struct, frozen=True, gc=False):
    """The fields are those of a `Mention`."""

    status: str = msgspec.field(name="standing")
    since: int
    superseded_by: str | None
    only_for: str


class Asides:
    def __init__(self, state: State) -> None:
        self._state = state
        self._every = set_aside.every(state)
        self._in_force_for = cache(self._work_out)
        self._reader_of = cache(self._reader)

    def of(self, learning: Item) -> list[Aside]:
        """For whom a live learning is withdrawn."""
        own = [row for row in self._every if row.n == learning.n and learning.live]
        return [self._told(row) for row in own if self._is_in_force(row)]

    def for_run(self, run: Run, learning_id: str) -> Aside | None:
        """How a live learning is withdrawn for the run's project or user, if it is."""
        if not self._every:
            return None
        row = self._in_force_for(*self._reader_of(run)).get(learning_id)
        return self._told(row) if row else None

    def as_it_stands_for(self, run: Run, item: Mention) -> Mention:
        if (
            item.kind == "learning"
            and item.status == "live"
            and (aside := self.for_run(run, item.id))
        ):
            return replace(item, **msgspec.structs.asdict(aside))
        return item

    def _reader(self, run: Run) -> tuple[str, str]:
        """Its project and its user."""
        first = self._state.event(runs.first_seq(self._state, run))
        return runs.project_of(self._state, run) or "", privacy.user_of(first)

    def _work_out(self, project: str, user: str) -> dict[str, SetAside]:
        """By the learning's id, what is set aside for this user in this project."""
        visible = Visible(self._state, (*projects.linked(self._state, project), GLOBAL), (user,))
        return {items.at(self._state, n).id: row for n, row in visible.set_aside.items()}

    def _is_in_force(self, row: SetAside) -> bool:
        """Whether it holds for whoever made it. A correction may have been reverted since."""
        user = privacy.user_of(self._state.event(row.seq))
        return row.id in self._in_force_for(self._project(row), user)

    def _project(self, row: SetAside) -> str:
        return row.project or items.need(self._state, "learning", row.correction).scope or ""

    def _told(self, row: SetAside) -> Aside:
        state, project, whom = self._state, self._project(row), []
        correction = items.find(state, "learning", row.correction)
        if correction and privacy.is_private(state, correction):
            whom.append(privacy.user_of(state.event(correction.seq)) or "the owner")
        if not whom or project != items.at(state, row.n).scope:
            whom.append(f"project {projects.name_of(state, project)}")
        return Aside(row.status, row.seq, row.correction or None, " in ".join(whom))
