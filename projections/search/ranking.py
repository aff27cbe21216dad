"""Scoring a query against the items of a scope in the index.

Every statistic is taken over the scope alone, so items outside it do not affect the ranking.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from projections.search import asking, bm25, choosing
from projections.search.asking import Asked
from projections.search.bm25 import Forms
from projections.search.index.lexicon import Correction, corrections
from projections.search.index.part import BrokenPart
from projections.search.index.postings import Mask, Numbers, Postings, Scores, join
from projections.search.index.reader import Index
from projections.search.results import Scope
from projections.state import State

T = TypeVar("T")
_NEIGHBOUR_WEIGHT = 0.5


@dataclass(frozen=True)
class Ranking:
    """Every item's score for one query. It is a `bm25.Scored`."""

    scores: Scores
    """By item number. Higher is better, and 0 is no match."""
    mask: Mask
    """Which items are in scope."""
    matched: dict[str, Numbers]
    """The items in scope that hold each term that counted, corrections included."""
    notes: tuple[str, ...] = ()
    corrections: tuple[Correction, ...] = ()
    full_score: float = 0.0
    """The score of an item of average length that holds each word of the query once."""

    @property
    def searched(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def total(self) -> int:
        return int(np.count_nonzero(self.scores > 0))

    def best(self, limit: int) -> list[tuple[int, float]]:
        return [(n, float(self.scores[n])) for n in best(self.scores, limit)]

    def drop(self, ns: list[int]) -> int:
        self.scores[ns] = 0
        return int(np.count_nonzero(self.mask[ns]))

    def holds(self, term: str, n: int) -> bool:
        """Whether the term counted, and item `n` holds it."""
        ns = self.matched.get(term)
        if ns is None:
            return False
        place = ns.searchsorted(np.int32(n))
        return bool(place < len(ns) and ns[place] == n)


class Scoped:
    """The items of the index that are in one scope. It is a `bm25.Corpus`."""

    def __init__(self, index: Index, scope: Scope) -> None:
        self.index = index
        self.mask = index.facets.mask(scope)
        self.size = int(np.count_nonzero(self.mask))
        self.length = index.length_of(self.mask)
        self._postings_by_forms: dict[Forms, Postings] = {}

    def __contains__(self, n: int) -> bool:
        return bool(self.mask[n])

    def _postings(self, forms: Forms) -> Postings:
        """The items in scope that hold any of the forms."""
        if forms not in self._postings_by_forms:
            ns, counts = join([self.index.postings(term) for term in forms])
            if len(forms) > 1:  # An item counts by the first of the forms that it holds.
                ns, places = np.unique(ns, return_index=True)
                counts = counts.take(places)
            if not (inside := self.mask.take(ns)).all():
                places = np.flatnonzero(inside)
                ns, counts = ns.take(places), counts.take(places)
            self._postings_by_forms[forms] = Postings(ns, counts)
        return self._postings_by_forms[forms]

    def frequency(self, forms: Forms) -> int:
        return len(self._postings(forms).ns)

    def holders(self, term: str) -> list[int]:
        return list(map(int, self._postings((term,)).ns))

    def score(self, worths: dict[Forms, float], b: float) -> Ranking:
        average = max(1.0, self.length / max(1, self.size))
        scores = np.zeros(len(self.mask), np.float32)
        matched = {}
        for forms, worth in worths.items():
            ns, counts = self._postings(forms)
            lengths = self.index.lengths.take(ns).astype(np.float32)
            np.add.at(scores, ns, bm25.gain(worth, counts, lengths, average, b))
            matched[forms[0]] = ns
        return Ranking(scores, self.mask, matched)


def within(state: State, index: Index, scope: Scope, search: Callable[[Scoped], T]) -> T:
    """Search the index, and again without a part that proves broken."""
    try:
        index.catch_up(state)
        return search(Scoped(index, scope))
    except BrokenPart:
        index.recheck()
        index.catch_up(state)
        return search(Scoped(index, scope))


def rank(corpus: Scoped, query: list[Asked], most: int, *, of_learnings: bool = False) -> Ranking:
    """Score by BM25 for the `most` strongest of the query's words, any of which may match."""
    words = asking.with_forms(query, corpus) if corpus.size else {}
    if of_learnings:
        words = asking.with_hints(words, corpus)
    weights = {forms: asked.weight for forms, asked in words.items()}
    corrected = []
    if len(words) <= min(most, asking.TERMS):
        for correction, weight in _corrections_with_weights(words, corpus):
            forms = (correction.term,)
            weights[forms] = max(weight, weights.get(forms, 0.0))
            corrected.append(correction)
    rarity = bm25.rarity_of_learnings if of_learnings else bm25.rarity
    worths = asking.worths(weights, corpus, rarity)
    searched = asking.strongest(worths, corpus, most + len(corrected))
    scored = corpus.score(searched, bm25.B_OF_LEARNINGS if of_learnings else bm25.B)
    worths_of_text = sorted(worths[forms] for forms, asked in words.items() if not asked.of_files)
    return replace(scored, corrections=tuple(corrected), full_score=sum(worths_of_text[-most:]))


def _corrections_with_weights(
    words: dict[Forms, Asked], corpus: Scoped
) -> Iterator[tuple[Correction, float]]:
    """The corrections of the query's typos, but for those that it has as words already."""
    terms_asked = {forms[0] for forms in words}
    for forms, asked in words.items():
        for correction in corrections(asked.word, forms, corpus, corpus.index.lexicon):
            if correction.term not in terms_asked:
                yield correction, asked.weight * correction.share


def with_ids(state: State, query: str, corpus: Scoped, ranking: Ranking) -> Ranking:
    """Raise the items that the query names by id above all others, however those are weighed."""
    if named := choosing.by_id(state, query, corpus):
        ranking.scores[named] = 10 * (max(ranking.scores.max(), ranking.full_score) + 1)
    return ranking


def with_context(index: Index, ranking: Ranking) -> Ranking:
    """The ranking with each thought gaining half the best score within two steps of it."""
    before, after = index.facets.neighbours
    scores = ranking.scores
    left, right = scores.take(before), scores.take(after)
    near = np.maximum(np.maximum(left, left.take(before)), np.maximum(right, right.take(after)))
    gained: Scores = (scores + _NEIGHBOUR_WEIGHT * near) * ranking.mask
    return replace(ranking, scores=gained)


def best(scores: Scores, limit: int) -> list[int]:
    """The numbers of the best items. Of equals, the newer comes first."""
    # Any `limit` scores give a floor for the best. The maxima of separate slices give a high one.
    width = len(scores) // limit
    floor = scores[: width * limit].reshape(limit, width).max(axis=1).min() if width else 0
    ns = np.flatnonzero(scores >= floor if floor else scores > 0)
    if len(ns) > limit:
        candidates = scores[ns]
        last_place = np.partition(candidates, -limit)[-limit]
        ns = ns[candidates >= last_place]
    by_score_then_newest = np.lexsort((-ns, -scores[ns]))
    return [int(n) for n in ns[by_score_then_newest[:limit]]]
