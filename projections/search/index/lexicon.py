"""Every word that the index has seen, and the corrections that they offer for a typo."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from projections.search.bm25 import Corpus, Forms
from projections.search.text import scripts, terms
from projections.search.text.terms import Word

_SHORTEST_TYPO = 4
_CORRECTIONS = 3
_UNKNOWN_WEIGHT = 0.8
_RARE_WEIGHT = 0.5
_RARE_IN = 2
"""A word that at most this many items hold may be a typo there too."""
_SMALLEST_SCOPE_FOR_RARE = 200
_SHORTEST_FOR_TWO_EDITS = 6
_SHORTEST_THAT_KEEPS_AN_END = 5


class Lexicon:
    """Finds the indexed terms that are near to a word. A *form* is a spelling or its stem."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._pending: list[str] = []
        self._by_length: dict[int, list[str]] = defaultdict(list)
        self._by_end: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._terms: dict[str, set[str] | str] = {}
        """What each form is indexed under. Nearly all have one term, and a set costs memory."""

    def add(self, spellings: Iterable[str]) -> None:
        fresh = set(spellings) - self._seen
        self._seen |= fresh
        self._pending += fresh

    def prepare(self) -> None:
        """Stem the spellings that were added. This is slow, so it waits until it is needed."""
        for spelling in self._pending:
            if spelling.isalpha() and not scripts.is_cjk(spelling):
                term = terms.stem(spelling)
                for form in {spelling, term}:
                    self._insert(form, term)
        self._pending = []

    def _insert(self, form: str, term: str) -> None:
        known = self._terms.get(form)
        if known is None:
            self._by_length[len(form)].append(form)
            for end in _ends(form):
                self._by_end[len(form), end].append(form)
            self._terms[form] = term
        elif isinstance(known, set):
            known.add(term)
        elif known != term:
            self._terms[form] = {known, term}

    def one_edit(self, word: Word) -> tuple[set[str], set[str]]:
        """The terms one edit away: those that keep the first letter, and the others."""
        near = self._near(word, 1)
        same = {term for term in near if term[0] == word.spelling[0]}
        return same, near - same

    def two_edits(self, word: Word) -> set[str]:
        """The terms up to two edits away, if the word is long enough for that to mean anything."""
        return self._near(word, 2) if len(word.spelling) >= _SHORTEST_FOR_TWO_EDITS else set()

    def _near(self, word: Word, edits: int) -> set[str]:
        """The other terms that have a form within so many edits of the word."""
        self.prepare()
        near: set[str] = set()
        # A stem is shorter, and two edits from it reach too far.
        typed = {word.spelling, word.term} if edits == 1 and len(word.term) > 3 else {word.spelling}
        for form in typed:
            for length in range(len(form) - edits, len(form) + edits + 1):
                for match, _, _ in process.extract(
                    form,
                    self._candidates(form, length, edits),
                    scorer=OSA.distance,
                    score_cutoff=edits,
                    limit=None,
                ):
                    known = self._terms[match]
                    near.update([known] if isinstance(known, str) else known)
        return near - {word.term}

    def _candidates(self, form: str, length: int, edits: int) -> list[str]:
        """The forms of this length that could be within so many edits of this one."""
        if edits > 1 or len(form) < _SHORTEST_THAT_KEEPS_AN_END:
            return self._by_length[length]
        return [other for end in _ends(form) for other in self._by_end.get((length, end), ())]


def _ends(form: str) -> tuple[str, str]:
    """Keys for a word's first two letters and its last two. One edit cannot change both."""
    return form[:2], f"-{form[-2:]}"


class Correction(NamedTuple):
    typed: str
    term: str
    share: float
    """The fraction of the typed word's weight that it gets."""


def corrections(word: Word, forms: Forms, corpus: Corpus, lexicon: Lexicon) -> list[Correction]:
    """Up to three terms that a mistyped word may have meant, the commonest first.

    Only an unknown or very rare word has any: correcting every word ranks worse than none.
    """
    if len(word.spelling) < _SHORTEST_TYPO or not terms.can_be_mistyped(word):
        return []
    frequency = corpus.frequency(forms)
    if frequency > (_RARE_IN if corpus.size >= _SMALLEST_SCOPE_FOR_RARE else 0):
        return []
    share = _RARE_WEIGHT if frequency else _UNKNOWN_WEIGHT
    for candidates in _tiers(word, lexicon, far=not frequency and word.role == terms.PLAIN):
        counts = {term: corpus.frequency((term,)) for term in candidates}
        commonest = sorted(counts, key=lambda term: (-counts[term], term))[:_CORRECTIONS]
        if best := [term for term in commonest if counts[term] > frequency]:
            return [Correction(word.spelling, term, share) for term in best]
    return []


def _tiers(word: Word, lexicon: Lexicon, *, far: bool) -> Iterator[set[str]]:
    """Sets of candidates, the likeliest first. With `far`, the last is two edits away."""
    yield from lexicon.one_edit(word)
    if far:
        yield lexicon.two_edits(word)
