"""Deciding, after a call, whether a child process should commit the index."""

import time

from projections import items
from projections.search.index import layout
from projections.search.index.child import Child
from projections.search.index.planning import is_due
from projections.search.lazy import LazyIndex

_LOOK_SECONDS = 1.0
_MANY_PARTS = 16
"""As many short sessions leave them. A new server has them merged."""


class Background:
    def __init__(self, index: LazyIndex) -> None:
        self._index = index
        self._cache = index.cache
        self._child: Child | None = None
        self._next_look = 0.0

    def consider(self) -> None:
        """Start a commit if enough waits for one. Cheap enough to follow every call."""
        cache = self._cache
        if time.monotonic() < self._next_look or not (cache.shared and cache.folder):
            return
        self._next_look = time.monotonic() + _LOOK_SECONDS
        if self._child is not None and self._child.is_running():
            return
        state = cache.state()
        covered = layout.cover(layout.spans_in(layout.folder_for(cache.folder, state)))
        # The tail is longer than the folder suggests when a part turned out to be broken.
        reach = min(layout.reach(covered), items.count(state) - self._index.tail_size)
        if is_due(state, reach) or (self._child is None and len(covered) >= _MANY_PARTS):
            self.close()
            self._child = Child(cache.store)

    def close(self) -> None:
        if self._child is not None:
            self._child.close()
            self._child = None
