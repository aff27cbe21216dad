"""Turning many analysed items into postings at once, where a tail goes one posting at a time."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from projections.search.index.analysis import Analysed


class Inversion:
    """Items are numbered from 0."""

    def __init__(self, texts: Iterable[Analysed]) -> None:
        self.lengths = array("i")
        self.spellings: set[str] = set()
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        # For each posting in turn, its term's number and its count; for each item, how many.
        self._terms, self._counts, self._postings = array("i"), array("i"), array("i")
        for counts, length, spellings in texts:
            self._terms.fromlist(list(map(self._numbers.__getitem__, counts)))
            self._counts.fromlist(list(counts.values()))
            self._postings.append(len(counts))
            self.lengths.append(length)
            self.spellings |= spellings

    def in_order(self) -> Iterator[tuple[str, list[int], list[int]]]:
        """Each term, sorted, with the items that hold it and its count in each."""
        terms = np.asarray(self._terms)
        starts = [0, *np.bincount(terms).cumsum().tolist()]
        order = terms.argsort(kind="stable")
        ns = np.arange(len(self.lengths), dtype=np.int32).repeat(self._postings)[order]
        counts = np.asarray(self._counts)[order]
        for term, number in sorted(self._numbers.items()):
            own = slice(starts[number], starts[number + 1])
            yield term, ns[own].tolist(), counts[own].tolist()
