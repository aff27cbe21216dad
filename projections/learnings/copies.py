"""A line that several machines have imported is one learning, though sync brings each one's copy.

One copy stands for all. So once any is forgotten or corrected, the others must not take its place.
"""

from collections import defaultdict
from collections.abc import Collection

import msgspec

from projections import items
from projections.learnings import rules, succession
from projections.state import State

_COPIES = """
WITH repeats AS (SELECT n, number FROM items WHERE kind = 'learning' AND number != n),
     copies(n) AS (SELECT number FROM repeats UNION SELECT n FROM repeats)
SELECT n, number, scope, id, live, source = 'feed', pinned IS NOT NULL,
       forgotten IS NOT NULL OR (NOT live AND reverted IS NULL),
       EXISTS (SELECT 1 FROM supersedes WHERE newer = id)
FROM copies CROSS JOIN items USING (n) LEFT JOIN learning_marks USING (n)
WHERE source IN ('Markdown', 'feed') AND tag IS NULL ORDER BY n
"""


class _Copy(msgspec.Struct, gc=False):
    """A row of the query above."""

    n: int
    text: int
    """The `n` of the first learning with its text."""
    project: str
    id: str
    live: bool
    is_from_a_feed: bool
    is_pinned: bool
    is_rejected: bool
    """It was forgotten or replaced. To undo an import says nothing against its lines."""
    replaces_any: bool


def spare(state: State, unseen: Collection[int]) -> list[int]:
    """The `n` of each live copy that another stands for. Those in `unseen` do not count."""
    by_line: dict[tuple[int, str], list[_Copy]] = defaultdict(list)
    for row in state.run(_COPIES):
        copy = _Copy(*row)
        if copy.n not in unseen:
            by_line[copy.text, copy.project].append(copy)
    return [n for copies in by_line.values() for n in _spare_among(state, copies)]


def _spare_among(state: State, copies: list[_Copy]) -> list[int]:
    if not any(copy.is_from_a_feed for copy in copies):
        return []
    live = [copy for copy in copies if copy.live]
    standing = [
        copy for copy in live if copy.is_pinned or rules.is_rule(state, items.at(state, copy.n))
    ]
    if not standing:
        candidates = live
        if any(copy.is_rejected for copy in copies):
            # Only a line that was edited, and then edited back, stands again.
            ids = {copy.id for copy in copies}
            candidates = [
                copy
                for copy in live
                if copy.replaces_any and ids.intersection(succession.all_below(state, copy.id))
            ]
        # This machine's own is the one that its next import can recognise and replace.
        standing = sorted(candidates, key=lambda copy: copy.is_from_a_feed)[:1]
    return [copy.n for copy in live if copy not in standing]
