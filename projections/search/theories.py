"""The order of theories: an exact phrase first, and among near equals the ones in use."""

from dataclasses import replace
from itertools import chain

import numpy as np

from projections import items
from projections.search import asking, ranking
from projections.search.index.reader import Index
from projections.search.ranking import Ranking
from projections.search.text import terms
from projections.state import State
from projections.systems import theories

_DECAY = 0.1
"""The share of its score that a theory loses by never being fetched."""
_PHRASE_CHECKS = 1000


def reordered(state: State, index: Index, query: str, ranked: Ranking, limit: int) -> Ranking:
    """The ranking with exact phrases first, and with theories in use ahead of near equals."""
    scores = ranked.scores * np.float32(1 - _DECAY)
    if top := ranking.best(ranked.scores, limit):
        exact = _holding_phrase(state, index, query, ranked, limit)
        # Only a theory this close to the last place can rise into the list.
        near = [*np.flatnonzero(ranked.scores >= scores[top[-1]]).tolist(), *exact]
        for n, vitality in theories.vitality(state, near).items():
            scores[n] = ranked.scores[n] * (1 - _DECAY + _DECAY * vitality)
        scores[exact] += scores.max()
    return replace(ranked, scores=scores)


def _holding_phrase(
    state: State, index: Index, query: str, ranked: Ranking, limit: int
) -> list[int]:
    """The best theories that have the query as a phrase.

    The index has no positions, so this reads the best of those that hold every word.
    """
    query_terms = [asked.word.term for asked in asking.as_text(query)]
    needed = [ranked.matched[term] for term in query_terms if term in ranked.matched]
    # Of a long query, only the rarest terms were searched.
    if len(needed) < min(len(query_terms), asking.TERMS) or not needed:
        return []
    stop_words = {
        word.term for word in terms.words(query) if word.stop and word.role == terms.PLAIN
    }
    holders, *others = sorted(needed, key=len)
    for ns in chain(others, (index.postings(term).ns for term in stop_words)):
        if not (len(ns) and len(holders)):
            return []
        holders = holders[ns.take(ns.searchsorted(holders), mode="clip") == holders]
    scores = np.zeros_like(ranked.scores)
    scores[holders] = ranked.scores[holders]
    wanted = terms.phrase(query)
    exact: list[int] = []
    for n in ranking.best(scores, _PHRASE_CHECKS):
        if len(exact) >= limit and scores[n] < scores[exact[limit - 1]] * (1 - _DECAY):
            break
        texts = theories.title_and_body(state, items.at(state, n))
        if any(wanted in terms.phrase(text) for text in texts):
            exact.append(n)
    return exact
