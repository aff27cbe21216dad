"""Who may change which learning.

The pipeline puts every decision's facts to `enforce`, so no feature can leave the check out. One
that would rather go on without a change asks `Actor.why_not` first. docs/reference/learnings.md has
the same table.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from journal.facts import Fact
from journal.facts import learnings as facts
from journal.facts.cycle import LearningRecorded, TicketRestored, TicketReverted
from journal.facts.evidence import LearningConfirmed
from journal.facts.learnings import GLOBAL
from journal.facts.rules import RuleAccepted, RuleEnded
from journal.line import short_id
from projections import items, projects
from projections.items import Item
from projections.learnings import learnings, privacy, rows, rules, set_aside, succession
from projections.learnings.visible import Visible
from projections.state import State
from projections.systems import cycle
from server.callers.workspace import Workspace
from server.refusal import Refusal
from server.text.quoting import named, quoted

Role = Literal["person", "learn", "import", "hook", "agent", "sync"]
"""On whose word a change is made. Sync has its own rules, in `server.sync.merging`."""
Action = Literal["add", "withdraw", "revert", "restore", "make private", "make a rule", "mark"]
"""To withdraw is to supersede or forget. To mark is to pin, unpin, share, confirm or move."""
Target = Literal[
    "another user's",
    "pin",
    "another project's",
    "teammate's rule",
    "rule",
    "global",
    "person's correction",
    "forgotten",
]

WHO_MAY_DO: dict[Action, set[Role]] = {
    "make a rule": {"person", "learn", "hook"},
    "mark": {"person"},
}
WHO_MAY_CHANGE: dict[Target, set[Role]] = {
    "another user's": set(),
    "pin": {"person"},
    "another project's": {"person"},
    "teammate's rule": {"person"},
    "rule": {"person", "learn"},
    "global": {"person", "import"},
    "person's correction": {"person"},  # To revert it would bring back what they rejected.
    "forgotten": {"person"},
}
"""Anyone may do the other actions, to any other learning."""
COMMANDS_OPEN_TO_AGENTS = {
    "learnings add",
    "learnings correct",
    "learnings forget",
    "revert",
    "restore",
}
"""The commands that change learnings and may run in an agent's shell, where their role is agent."""

_WHAT_IT_IS: dict[Target, str] = {
    "pin": "is pinned",
    "global": "is global",
    "teammate's rule": "is a teammate's rule",
    "rule": "is the user's rule",
    "person's correction": "is a person's correction",
    "forgotten": "is forgotten",
}
_MARKS = (
    facts.LearningPinned,
    facts.LearningUnpinned,
    facts.LearningShared,
    facts.LearningMoved,
    LearningConfirmed,
    RuleEnded,
)


class Change(NamedTuple):
    action: Action
    learning: Item | None
    """None for one that the same call writes."""
    made_in: str = ""
    """The project that it is made for, if that is not the caller's."""
    only_there: bool = False
    """Other projects go on seeing the learning as it was."""


