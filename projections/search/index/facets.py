"""A copy of the items' structure as arrays, so that a scope is a mask."""

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from projections.search.index.postings import Mask
from projections.search.results import Scope
from projections.state import State

_ROWS_AT_ONCE = 20_000
_MASKS_KEPT = 8
_NO_NUMBER = np.iinfo(np.int64).min
_KIND, _SCOPE, _TAG, _LIVE = range(4)
"""The rows of `Facets._columns`."""
_BEFORE, _AFTER = range(2)
"""The rows of `Facets._links`."""


class Facets:
    """What a scope can choose items by. Each array has item `n` at place `n`, and none at 0."""

    def __init__(self) -> None:
        self.count = 0
        self._seq = 0
        self._codes: dict[str | None, int] = {None: 0}
        self._columns = np.zeros((4, 1024), np.int32)
        self._numbers = np.zeros(1024, np.int64)
        self._links = np.zeros((2, 1024), np.intp)
        self._masks: LRUCache[Scope, Mask] = LRUCache(_MASKS_KEPT)

    def catch_up(self, state: State) -> None:
        """Take in the items that were added or changed since the last call."""
        seq = state.tip().seq
        changed = "SELECT n, scope, tag, live FROM items WHERE changed > ? AND +n <= ?"
        for n, scope, tag, live in state.run(changed, self._seq, self.count):
            self._columns[_SCOPE:, n] = self._code(scope), self._code(tag), live
            self._masks.clear()
        added = state.run(
            "SELECT kind, scope, tag, live, coalesce(number, ?), coalesce(previous, 0)"
            " FROM items WHERE n > ? ORDER BY n",
            int(_NO_NUMBER), self.count,
        )  # fmt: skip
        while rows := added.fetchmany(_ROWS_AT_ONCE):
            self._extend(rows)
            self._masks.clear()
        self._seq = seq

    def _code(self, name: str | None) -> int:
        """The number that stands for a kind, a scope or a tag in the arrays."""
        return self._codes.setdefault(name, len(self._codes))

    def _extend(self, rows: list[tuple[object, ...]]) -> None:
        """Add these rows as the next items, and grow the arrays if they must."""
        start, end = self.count + 1, self.count + 1 + len(rows)
        if end > len(self._numbers):
            more = (0, end)
            self._columns = np.pad(self._columns, ((0, 0), more))
            self._links = np.pad(self._links, ((0, 0), more))
            self._numbers = np.pad(self._numbers, more)
        kinds, scopes, tags, live, numbers, previous = zip(*rows, strict=True)
        for row, names in ((_KIND, kinds), (_SCOPE, scopes), (_TAG, tags)):
            codes = {name: self._code(name) for name in set(names)}
            self._columns[row, start:end] = [codes[name] for name in names]
        self._columns[_LIVE, start:end] = live
        self._numbers[start:end] = numbers
        self._links[_BEFORE, start:end] = previous
        self._links[_AFTER, list(previous)] = np.arange(start, end)
        self._links[_AFTER, 0] = 0  # Items with nothing before them have just written there.
        self.count = end - 1

    @property
    def numbers(self) -> NDArray[np.int64]:
        return self._numbers[: self.count + 1]

    @property
    def neighbours(self) -> NDArray[np.intp]:
        """For each thought, the one before it and the one after it in its session, or 0."""
        return self._links[:, : self.count + 1]

    def mask(self, scope: Scope) -> Mask:
        """Which items are in the scope. The array is kept, and must not be changed."""
        if scope not in self._masks:
            self._masks[scope] = self._mask(scope)
            self._masks[scope].setflags(write=False)
        return self._masks[scope]

    def _mask(self, scope: Scope) -> Mask:
        kind, within, tag, live = self._columns[:, : self.count + 1]
        mask: Mask = (kind != 0) if scope.hidden_too else (live != 0)
        if scope.kinds:
            mask &= np.logical_or.reduce(
                [kind == self._codes.get(name, -1) for name in scope.kinds]
            )
        if scope.within is not None:
            names = (scope.within,) if isinstance(scope.within, str) else scope.within
            mask &= np.logical_or.reduce([within == self._codes.get(name, -1) for name in names])
        if scope.tag is not None:
            mask &= tag == self._codes.get(scope.tag, -1)
        if scope.low is not None:
            mask &= self.numbers >= scope.low
        if scope.high is not None:
            mask &= (self.numbers <= scope.high) & (self.numbers != _NO_NUMBER)
        if scope.only is not None:
            mask &= np.isin(np.arange(len(mask)), scope.only)
        if scope.without:
            mask &= ~np.isin(np.arange(len(mask)), list(scope.without))
        return mask
