"""Scoring a query against the items of a scope.

Every statistic is taken over the scope alone, so what lies outside it moves nothing inside.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from projections.search import terms
from projections.search.facets import Scope
from projections.search.index import Index
from projections.search.part import BrokenPart
from projections.search.postings import Mask, Numbers, Postings, Scores
from projections.search.terms import Word
from projections.state import State

K1, B = 1.2, 0.5
QUERY_TERMS = 32
"""A longer query is cut to its rarest terms."""
_TERMS_CONSIDERED = 1000
_SHORTEST_TYPO = 4
_CORRECTIONS = 3
_UNKNOWN_WEIGHT, _RARE_WEIGHT, _UNIGRAM_WEIGHT, _NEIGHBOUR_WEIGHT = 0.8, 0.5, 0.3, 0.5
_RARE_IN = 2
_SCOPE_WHERE_RARE_IS_ODD = 200
_LONGEST_CJK_WORD = 4


@dataclass(frozen=True)
class Ranking:
    scores: Scores
    """By item number. Higher is better, and 0 is no match."""
    mask: Mask
    matched: dict[str, Numbers]
    """The items in scope that hold each term that counted, corrections included."""
    notes: tuple[str, ...] = ()

    @property
    def searched(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def total(self) -> int:
        return int(np.count_nonzero(self.scores > 0))


class _Scorer:
    def __init__(self, index: Index, mask: Mask) -> None:
        self.index = index
        self.mask = mask
        self.size = int(np.count_nonzero(mask))
        self._average = max(
            1.0, int((index.lengths * mask).sum(dtype=np.int64)) / max(1, self.size)
        )
        self._found: dict[str, Postings] = {}

    def postings(self, term: str) -> Postings:
        if term not in self._found:
            ns, counts = self.index.postings(term)
            if not (inside := self.mask.take(ns)).all():
                places = np.flatnonzero(inside)
                ns, counts = ns.take(places), counts.take(places)
            self._found[term] = Postings(ns, counts)
        return self._found[term]

    def frequency(self, term: str) -> int:
        return len(self.postings(term).ns)

    def bm25(self, term: str, weight: float) -> Scores:
        ns, counts = self.postings(term)
        rarity = math.log(1 + (self.size - len(ns) + 0.5) / (len(ns) + 0.5))
        lengths = self.index.lengths.take(ns).astype(np.float32)
        norm = K1 * (1 - B) + K1 * B / self._average * lengths
        scores: Scores = weight * rarity * (K1 + 1) * counts / (counts + norm)
        return scores

    def corrections(self, word: Word) -> dict[str, float]:
        """Expanding every word ranks worse than expanding none, so only the suspect ones are."""
        if len(word.spelling) < _SHORTEST_TYPO or not terms.can_be_mistyped(word):
            return {}
        own = self.frequency(word.term)
        if own > (_RARE_IN if self.size >= _SCOPE_WHERE_RARE_IS_ODD else 0):
            return {}
        for candidates in self._tiers(word, far=not own):
            ranked = sorted((-self.frequency(term), term) for term in candidates)
            if best := [term for count, term in ranked[:_CORRECTIONS] if -count > own]:
                return dict.fromkeys(best, _RARE_WEIGHT if own else _UNKNOWN_WEIGHT)
        return {}

    def _tiers(self, word: Word, *, far: bool) -> Iterator[set[str]]:
        yield from self.index.lexicon.one_edit(word)
        if far:
            yield self.index.lexicon.two_edits(word)

    def rarest(self, wanted: dict[Word, float], limit: int) -> dict[Word, float]:
        counted = ((self.frequency(word.term), word) for word in islice(wanted, _TERMS_CONSIDERED))
        known = sorted(each for each in counted if each[0])
        return {word: wanted[word] for _, word in known[:limit]}


def _wanted(query: str) -> dict[Word, float]:
    wanted: dict[str, tuple[Word, float]] = {}
    for token in dict.fromkeys(terms.tokens(query)):
        for word, weight in _weighted(token):
            if word.term not in wanted or (wanted[word.term][0].stop and not word.stop):
                wanted[word.term] = word, weight
    content = {word: weight for word, weight in wanted.values() if not word.stop}
    return content or dict(wanted.values())


def _weighted(token: str) -> list[tuple[Word, float]]:
    if not terms.is_cjk(token) or len(token) == 1:
        return [(word, 1.0) for word in terms.words_of(token)]
    # One character of a short word is mostly another word. In a sentence it may be a word itself.
    singles = terms.HAN.findall(token) if len(token) > _LONGEST_CJK_WORD else []
    return [(Word(pair, pair), 1.0) for pair in terms.bigrams(token)] + [
        (Word(single, single), _UNIGRAM_WEIGHT) for single in singles
    ]


def rank(state: State, index: Index, query: str, scope: Scope, most_terms: int) -> Ranking:
    """BM25 over the query's words, any of which may match. A query is text, never syntax."""
    try:
        return _rank(state, index, query, scope, most_terms)
    except BrokenPart:
        index.distrust()
        return _rank(state, index, query, scope, most_terms)


def _rank(state: State, index: Index, query: str, scope: Scope, most_terms: int) -> Ranking:
    index.catch_up(state)
    scorer = _Scorer(index, index.facets.mask(scope))
    wanted = _wanted(query) if scorer.size else {}
    long = len(wanted) > most_terms
    if long:
        wanted = scorer.rarest(wanted, most_terms)
    weights = {word.term: weight for word, weight in wanted.items()}
    for word in () if long else wanted:
        for term, weight in scorer.corrections(word).items():
            weights[term] = max(weight, weights.get(term, 0.0))
    scores = np.zeros(len(scorer.mask), np.float32)
    matched = {}
    for term in sorted(weights):
        if len(ns := scorer.postings(term).ns):
            np.add.at(scores, ns, scorer.bm25(term, weights[term]))
            matched[term] = ns
    return Ranking(scores, scorer.mask, matched)


def with_context(index: Index, ranking: Ranking) -> Ranking:
    """A thought gains half the best score within two steps of it in its session."""
    before, after = index.facets.neighbours
    scores = ranking.scores
    left, right = scores.take(before), scores.take(after)
    near = np.maximum(np.maximum(left, left.take(before)), np.maximum(right, right.take(after)))
    gained: Scores = (scores + _NEIGHBOUR_WEIGHT * near) * ranking.mask
    return replace(ranking, scores=gained)


def best(scores: Scores, limit: int) -> list[int]:
    """The numbers of the best items. Of equals, the newer comes first."""
    # Any `limit` scores give a floor for the best. Those of separate stretches give a high one.
    stretch = len(scores) // limit
    floor = scores[: stretch * limit].reshape(limit, stretch).max(axis=1).min() if stretch else 0
    ns = np.flatnonzero(scores >= floor if floor else scores > 0)
    if len(ns) > limit:
        found = scores[ns]
        ns = ns[found >= np.partition(found, -limit)[-limit]]
    return [int(n) for n in ns[np.lexsort((-ns, -scores[ns]))[:limit]]]


def query_terms(query: str) -> list[str]:
    return [word.term for word in _wanted(query)]
