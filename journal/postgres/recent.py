"""Lines kept in memory, since projections read their text from the log one event at a time."""

from cachetools import LRUCache

_BYTES = 16 * 1024 * 1024


class RecentLines(LRUCache[int, bytes]):
    def __init__(self) -> None:
        super().__init__(_BYTES, lambda line: min(len(line), _BYTES))
        self._rewrites = -1

    def note_rewrites(self, count: int) -> None:
        """The table counts its redactions. After one, any line kept here may hold the secret."""
        if count != self._rewrites:
            self.clear()
            self._rewrites = count
