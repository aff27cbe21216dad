"""Which of a project's learnings are most worth knowing before any task is known.

Only the cache is read, so the cost does not depend on how long the texts are.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from math import log2

import msgspec

from projections import items
from projections.items import Item
from projections.learnings import evidence
from projections.state import State, marks

_BY_A_PERSON, _CORRECTS = 1.0, 0.4
_A_VOTE, _MOST_VOTES, _AN_ECHO = 0.7, 3, -0.5
_BY_OUTCOME = {"failure": 0.4, "abandoned": -0.4}
_LEARNED_AGAIN, _COMES_UP = 0.5, 0.15
"""For each doubling."""
_NEWER_TO_HALVE = 10
_MOST_COUNTED = 7
# What a hook showed is not counted, or a learning in the briefing would keep itself there.
_SIGNS = f"""
SELECT n, number, iif(source IS NULL, tag, NULL), person,
       EXISTS (SELECT 1 FROM supersedes WHERE newer = items.id),
       n IN (SELECT n FROM echoes), number IN (SELECT same_text FROM votes),
       (SELECT count(*) FROM (SELECT DISTINCT ticket FROM shown
                              WHERE shown.n = items.n AND way = 0
                              AND shown.ticket IS NOT NULL LIMIT {_MOST_COUNTED})),
       coalesce(ticket, id)
FROM items LEFT JOIN learning_marks USING (n)
WHERE kind = 'learning' AND live AND NOT coalesce(quiet, 0) AND scope IN ({{}})
ORDER BY ts DESC, n DESC
"""


class _Signs(msgspec.Struct, gc=False):
    """A row of the query above."""

    n: int
    text: int
    """The `n` of the first learning with its text."""
    outcome: str | None
    is_by_a_person: bool
    is_correction: bool
    is_echo: bool
    has_votes: bool
    tickets_shown: int
    source: str
    """Its ticket, or else itself."""


def ranked(
    state: State, projects: Sequence[str], not_showing: Container[int]
) -> Iterator[tuple[Item, float]]:
    """The live learnings with their scores, best first and one for each text.

    Those that do not show are left out first, or one could stand for a twin that does.
    Recency is by time, because an import brings old ones last.
    """
    live = (_Signs(*row) for row in state.run(_SIGNS.format(marks(projects)), *projects))
    rows = [row for row in live if row.n not in not_showing]
    sources = {(row.text, row.source) for row in rows if not row.is_echo}
    times = Counter(text for text, _ in sources)
    best: dict[int, tuple[float, int]] = {}
    for newer_ones, row in enumerate(rows):
        score = (
            1 / (1 + newer_ones / _NEWER_TO_HALVE)
            + (_BY_A_PERSON if row.is_by_a_person else 0)
            + (_CORRECTS if row.is_correction else 0)
            + (_AN_ECHO if row.is_echo else 0)
            + (_A_VOTE * _lead(state, row.n) if row.has_votes else 0)
            + _BY_OUTCOME.get(row.outcome or "", 0)
            + _LEARNED_AGAIN * log2(min(times[row.text] or 1, _MOST_COUNTED))
            + _COMES_UP * log2(max(1, row.tickets_shown))
        )
        scored = max(score, 0.0), row.n
        best[row.text] = max(scored, best.get(row.text, scored))
    return ((items.at(state, n), score) for score, n in sorted(best.values(), reverse=True))


def _lead(state: State, n: int) -> int:
    """By how many votes it helped more than it misled, up to a limit."""
    votes = evidence.record(state, items.at(state, n))
    return min(votes.helped - votes.unanswered, _MOST_VOTES)
