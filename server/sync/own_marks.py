"""The marks that pass only between one user's machines, and the facts that follow them.

- `private`: it is private, by its own mark or through what it corrects.
- `rule`: it is the user's rule.
- `said`, of a session: the user said the rule there. The words stay behind.
- `replaces`, of a learning: the rule took its place, perhaps after the rule was published.
- `moved`, of a project: it was moved there.
"""

from collections import defaultdict
from functools import cached_property
from typing import Any

from journal.facts import Fact
from journal.facts.learnings import (
    GLOBAL,
    LearningMadePrivate,
    LearningMoved,
    LearningSetAside,
    LearningShared,
)
from journal.facts.rules import LearningQuoted, RuleAccepted, RuleEnded
from projections import items, projects
from projections.items import Item
from projections.learnings import learnings, privacy, rows, rules
from projections.state import State
from projections.systems.sync import Mark
from server.policy.leaving import Privacy

PRIVATE, RULE = Mark("private"), Mark("rule")
KINDS = ("private", "rule", "said", "replaces", "moved")
ONLY_ADDED = ("said", "replaces")
"""Nobody takes these off."""


class OwnMarks:
    """Of every learning in a store, as its owner has them."""

    def __init__(self, state: State, users: tuple[str, ...]) -> None:
        self._state, self._users = state, users

    @cached_property
    def by_id(self) -> dict[str, dict[Mark, int]]:
        """With the seq that set each, where its body has more to say. This scans."""
        state, marks = self._state, defaultdict[str, dict[Mark, int]](dict)
        for learning in self._private():
            marks[learning.id][PRIVATE] = 0
        for rule in rules.ever_accepted(state, self._users):
            marks[rule.id][RULE] = 0
            for session, seq in rules.sessions_said_in(state, rule).items() if rule.live else ():
                marks[rule.id][Mark("said", session)] = seq
            for older in rows.predecessors_of(state, rule.id):
                marks[rule.id][Mark("replaces", older)] = 0
        for moved in items.select(state, "WHERE n IN (SELECT n FROM moves)"):
            marks[moved.id][Mark("moved", moved.scope or "")] = 0
        return marks

    def _private(self) -> list[Item]:
        state = self._state
        marked = privacy.private_to_others(state, ()) - privacy.private_to_others(
            state, self._users
        )
        imported = items.select(state, "WHERE kind = 'learning' AND source IS NOT NULL")
        may_leave = Privacy(state).may_leave
        unmarked = [each for each in imported if each.n not in marked and not may_leave(each)]
        return [*(items.at(state, n) for n in sorted(marked)), *unmarked]


def body_of(state: State, mark: Mark, seq: int) -> dict[str, Any]:
    """What goes with a mark of this store's that only text can say."""
    if mark.kind == "said":
        return {rules.SAID_AT: rules.said_at(state, seq)}
    if mark.kind == "moved" and mark.of != GLOBAL:
        return {"project": projects.name_of(state, mark.of)}
    return {}


def put_on(state: State, id_: str, mark: Mark) -> Fact | None:
    match mark.kind:
        case "private":
            return LearningMadePrivate(id_)
        case "rule":
            return RuleAccepted(id_)
        case "said":
            return LearningQuoted(id_, mark.of)
        case "moved":
            return LearningMoved(id_, mark.of)
    older = learnings.find(state, mark.of)
    is_news = older and mark.of != id_ and mark.of not in rows.predecessors_of(state, id_)
    return LearningSetAside(mark.of, by=id_) if is_news else None


def taken_off(id_: str, mark: Mark) -> Fact | None:
    """A learning stays where it was last moved to."""
    return {PRIVATE: LearningShared(id_), RULE: RuleEnded(id_)}.get(mark)