@dataclass(frozen=True)
class Actor:
    role: Role
    visible: Visible
    place: Workspace
    """Its project is empty for a command that names a learning by its id alone."""

    @property
    def state(self) -> State:
        return self.visible.state

    @property
    def is_on_a_shared_log(self) -> bool:
        return bool(self.visible.users and self.visible.users[0])

    def why_not(self, change: Change) -> Refusal | None:
        if self.role not in WHO_MAY_DO.get(change.action, {self.role}):
            return _for_the_user("make or change a pin or a rule")
        for target in self._kinds(change):
            if self.role not in WHO_MAY_CHANGE[target]:
                return self._refusal(target, change.learning)
        return None

    def why_not_replace(self, older: Item, project: str) -> Refusal | None:
        """What keeps this actor from writing, in that project, a learning in place of `older`."""
        only_there = self.is_inherited(older, project) or self._is_an_exception(older, project)
        change = Change("withdraw", older, project, only_there)
        changes = [change, *_uncovered_by_a_revert(self.state, change)]
        return next(filter(None, map(self.why_not, changes)), None)

    def is_inherited(self, learning: Item, project: str = "") -> bool:
        """Whether it belongs to a former project that has a life of its own.

        A change that is made for the heir must then leave it as it is there.
        """
        state, project, former = self.state, project or self.place.project, learning.scope or ""
        if former == project or former not in self.place.linked:
            return False
        if project in projects.linked(state, former):
            return False  # The two are linked, so both see the change.
        if projects.known_by(state, former) in ("name", "remote"):
            return True  # Anyone can clone it again.
        return any(
            former in (sees := projects.linked(state, other)) and project not in sees
            for other in projects.in_other_clones(state, self.place.clones)
        )

    def leaves_it_to_others(self, older: Item, project: str, privately: bool) -> bool:
        """Whether someone sees `older` who would not see its correction in that project."""
        # On a store in files, a token relies on what it wrote.
        has_other_users = self.is_on_a_shared_log or not self.visible.is_own(older)
        is_the_teams = has_other_users and not privacy.is_private(self.state, older)
        is_for_others = self.is_inherited(older, project) or self._is_an_exception(older, project)
        return (privately and is_the_teams) or is_for_others

    def _is_an_exception(self, older: Item, project: str) -> bool:
        """Whether one project's rule would replace the user's rule for every project."""
        is_pinned = learnings.marks_of(self.state, older).pinned
        is_for_all = older.scope == GLOBAL and not is_pinned and self.visible.is_own_rule(older)
        return is_for_all and project != GLOBAL

    def _kinds(self, change: Change) -> Iterator[Target]:
        """Each thing about the learning that protects it from this change."""
        state, learning = self.state, change.learning
        if learning is None:
            if change.made_in == GLOBAL:
                yield "global"
            return
        takes_it = change.action == "make private" and not self.visible.is_own(learning)
        if takes_it or learning.n in self.visible.private_to_others:
            yield "another user's"
        marks = learnings.marks_of(state, learning)
        if change.action == "make private":
            return
        if marks.pinned:
            yield "pin"
        if rules.is_rule(state, learning):
            yield "rule" if self.visible.is_own_rule(learning) else "teammate's rule"
        if change.only_there and self._is_an_exception(learning, self.place.project):
            return
        if learning.scope == GLOBAL:
            yield "global"
        if self._reaches_another_project(change, learning):
            yield "another project's"
        is_correction = (
            marks.person and not marks.reverted and rows.predecessors_of(state, learning.id)
        )
        if change.action == "revert" and is_correction:
            yield "person's correction"
        if change.action in ("revert", "restore") and self.visible.status(learning) == "forgotten":
            yield "forgotten"

    def _reaches_another_project(self, change: Change, learning: Item) -> bool:
        project = change.made_in or self.place.project
        if not project or learning.scope == project:
            return False
        if learning.scope not in self.place.linked:
            return True
        return not change.only_there and self.is_inherited(learning, project)

    def _refusal(self, target: Target, learning: Item | None) -> Refusal:
        if learning is None:
            return _for_the_user("add a global learning")
        subject = f"Learning {named(learning.id)}"
        if target == "another user's":
            return Refusal("not_yours", f"{subject} is another user's. Nothing changed.")
        if target == "another project's":
            is_a_parent = learning.scope in self.place.parents
            home = quoted(learnings.workspace(self.state, learning), 200)
            return Refusal(
                "owner_only",
                f"{subject} stays, as it belongs to "
                f"{'the parent repository' if is_a_parent else 'another project'}, which would not "
                f"see this change. Make it there, with that as workspace_path: {home}.",
            )
        return Refusal(
            "owner_only",
            f"{subject} {_WHAT_IT_IS[target]}, so it stays as it is. Tell the user what is wrong: "
            f"they can change it in a terminal of their own, as with `journal learnings correct "
            f"{short_id(learning.id)}`.",
        )


