"""The file of embeddings: one record of fixed size for each item, in the items' order."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from journal import disk
from projections import items, replay
from projections.search.semantic.model import Model
from projections.state import State
from projections.systems import incidents

_ROWS_AT_ONCE = 2048


def path_for(cache_folder: Path, state: State, model: Model) -> Path:
    return cache_folder / f"vectors-{replay.VERSION}-{model.fingerprint}-{incidents.epoch(state)}"


def _anchor(state: State, n: int) -> int:
    """The start of the hash of the item's event, which stands for the whole log up to it."""
    return int(state.event(items.at(state, n).seq).hash[:16], 16)


class Vectors:
    """The file, and how many of its records are valid. For one thread."""

    def __init__(self, path: Path, width: int) -> None:
        self.path = path
        self.count = 0
        self._anchor = 0
        self._record = np.dtype(
            [("vector", "i1", width), ("scale", "<f4"), ("anchor", "<u8"), ("check", "<u4")]
        )

    def catch_up(self, state: State) -> None:
        """Check and count what is new."""
        size, total = self._record.itemsize, items.count(state)
        if self.count > total or (self.count and _anchor(state, self.count) != self._anchor):
            self.count = 0  # The log was rolled back or swapped.
        known, self.count = self.count, 0
        with suppress(OSError), self.path.open("rb") as file:
            if file.seek(0, os.SEEK_END) >= known * size:
                self.count = known
            file.seek(self.count * size)
            while data := file.read(min(_ROWS_AT_ONCE, total - self.count) * size):
                rows = self._valid(np.frombuffer(data, self._record, len(data) // size))
                if not len(rows) or rows[-1]["anchor"] != _anchor(state, self.count + len(rows)):
                    return
                self.count, self._anchor = self.count + len(rows), int(rows[-1]["anchor"])
                file.seek(self.count * size)

    def _valid(self, rows: NDArray[np.void]) -> NDArray[np.void]:
        for at, row in enumerate(rows):
            if _check(row.tobytes(), self.count + at + 1) != row["check"]:
                return rows[:at]
        return rows

    def append(self, state: State, vector: NDArray[np.float32]) -> None:
        """The next item's. The caller holds the file's lock, and has caught up."""
        n, scale = self.count + 1, np.abs(vector).max() / 127
        row = np.array([(np.round(vector / scale), scale, _anchor(state, n), 0)], self._record)
        row["check"] = _check(row.tobytes(), n)
        with disk.opened(self.path, os.O_WRONLY | os.O_CREAT) as descriptor:
            os.lseek(descriptor, self.count * self._record.itemsize, os.SEEK_SET)
            disk.write(descriptor, row.tobytes())
        self.count, self._anchor = n, int(row["anchor"][0])

    def similarities(self, query: NDArray[np.float32], ns: NDArray[np.intp]) -> NDArray[np.float32]:
        """The cosine to each of these items, given in ascending order.

        The file is read for each search. The system caches it once for all servers.
        """
        found, size = np.zeros(len(ns), np.float32), self._record.itemsize
        block, start = np.zeros(_ROWS_AT_ONCE, self._record), 0
        with suppress(OSError), self.path.open("rb", buffering=0) as file:
            while start < len(ns):
                first = int(ns[start])
                end = int(ns.searchsorted(first + _ROWS_AT_ONCE))
                rows = block[: ns[end - 1] - first + 1]
                file.seek((first - 1) * size)
                if file.readinto(rows.view(np.uint8).data) < rows.nbytes:
                    break
                if end - start < len(rows):
                    rows = rows.take(ns[start:end] - first)
                # Not `@`, whose threads wait for each other on a busy machine.
                found[start:end] = np.einsum("ij,j->i", rows["vector"], query) * rows["scale"]
                start = end
        return found


def _check(record: bytes, n: int) -> int:
    return zlib.crc32(record[:-4], n)
