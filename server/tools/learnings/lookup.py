"""From the id that a caller gives to the learning that it means."""

from collections.abc import Iterable

from journal.facts.learnings import GLOBAL
from projections import items
from projections.items import Item
from projections.state import State
from projections.systems import learnings
from server import ticketing
from server.call import Call
from server.quoting import named
from server.refusal import Refusal, excerpt

_LISTED = 8


def find(state: State, given: str) -> Item | None:
    """By its id or its prefix. A ticket's id stands for its reflection, else its only learning."""
    found = ticketing.item_named(state, given, "learning", "ticket")
    if found is None or found.kind == "learning":
        return found
    written = items.under(state, found.id, ["learning"])
    own = [each for each in written if each.id == found.id] or written
    if len(own) > 1:
        listed = ", ".join(named(each.id) for each in own[:_LISTED])
        message = f"Ticket {named(found.id)} has several learnings: {listed}. Pass the learning_id."
        raise Refusal("ambiguous", message)
    return own[0] if own else None


def is_visible(call: Call, learning: Item) -> bool:
    """A person on the command line names no project, and sees them all."""
    return not call.place.project or learning.scope in call.place.projects


def is_owners(state: State, learning: Item) -> bool:
    """Only a person makes a learning pinned or global, so only a person takes that away."""
    return learning.scope == GLOBAL or bool(learnings.marks_of(state, learning).pinned)


def to_supersede(
    call: Call, given: Iterable[str], project: str, ticket: str | None
) -> tuple[tuple[str, ...], list[str]]:
    """The ids that an agent's new learning supersedes, and notes on those that it may not."""
    older: dict[str, Item] = {}
    for id_ in given:
        found = find(call.state, id_)
        if found is None or not (found.scope == project or is_visible(call, found)):
            raise Refusal(
                "not_found",
                f"`supersedes` names {excerpt(id_)}, which has no learning in this project. Pass "
                "ids that search_learnings returned for this workspace.",
                ticket=ticket,
            )
        older[found.id] = found
    kept = [id_ for id_, each in older.items() if is_owners(call.state, each)]
    notes = [
        f"Learning {id_[:8]} is pinned or global, so it stays. Tell the user what is wrong with "
        f"it: they can run `journal learnings correct {id_[:8]}`."
        for id_ in kept
    ]
    return tuple(id_ for id_ in older if id_ not in kept), notes
