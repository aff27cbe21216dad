"""The facts that withdraw a learning or bring it back. An heir does so for itself alone."""

from journal.facts import Fact
from journal.facts.learnings import (
    LearningForgotten,
    LearningRestored,
    LearningReverted,
    LearningSetAside,
    LearningTakenBack,
)
from projections.items import Item
from projections.learnings import learnings
from server.policy.changing import Actor


def forget(actor: Actor, learning: Item, *, for_both: bool = False) -> list[Fact]:
    if learnings.marks_of(actor.state, learning).forgotten:
        return []
    if for_both or not actor.is_inherited(learning):
        return [LearningForgotten(learning.id)]
    if actor.visible.status(learning) == "forgotten":
        return []
    return [LearningSetAside(learning.id, project=actor.place.project, forgotten=True)]


def revert(actor: Actor, learning: Item, *, for_both: bool = False) -> list[Fact]:
    if learnings.marks_of(actor.state, learning).reverted:
        return []
    if for_both or not actor.is_inherited(learning):
        return [LearningReverted(learning.id)]
    if not actor.visible.shows(learning):
        return []
    return [LearningSetAside(learning.id, project=actor.place.project)]


def restore(actor: Actor, learning: Item) -> list[Fact]:
    """Undoes a revert or a forget: the caller's project's own, if it has made one."""
    aside = actor.visible.set_aside.get(learning.n)
    if aside and aside.project:
        return [LearningTakenBack(aside.id, aside.project)]
    marks = learnings.marks_of(actor.state, learning)
    return [LearningRestored(learning.id)] if marks.reverted or marks.forgotten else []
