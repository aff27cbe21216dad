"""Finding what a mistyped word of a query meant."""

from collections.abc import Iterator
from typing import NamedTuple

from projections.search.bm25 import Corpus, Forms
from projections.search.index.lexicon import Lexicon
from projections.search.text import terms
from projections.search.text.terms import Word

_SHORTEST_TYPO = 4
_CORRECTIONS = 3
_UNKNOWN_WEIGHT, _RARE_WEIGHT = 0.8, 0.5
_RARE_IN = 2
_SCOPE_WHERE_RARE_IS_ODD = 200


class Correction(NamedTuple):
    typed: str
    term: str
    share: float
    """Of the typed word's weight."""


def corrections(word: Word, forms: Forms, corpus: Corpus, lexicon: Lexicon) -> list[Correction]:
    """Expanding every word ranks worse than expanding none, so only the suspect ones are."""
    if len(word.spelling) < _SHORTEST_TYPO or not terms.can_be_mistyped(word):
        return []
    own = corpus.frequency(forms)
    if own > (_RARE_IN if corpus.size >= _SCOPE_WHERE_RARE_IS_ODD else 0):
        return []
    share = _RARE_WEIGHT if own else _UNKNOWN_WEIGHT
    for candidates in _tiers(word, lexicon, far=not own and word.role == terms.PLAIN):
        ranked = sorted((-corpus.frequency((term,)), term) for term in candidates)
        if best := [term for count, term in ranked[:_CORRECTIONS] if -count > own]:
            return [Correction(word.spelling, term, share) for term in best]
    return []


def _tiers(word: Word, lexicon: Lexicon, *, far: bool) -> Iterator[set[str]]:
    yield from lexicon.one_edit(word)
    if far:
        yield lexicon.two_edits(word)
