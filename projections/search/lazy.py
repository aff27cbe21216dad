"""The index of a cache, opened at the first search. Importing this loads no numpy or Whoosh."""

from typing import TYPE_CHECKING

from projections.cache.lifecycle import Cache
from projections.state import State

if TYPE_CHECKING:
    from projections.search.index.reader import Index
    from projections.search.queries import Searcher
    from projections.search.semantic.fusion import Meaning


class LazyIndex:
    """Opens a cache's index when a search first needs it, and closes it with the cache."""

    def __init__(self, cache: Cache, meaning: "Meaning | None" = None) -> None:
        self.cache = cache
        self._meaning = meaning
        self._index: Index | None = None
        cache.on_close = self._drop

    @property
    def tail_size(self) -> int:
        """How many items the index holds only in memory."""
        return self._index.uncommitted if self._index else 0

    @property
    def is_ready(self) -> bool:
        """Whether the index is open, and held every item when it last caught up."""
        return self._index is not None and self._index.is_complete

    def searcher(self, state: State) -> "Searcher":
        """A searcher for use inside one transaction of the state."""
        from projections.search.queries import Searcher

        return Searcher(state, self.cache.folder, self.open, self.is_ready, self._meaning)

    def open(self) -> "Index":
        from projections.search.index.reader import Index

        self._index = self._index or Index(self.cache.folder, self.cache.key)
        return self._index

    def _drop(self) -> None:
        """Close the index. It uses the item numbers of one state, so it must not outlive that."""
        if self._index is not None:
            self._index.close()
        self._index = None
