"""Building postings from analysed items: for a part, the tail and an extract. Loads no numpy."""

import struct

import msgspec

from projections.search.index.analysis import Analysed

_PAIR = struct.Struct("ii")


class Inversion(msgspec.Struct, gc=False):
    lengths: dict[int, int] = {}
    """By item number."""
    pairs: dict[str, bytearray] = {}
    """For each term, an item's number and the term's count in it, as 32-bit integers."""

    def add(self, n: int, analysed: Analysed) -> None:
        self.lengths[n] = analysed.length
        pairs, once = self.pairs, _PAIR.pack(n, 1)
        for term, count in analysed.counts.items():
            known = pairs.get(term)
            if known is None:
                known = pairs[term] = bytearray()
            known += once if count == 1 else _PAIR.pack(n, count)

    def postings(self, term: str) -> tuple[memoryview, memoryview]:
        """The items that hold the term, in the order they were added, and its count in each."""
        numbers = memoryview(bytes(self.pairs.get(term, b""))).cast("i")
        return numbers[::2], numbers[1::2]
