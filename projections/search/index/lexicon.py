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
_UNKNOWN_WEIGHT, _RARE_WEIGHT = 0.8, 0.5
_RARE_IN = 2
_SMALLEST_SCOPE_FOR_RARE = 200
_SHORTEST_FOR_TWO_EDITS = 6
_SHORTEST_THAT_KEEPS_AN_END = 5


class Lexicon:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._pending: list[str] = []
        self._by_length: dict[int, list[str]] = defaultdict(list)
        self._by_end: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._terms: dict[str, set[str] | str] = {}

    def add(self, spellings: Iterable[str]) -> None:
        fresh = set(spellings) - self._seen
        self._seen |= fresh
        self._pending += fresh

    def prepare(self) -> None:
        """Stemming the whole lexicon waits for this, or for the first word that needs it."""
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
        elif known != term:
            self._terms[form] = {term, *([known] if isinstance(known, str) else known)}

    def one_edit(self, word: Word) -> tuple[set[str], set[str]]:
        """The terms one edit away: those that keep the first letter, and the others."""
        near = self._near(word, 1)
        same = {term for term in near if term[0] == word.spelling[0]}
        return same, near - same

    def two_edits(self, word: Word) -> set[str]:
        return self._near(word, 2) if len(word.spelling) >= _SHORTEST_FOR_TWO_EDITS else set()

    def _near(self, word: Word, edits: int) -> set[str]:
        self.prepare()
        found: set[str] = set()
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
                    found.update([known] if isinstance(known, str) else known)
        return found - {word.term}

    def _candidates(self, form: str, length: int, edits: int) -> list[str]:
        if edits > 1 or len(form) < _SHORTEST_THAT_KEEPS_AN_END:
            return self._by_length[length]
        return [each for end in _ends(form) for each in self._by_end.get((length, end), ())]


def _ends(form: str) -> tuple[str, str]:
    """One edit cannot reach both ends of a word that is long enough."""
    return form[:2], f"-{form[-2:]}"


class Correction(NamedTuple):
    typed: str
    term: str
    share: float
    """The fraction of the typed word's weight that it gets."""


def corrections(word: Word, forms: Forms, corpus: Corpus, lexicon: Lexicon) -> list[Correction]:
    """Only for an unknown or very rare word: correcting every word ranks worse than none."""
    if len(word.spelling) < _SHORTEST_TYPO or not terms.can_be_mistyped(word):
        return []
    own = corpus.frequency(forms)
    if own > (_RARE_IN if corpus.size >= _SMALLEST_SCOPE_FOR_RARE else 0):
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
