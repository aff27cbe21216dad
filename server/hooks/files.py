"""The learnings about the files that a tool has touched, and about the error that it printed."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING

from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.state import State
from server.callers.workspace import Workspace
from server.checkout.files import path_in

if TYPE_CHECKING:
    from projections.search.queries import Searcher

Weigh = Callable[[Item], float]
MOST = 3


def has_learnings(state: State, place: Workspace) -> bool:
    return any(items.latest(state, "learning", each, 1) for each in place.projects)


def preferences(state: State, weigh: Weigh) -> tuple[Weigh, Callable[[Item], bool]]:
    """How to weigh a hit, and whether to push it. One that is not pushed takes no other's place."""
    allowed = partial(learnings.may_push, state)
    return lambda item: weigh(item) if allowed(item) else 0.0, allowed


def naming(
    state: State,
    searcher: Callable[[], "Searcher"],
    place: Workspace,
    files: tuple[str, ...],
    weigh: Weigh = lambda item: 1.0,
) -> list[Item]:
    """The best for each file in turn."""
    paths = [path for each in files if (path := path_in(place.checkout_path, each))]
    if not (paths and has_learnings(state, place)):
        return []
    weigh, allowed = preferences(state, weigh)
    search = partial(searcher().naming_file, limit=MOST, weigh=weigh, allowed=allowed)
    found = (search(each, place.projects) for each in paths)
    turns = zip_longest(*(each.hits for each in found))
    return list(dict.fromkeys(hit.item for turn in turns for hit in turn if hit))[:MOST]


def quoting(
    state: State,
    searcher: Callable[[], "Searcher"],
    place: Workspace,
    error: str,
    weigh: Weigh = lambda item: 1.0,
) -> list[Item]:
    if not (error and has_learnings(state, place)):
        return []
    weigh, allowed = preferences(state, weigh)
    found = searcher().quoting_error(error, place.projects, weigh=weigh, allowed=allowed)
    return [hit.item for hit in found.hits]
