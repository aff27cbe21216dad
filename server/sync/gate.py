"""Which of a project's learnings go into its feed: those that may leave, and are its own."""

from functools import cached_property
from typing import Literal

from journal.facts.projects import ProjectSeen
from projections import projects
from projections.items import Item
from projections.learnings import learnings, moves, rules, set_aside, succession
from projections.learnings.visible import Visible, ignoring_privacy
from projections.state import State, text_in
from projections.systems import cycle, sync
from server.callers.identity import Identity
from server.callers.workspace import Workspace, digest
from server.policy.leaving import Privacy
from server.sync.own_marks import OwnMarks
from server.sync.shares import Share

Why = Literal["inherited", "private", "withdrawn"]


class Gate:
    """For one share. `place` has what `sync add` is about to record of its project."""

    def __init__(self, state: State, share: Share, place: Workspace | None = None) -> None:
        self._state, self.share = state, share
        self._unrecorded = [e for e in place.facts if isinstance(e, ProjectSeen)] if place else []
        self._formers = place.formers if place else ()
        every = (sync.scopes(state, each) for each in (share.project, *self._formers))
        self.scopes = list(dict.fromkeys(scope for each in every for scope in each))
        self._included = set(share.included)
        self.published: set[str] = set()
        """The learnings that this store's feed has."""
        self._privacy = Privacy(state, share.root)
        self._held = ignoring_privacy(state, self.scopes)

    @cached_property
    def own_marks(self) -> dict[str, dict[sync.Mark, int]]:
        """By id, the marks that only the owner's own machines get."""
        return {}

    def candidates(self) -> list[Item]:
        """The learnings that this store may publish, oldest first."""
        return sync.own(self._state, self.scopes)

    def with_marks(self) -> list[str]:
        """The ids of the learnings that may have marks to publish."""
        return list(dict.fromkeys([*sync.with_marks(self._state, self.scopes), *self.own_marks]))

    def has_a_say_in(self, learning: Item) -> bool:
        """Whether this feed carries the store's marks on another writer's learning."""
        was_ours = self.share.project in moves.former_projects(self._state, learning)
        return (was_ours or self.is_of_this_project(learning)) and self.is_shared(learning.id)

    def why_it_stays(self, learning: Item) -> Why | None:
        """None if it may be published."""
        if not self._privacy.may_leave(learning):
            return "private"
        if not self.is_of_this_project(learning):
            return "inherited"
        return None if learning.live and not self._is_set_aside(learning) else "withdrawn"

    def _is_set_aside(self, learning: Item) -> bool:
        """For the whole project. One user's private correction takes nothing from the others."""
        aside = self._held.set_aside.get(learning.n)
        if aside is None:
            return False
        if aside.project or learning.scope != self.share.project:
            return True
        correction = self._held.find(aside.correction)
        return correction is not None and self._privacy.may_leave(correction)

    def is_of_this_project(self, learning: Item) -> bool:
        if learning.scope == self.share.project or learning.id in self._included:
            return True
        if learning.scope in self._before_a_remote and self._is_of_this_checkout(learning):
            return True
        # A command's correction is filed with what it corrects, wherever it was run.
        written_in = projects.name_in(self._state.event(learning.seq).body)
        return learning.ticket is None and digest(written_in) == self.share.project

    def inherited(self) -> list[Item]:
        """What the project sees of its former ones, and shares only if the owner says so."""
        formers = [each for each in self.scopes if each != self.share.project]
        seen = self._held.every() if formers else []
        return [each for each in seen if self.why_it_stays(each) == "inherited"]

    def hidden_only_here(self) -> list[str]:
        """The shared learnings that a forgotten correction hides. That correction never leaves.

        A correction that was too private for this feed took nothing from its readers.
        """
        state = self._state
        older = [
            id_
            for each in learnings.forgotten_corrections(state, self.scopes)
            if not self.is_shared(each.id) and self.why_it_stays(each) != "private"
            for id_ in succession.all_below(state, each.id)
        ]
        return [
            id_
            for id_, each in sync.named(state, older).items()
            if self.is_shared(id_) and learnings.status(state, each) == "superseded"
        ]

    def is_shared(self, id_: str) -> bool:
        """Whether this feed or a teammate's has the learning."""
        return id_ in self.published or sync.is_in_a_teams_feed(self._state, id_)

    @cached_property
    def _before_a_remote(self) -> set[str]:
        """The former projects that had neither a remote nor a name, up to the first that had."""
        found: set[str] = set()
        waiting = [*self._formers, *projects.formers(self._state, self.share.project)]
        while waiting:
            each = waiting.pop()
            if each not in found and projects.known_by(self._state, each) in ("path", "commit"):
                found.add(each)
                waiting += projects.formers(self._state, each)
        return found

    @cached_property
    def _sightings(self) -> list[tuple[int, ProjectSeen]]:
        now = self._state.tip().seq + 1
        return [*projects.sightings(self._state), *((now, each) for each in self._unrecorded)]

    @cached_property
    def _own_clones(self) -> set[str]:
        return {e.clone for _, e in self._sightings if e.project == self.share.project} - {""}

    def _is_of_this_checkout(self, learning: Item) -> bool:
        """Whether the folder where it was written is a clone that has become this project."""
        ticket = cycle.ticket(self._state, learning.ticket)
        body = self._state.event(ticket.opened if ticket else learning.seq).body
        folders = [text_in(body, "project"), text_in(body, "checkout")]
        paths = {digest(each, user) for each in folders for user in ("", text_in(body, "user"))}
        there = [(seq, each) for seq, each in self._sightings if each.path in paths]
        then = [e for seq, e in there if seq <= learning.seq and e.project == learning.scope]
        # A plain folder, or one that the log first saw later, became the next clone at its path.
        candidates = [*then[-1:], *(e for seq, e in there if seq > learning.seq)]
        return next((each.clone for each in candidates if each.clone), "") in self._own_clones


