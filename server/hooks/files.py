"""The learnings about the files that a tool has touched, and about the error that it printed."""

from collections.abc import Callable
from functools import cache, partial
from itertools import zip_longest

from projections import items
from projections.items import Item
from projections.state import State
from server.callers.workspace import Workspace
from server.checkout.files import path_in
from server.learnings import trust
from server.learnings.instructed import Instructed
from server.pipeline.call import Look

MOST = 3


def has_learnings(state: State, place: Workspace) -> bool:
    return any(items.latest(state, "learning", project, 1) for project in place.projects)


def preferences(look: Look) -> tuple[Callable[[Item], float], Callable[[Item], bool]]:
    """Two functions for a search: how much a hit weighs, and whether it may be pushed."""
    instructed = Instructed(look.visible, look.place.root, look.input.workspace_path)
    allowed = cache(partial(instructed.may_push_to, look.input.client_name))

    def weigh(learning: Item) -> float:
        # One that is not pushed must take no other's place.
        return trust.weight(look, learning) if allowed(learning) else 0.0

    return weigh, allowed


def naming(look: Look, files: tuple[str, ...]) -> list[Item]:
    """The few learnings that name these files: each file's best first, then its second best."""
    paths = [path for file in files if (path := path_in(look.place.checkout_path, file))]
    if not (paths and has_learnings(look.state, look.place)):
        return []
    weigh, allowed = preferences(look)
    search = partial(look.searcher().naming_file, limit=MOST, weigh=weigh, allowed=allowed)
    turns = zip_longest(*(search(path, look.visible).hits for path in paths))
    return list(dict.fromkeys(hit.item for turn in turns for hit in turn if hit))[:MOST]


def quoting(look: Look, error: str) -> list[Item]:
    """The learnings that quote this error."""
    if not (error and has_learnings(look.state, look.place)):
        return []
    weigh, allowed = preferences(look)
    found = look.searcher().quoting_error(error, look.visible, weigh=weigh, allowed=allowed)
    return [hit.item for hit in found.hits]
