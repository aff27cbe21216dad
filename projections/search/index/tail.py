"""The items that no committed part covers yet, indexed in memory."""

from array import array

import numpy as np

from projections.search.index.analysis import Analysed
from projections.search.index.postings import NONE, Postings


class Tail:
    def __init__(self, after: int) -> None:
        self.last = after
        self.size = 0
        # For each term, pairs of an item's number and the term's count in it.
        self._pairs: dict[str, array[int]] = {}

    def add(self, analysed: Analysed) -> None:
        self.last += 1
        self.size += 1
        for term, count in analysed.counts.items():
            pairs = self._pairs.get(term)
            if pairs is None:
                pairs = self._pairs[term] = array("i")
            pairs.append(self.last)
            pairs.append(count)

    def postings(self, term: str) -> Postings:
        if term not in self._pairs:
            return NONE
        pairs = np.array(self._pairs[term], np.int32)
        return Postings(pairs[::2], pairs[1::2].astype(np.float32))