class GateToOwnMachines(Gate):
    """For `sync add --mine`: all that is the owner's, in every project, private or not."""

    @cached_property
    def _users(self) -> tuple[str, ...]:
        return Identity().names(self._state)

    @cached_property
    def own_marks(self) -> dict[str, dict[sync.Mark, int]]:
        return OwnMarks(self._state, self._users).by_id

    def candidates(self) -> list[Item]:
        """A teammate's learning goes too if the owner has made it their rule."""
        state = self._state
        adopted = [
            rule
            for rule in rules.ever_accepted(state, self._users)
            if text_in(state.event(rule.seq).body, "writer")
        ]
        return sorted({*super().candidates(), *adopted}, key=lambda learning: learning.n)

    @cached_property
    def _visible(self) -> Visible:
        return Visible(self._state, None, self._users)

    def why_it_stays(self, learning: Item) -> Why | None:
        """What waits for its owner, or is private to an HTTP token, is not yet or not theirs."""
        is_theirs = learning.n not in self._visible.never_listed
        still_counts = learning.live or self._still_hides_one(learning)
        return None if is_theirs and still_counts else "withdrawn"

    def _still_hides_one(self, learning: Item) -> bool:
        """Whether it is a forgotten correction, which travels as such.

        To forget what it hides instead would take that from teammates too.
        """
        is_forgotten = learnings.status(self._state, learning) == "forgotten"
        return is_forgotten and bool(set_aside.all_replaced(self._state, learning.id))

    def hidden_only_here(self) -> list[str]:
        return []

    def is_of_this_project(self, learning: Item) -> bool:
        return True

    def is_shared(self, id_: str) -> bool:
        """Whether this feed or any other writer's has it, the owner's own machines included."""
        return id_ in self.published or bool(sync.said(self._state, [id_])[id_].holders - {""})

    def inherited(self) -> list[Item]:
        return []


def gate_of(state: State, share: Share, place: Workspace | None = None) -> Gate:
    return (GateToOwnMachines if share.is_mine else Gate)(state, share, place)