def _for_the_user(action: str) -> Refusal:
    return Refusal(
        "owner_only",
        f"Only the user may {action}. Nothing changed. Ask them to do it with `journal "
        "learnings`, in a terminal of their own.",
    )


def enforce(actor: Actor, decided: Iterable[Fact], ticket: str | None) -> None:
    """Raise a `Refusal` unless the actor may make every change that these facts would make."""
    if actor.role == "sync":
        return
    for fact in decided:
        for change in _changes(actor.state, fact, ticket):
            if refusal := actor.why_not(change):
                raise refusal


def changes_stored_learnings(state: State, decided: Iterable[Fact], ticket: str | None) -> bool:
    """Whether `enforce` could have anything against these facts."""
    changes = (change for fact in decided for change in _changes(state, fact, ticket))
    return any(
        change.learning or change.made_in == GLOBAL or change.action in WHO_MAY_DO
        for change in changes
    )


def _changes(state: State, fact: Fact, ticket: str | None) -> Iterator[Change]:
    """What a fact would do to learnings, directly or not."""
    match fact:
        case facts.LearningRemembered():
            yield Change("add", None, fact.project)
            yield from _replacing(state, fact.supersedes, "")
        case LearningRecorded() if fact.supersedes:
            owner = cycle.ticket(state, ticket)
            yield from _replacing(state, fact.supersedes, owner.project if owner else "")
        case RuleAccepted():
            yield Change("make a rule", learnings.find(state, fact.id))
            yield from _replacing(state, fact.replaces, "")
        case facts.LearningSetAside():
            action: Action = "withdraw" if fact.by or fact.forgotten else "revert"
            yield Change(action, learnings.find(state, fact.id), only_there=True)
        case facts.LearningTakenBack():
            yield Change("restore", learnings.find(state, fact.id), only_there=True)
        case facts.LearningForgotten():
            yield Change("withdraw", learnings.find(state, fact.id))
        case facts.LearningReverted():
            yield Change("revert", learnings.find(state, fact.id))
        case facts.LearningRestored():
            yield Change("restore", learnings.find(state, fact.id))
            yield from _hidden_again(state, fact.id)
        case facts.LearningMadePrivate():
            yield Change("make private", learnings.find(state, fact.id))
        case TicketReverted():
            written = items.under(state, ticket or "", ["learning"])
            yield from (Change("withdraw", learning) for learning in written if learning.live)
        case TicketRestored():
            for learning in items.under(state, ticket or "", ["learning"]):
                marks = learnings.marks_of(state, learning)
                if not marks.reverted:
                    yield from _hidden_again(state, learning.id)
                stays_hidden = marks.reverted or marks.forgotten
                if not (learning.live or stays_hidden or succession.successor(state, learning.id)):
                    yield Change("restore", learning)
        case _ if isinstance(fact, _MARKS):
            yield Change("mark", learnings.find(state, fact.id))


def _replacing(state: State, older: Iterable[str], project: str) -> Iterator[Change]:
    for id_ in older:
        change = Change("withdraw", learnings.find(state, id_), project)
        yield change
        yield from _uncovered_by_a_revert(state, change)


def _uncovered_by_a_revert(state: State, change: Change) -> Iterator[Change]:
    """To supersede a reverted correction also hides what its revert had brought back."""
    if change.learning and succession.reverted_at(state, change.learning.id):
        yield from _hidden_again(state, change.learning.id)


def _hidden_again(state: State, correction: str) -> Iterator[Change]:
    """The learnings that show only while this correction is reverted."""
    if not succession.reverted_at(state, correction):
        return
    for id_ in set_aside.all_replaced(state, correction):
        if older := items.find_live(state, "learning", id_):
            yield Change("withdraw", older, older.scope or "")
