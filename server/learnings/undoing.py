"""Reverting and restoring learnings, alone or with their ticket, and what an agent may not undo."""

from collections.abc import Sequence

from journal.facts import Fact
from journal.facts.learnings import LearningRestored, LearningReverted
from projections import items
from projections.items import Item
from projections.learnings import learnings, succession
from projections.state import State
from server.call import Call
from server.learnings import lookup, pins
from server.refusal import Refusal


def revert(call: Call, learning: Item, *, by_owner: bool) -> list[Fact]:
    state = call.state
    marks = learnings.marks_of(state, learning)
    if not by_owner:
        _refuse_if_owners(state, learning)
        if marks.person and not marks.reverted and succession.superseded(state, learning.id):
            raise _owner_only(learning, "is a person's correction")
        if call.place.project and lookup.left_without(call, learning, call.place.project):
            raise _owner_only(learning, "is inherited, and another project relies on it")
    return [] if marks.reverted else [LearningReverted(learning.id)]


def restore(state: State, learning: Item, *, by_owner: bool) -> list[Fact]:
    """Undoes a revert or a forget."""
    marks = learnings.marks_of(state, learning)
    if not by_owner:
        _refuse_if_owners(state, learning)
    if not (marks.reverted or marks.forgotten):
        return []
    _check_return(state, [learning], by_owner=by_owner)
    return [LearningRestored(learning.id)]


def check_ticket_revert(state: State, ticket: str, *, by_owner: bool) -> None:
    for each in () if by_owner else items.under(state, ticket, ["learning"]):
        if each.live and lookup.is_owners(state, each):
            raise _owner_only(each, "is pinned or a rule, and would go with this ticket")


def check_ticket_restore(state: State, ticket: str, *, by_owner: bool) -> None:
    written = items.under(state, ticket, ["learning"])
    returning = [each for each in written if not learnings.marks_of(state, each).reverted]
    _check_return(state, returning, by_owner=by_owner)


def _check_return(state: State, returning: Sequence[Item], *, by_owner: bool) -> None:
    """Refuse if they would hide a pin against its owner's will, or overfill the briefing."""
    hidden_again = [pin for each in returning if (pin := lookup.pin_below(state, each))]
    if hidden_again and not by_owner:
        raise _owner_only(hidden_again[0], "is pinned, and what superseded it would hide it again")
    if pinned := [each for each in returning if learnings.marks_of(state, each).pinned]:
        texts = [learnings.text(state, each) for each in pinned]
        pins.check_room(state, pinned[0].scope or "", texts, instead_of=hidden_again)


def _refuse_if_owners(state: State, learning: Item) -> None:
    if learnings.marks_of(state, learning).forgotten:
        raise _owner_only(learning, "is forgotten")
    if lookup.is_owners(state, learning):
        raise _owner_only(learning, "is pinned, global or a rule")


def _owner_only(learning: Item, why: str) -> Refusal:
    return Refusal(
        "owner_only",
        f"Learning {learning.id} {why}, so this is the user's to decide. Tell them what is "
        "wrong: they can change it with `journal learnings`, in a terminal of their own.",
    )
