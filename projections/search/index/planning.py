"""Which runs of items become parts of the index. Importing this loads neither numpy nor Whoosh.

An item weighs what its event does in bytes, since that is what reading and analysing it costs.
"""

from array import array
from bisect import bisect_left
from itertools import accumulate

from projections import items
from projections.search.index.layout import Span
from projections.state import State

COMMITTER = "projections.search.index.committer"
"""Named and not imported, as it loads numpy."""
COMMIT_AFTER_ITEMS = 1000
COMMIT_AFTER_BYTES = 1_000_000
LARGEST_PART_BYTES = 50_000_000
"""Bounds the writer's memory."""
_MERGE_RATIO = 3
_WORTH_MERGING_LATE = 4
_SIZES = "FROM items CROSS JOIN events USING (seq) WHERE n > ?"


def is_due(state: State, covered: int) -> bool:
    """Whether the items after the first `covered` are enough to be worth a commit."""
    if items.count(state) - covered >= COMMIT_AFTER_ITEMS:
        return True
    return bool(state.value(f"SELECT total(size) {_SIZES}", covered) >= COMMIT_AFTER_BYTES)


class PartsPlan:
    """Divides a state's items into parts. `covered` is how many are in parts already."""

    def __init__(self, sizes: list[int]) -> None:
        self._ends = array("q", accumulate(sizes, initial=0))
        self.total = len(sizes)

    @classmethod
    def of(cls, state: State) -> "PartsPlan":
        return cls(state.column(f"SELECT size {_SIZES} ORDER BY n", 0))

    def weight(self, span: Span) -> int:
        """The bytes of a span's items. Any that the state does not have yet count as none."""
        first, last = (min(n, self.total) for n in (span.first - 1, span.last))
        return self._ends[last] - self._ends[first]

    def _span(self, first: int, weight: int) -> Span:
        """The shortest span from `first` that has this weight, or else all that is left."""
        last = bisect_left(self._ends, self._ends[first - 1] + weight, first)
        return Span(first, min(last, self.total))

    def growing(self, covered: int) -> list[Span]:
        """The rest, each part twice the one before: a kill loses at most half of what was done."""
        spans: list[Span] = []
        while covered < self.total:
            weight = min(COMMIT_AFTER_BYTES << len(spans), LARGEST_PART_BYTES)
            spans.append(self._span(covered + 1, weight))
            covered = spans[-1].last
        return spans

    def even(self, covered: int, workers: int) -> list[Span]:
        """The rest, in the fewest parts that give each worker the same share."""
        rest = self.weight(Span(covered + 1, self.total))
        count = workers * (1 + rest // (workers * LARGEST_PART_BYTES))
        spans: list[Span] = []
        while covered < self.total:
            spans.append(self._span(covered + 1, rest // count + 1))
            covered = spans[-1].last
        return spans

    def merge(self, covered: list[Span]) -> Span | None:
        """Small neighbours that should become one part, which keeps the parts few.

        Whoosh merges no faster than it indexes, so to merge is to index those items again.
        """
        for end in range(len(covered), 0, -1):
            span, count = covered[end - 1], 1
            for earlier in reversed(covered[: end - 1]):
                before, so_far = self.weight(earlier), self.weight(span)
                if before > _MERGE_RATIO * so_far or before + so_far > LARGEST_PART_BYTES:
                    break
                span, count = Span(earlier.first, span.last), count + 1
            least = 2 if end == len(covered) else _WORTH_MERGING_LATE
            if count >= least and span.last <= self.total:
                return span
        return None
