"""The learnings about the files that a tool has touched, and about the error that it printed."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest

from projections import items
from projections.items import Item
from projections.state import State
from server.callers.workspace import Workspace
from server.checkout.files import path_in
from server.learnings import trust
from server.pipeline.call import Look

MOST = 3


def has_learnings(state: State, place: Workspace) -> bool:
    return any(items.latest(state, "learning", each, 1) for each in place.projects)


def preferences(look: Look) -> tuple[Callable[[Item], float], Callable[[Item], bool]]:
    """How to weigh a hit, and whether to push it. One that is not pushed takes no other's place."""
    allowed = look.visible.pushable
    return lambda item: trust.weight(look, item) if allowed(item) else 0.0, allowed


def naming(look: Look, files: tuple[str, ...]) -> list[Item]:
    """The best for each file in turn."""
    paths = [path for file in files if (path := path_in(look.place.checkout_path, file))]
    if not (paths and has_learnings(look.state, look.place)):
        return []
    weigh, allowed = preferences(look)
    search = partial(look.searcher().naming_file, limit=MOST, weigh=weigh, allowed=allowed)
    turns = zip_longest(*(search(path, look.visible).hits for path in paths))
    return list(dict.fromkeys(hit.item for turn in turns for hit in turn if hit))[:MOST]


def quoting(look: Look, error: str) -> list[Item]:
    if not (error and has_learnings(look.state, look.place)):
        return []
    weigh, allowed = preferences(look)
    found = look.searcher().quoting_error(error, look.visible, weigh=weigh, allowed=allowed)
    return [hit.item for hit in found.hits]
