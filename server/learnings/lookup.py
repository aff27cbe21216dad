"""From the id that a caller gives to the learning that it means."""

from collections.abc import Iterable

from journal.line import short_id
from projections import items
from projections.items import Item
from projections.learnings import learnings, rules
from projections.learnings.visible import Visible
from server.pipeline import ids
from server.pipeline.call import Call
from server.refusal import Refusal, excerpt
from server.text.quoting import named

_LISTED = 8


def find(visible: Visible, given: str) -> Item | None:
    """As `find_exactly`, but a proposal stands for the rule that has taken its place."""
    learning = find_exactly(visible, given)
    if learning is None or visible.status(learning) == "live":
        return learning
    return rules.made_of(visible.state, learning) or learning


def find_exactly(visible: Visible, given: str) -> Item | None:
    """The learning with this id or prefix, of any project, unless it is another user's.

    A ticket's id stands for its reflection, else its only learning.
    """
    found = ids.find(visible.state, given, "learning", "ticket")
    if found is None:
        return None
    candidates = [found]
    if found.kind == "ticket":
        written = items.under(visible.state, found.id, ["learning"])
        candidates = [learning for learning in written if learning.id == found.id] or written
    candidates = [
        learning for learning in candidates if learning.n not in visible.private_to_others
    ]
    if len(candidates) > 1:
        listed = ", ".join(named(learning.id) for learning in candidates[:_LISTED])
        message = f"Ticket {named(found.id)} has several learnings: {listed}. Pass the learning_id."
        raise Refusal("ambiguous", message)
    return candidates[0] if candidates else None


def to_replace(call: Call, given: Iterable[str], project: str, ticket: str | None) -> list[Item]:
    """The learnings that an agent names in `supersedes`, writing in that project."""
    visible, older = call.visible, []
    for id_ in given:
        found = find(visible, id_)
        if found is None or not (found.scope == project or found in visible):
            raise Refusal(
                "not_found",
                f"`supersedes` names {excerpt(id_)}, which has no learning in this project. Pass "
                "ids that search_learnings returned for this workspace, or at least their first "
                f"{items.PREFIX_CHARACTERS} characters.",
                ticket=ticket,
            )
        older.append(found)
    return list(dict.fromkeys(older))


def to_supersede(
    call: Call, given: Iterable[str], project: str, ticket: str | None
) -> tuple[tuple[str, ...], list[str]]:
    """The ids that an agent's new learning supersedes, and notes on those that it may not."""
    older = to_replace(call, given, project, ticket)
    why = {learning.id: why_it_stays(call, learning, project) for learning in older}
    return tuple(id_ for id_ in why if not why[id_]), [*dict.fromkeys(filter(None, why.values()))]


def why_it_stays(call: Call, older: Item, project: str) -> str | None:
    """What to tell an agent whose learning in `project` may not supersede it."""
    actor = call.actor
    if (refusal := actor.why_not_replace(older, project)) is None:
        return None
    if actor.visible.is_own_rule(older) and not learnings.marks_of(call.state, older).pinned:
        return (
            f"Learning {short_id(older.id)} is the user's rule, so it stays. If they have "
            "changed it, call remember with rule: true, their words as `quote`, and it in "
            "`supersedes`."
        )
    return str(refusal)
