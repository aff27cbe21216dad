"""Building postings from analysed items: for a part, the tail and an extract. Loads no numpy."""

import struct

import msgspec

from projections.search.index.analysis import Analysed

_PAIR = struct.Struct("ii")


class Inversion(msgspec.Struct, gc=False):
    """The postings of some items, in memory."""

    lengths: dict[int, int] = {}
    """Each item's length, by its number."""
    pairs: dict[str, bytearray] = {}
    """For each term, an item's number and the term's count in it, as 32-bit integers."""

    def add(self, n: int, analysed: Analysed) -> None:
        self.lengths[n] = analysed.length
        pairs = self.pairs
        once = _PAIR.pack(n, 1)  # Most terms occur once, so this is packed ahead.
        for term, count in analysed.counts.items():
            of_term = pairs.get(term)
            if of_term is None:
                of_term = pairs[term] = bytearray()
            of_term += once if count == 1 else _PAIR.pack(n, count)

    def postings(self, term: str) -> tuple[memoryview, memoryview]:
        """The items that hold the term, in the order they were added, and its count in each."""
        numbers = memoryview(bytes(self.pairs.get(term, b""))).cast("i")
        return numbers[::2], numbers[1::2]
