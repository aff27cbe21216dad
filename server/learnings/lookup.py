"""From the id that a caller gives to the learning that it means."""

from collections.abc import Iterable

from journal.facts.learnings import GLOBAL
from projections import items, projects
from projections.items import Item
from projections.learnings import learnings, rules, succession
from projections.state import State
from server import ids
from server.call import Call
from server.quoting import named, quoted
from server.refusal import Refusal, excerpt

_LISTED = 8


def find(state: State, given: str) -> Item | None:
    """By its id or its prefix. A ticket's id stands for its reflection, else its only learning."""
    found = ids.find(state, given, "learning", "ticket")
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
    scopes = call.place.projects
    return not call.place.project or (
        learning.scope in scopes and learning.n not in learnings.unseen(call.state, scopes)
    )


def is_owners(state: State, learning: Item) -> bool:
    """Only the user makes a learning pinned, global or a rule, so only they take that away."""
    pinned = learnings.marks_of(state, learning).pinned
    return learning.scope == GLOBAL or bool(pinned) or rules.is_rule(state, learning)


def is_replaceable_rule(state: State, learning: Item) -> bool:
    """Whether the reader can replace it by stating another."""
    pinned = learnings.marks_of(state, learning).pinned
    return rules.is_readers(state, learning) and not pinned and learning.scope != GLOBAL


def pin_below(state: State, learning: Item) -> Item | None:
    """A pin that shows only because this one, which superseded it, is reverted."""
    if not succession.reverted_at(state, learning.id):
        return None
    below = set(succession.all_below(state, learning.id))
    return next((each for each in learnings.pinned(state, None) if each.id in below), None)


def to_supersede(
    call: Call, given: Iterable[str], project: str, ticket: str | None
) -> tuple[tuple[str, ...], list[str]]:
    """The ids that an agent's new learning supersedes, and notes on those that it may not."""
    older: dict[str, str | None] = {}
    for id_ in given:
        found = find(call.state, id_)
        if found is None or not (found.scope == project or is_visible(call, found)):
            raise Refusal(
                "not_found",
                f"`supersedes` names {excerpt(id_)}, which has no learning in this project. Pass "
                "ids that search_learnings returned for this workspace, or at least their first "
                f"{items.PREFIX_CHARACTERS} characters.",
                ticket=ticket,
            )
        older[found.id] = why_it_stays(call, found, project)
    notes = list(dict.fromkeys(filter(None, older.values())))
    return tuple(id_ for id_, why in older.items() if not why), notes


def why_it_stays(call: Call, older: Item, project: str) -> str | None:
    """What keeps an agent's learning in `project` from superseding it."""
    state = call.state
    if is_replaceable_rule(state, older):
        return (
            f"Learning {older.id[:8]} is the user's rule, so it stays. If they have changed it, "
            "call remember with rule: true, their words as `quote`, and it in `supersedes`."
        )
    if owners := older if is_owners(state, older) else pin_below(state, older):
        short = owners.id[:8]
        return (
            f"Learning {short} is pinned or global, so it stays. Tell the user what is wrong with "
            f"it: they can run `journal learnings correct {short}` in a terminal of their own."
        )
    if older.scope != project and older.scope not in call.place.linked:
        return (
            f"Learning {older.id[:8]} stays, as it belongs to the parent repository, which would "
            "not see this correction. Call remember with that as workspace_path: "
            f"{quoted(learnings.workspace(state, older), 200)}."
        )
    if other := left_without(call, older, project):
        return (
            f"Learning {older.id[:8]} stays, as it is inherited and {quoted(other, 200)} still "
            "relies on it, but would not see this correction. The user can correct it for both: "
            f"`journal learnings correct {older.id[:8]}`."
        )
    return None


def left_without(call: Call, older: Item, project: str) -> str | None:
    """Another clone's project that sees `older`, and not what is written in `project`."""
    if older.scope != project:
        for other in sorted(projects.in_other_clones(call.state, call.place.clones)):
            sees = projects.linked(call.state, other)
            if older.scope in sees and project not in sees:
                return projects.name_of(call.state, other)
    return None
