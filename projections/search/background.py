"""What a server does for its index between calls: opening it early, and having it committed."""

import time
from collections.abc import Iterator
from importlib import import_module

from journal.child import Child
from projections import items
from projections.search.index import layout
from projections.search.index.planning import COMMITTER, is_due
from projections.search.lazy import LazyIndex

_CHECK_SECONDS = 1.0
_MANY_PARTS = 16
"""Short sessions leave many small parts. From this many, a new server has them merged."""
_SLOW_IMPORTS = ("numpy", "projections.search.index.storage", "projections.search.ranking")
_STEP_SECONDS = 0.05
_MOST_STEPS = 40
"""A longer tail is left to the committer, since this server may never search."""


def warm_up(lazy: LazyIndex) -> Iterator[None]:
    """Load the index ahead of the first search, yielding after each short step so calls can run.

    It builds no cache, and ends if there is none.
    """
    if lazy.cache.existing() is None:
        return
    for name in _SLOW_IMPORTS:
        yield
        import_module(name)
    for _ in range(_MOST_STEPS):
        yield
        if (state := lazy.cache.existing()) is None:
            return
        with state.transaction():
            lazy.searcher(state).index().catch_up(state, _STEP_SECONDS)
        if lazy.is_ready:
            break
    yield
    lazy.open().lexicon.prepare()


class Background:
    """Has a server's index committed by a child process, whenever enough is new."""

    def __init__(self, index: LazyIndex) -> None:
        self._index = index
        self._cache = index.cache
        self._child: Child | None = None
        self._next_check = 0.0

    def consider(self) -> None:
        """Start a commit if one is due. Cheap enough to follow every call."""
        cache = self._cache
        if time.monotonic() < self._next_check or not (cache.shared and cache.folder):
            return
        self._next_check = time.monotonic() + _CHECK_SECONDS
        if self._child is not None and self._child.is_running():
            return
        state = cache.state()
        covered = layout.cover(layout.spans_in(layout.folder_for(cache.folder, state)))
        # The tail is longer than the folder suggests when a part turned out to be broken.
        reach = min(layout.covered_up_to(covered), items.count(state) - self._index.tail_size)
        is_first_start = self._child is None
        if is_due(state, reach) or (is_first_start and len(covered) >= _MANY_PARTS):
            self.close()
            self._child = Child(COMMITTER, cache.store)

    def close(self) -> None:
        if self._child is not None:
            self._child.close()
            self._child = None
