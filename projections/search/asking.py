"""Turning a query into weighted terms. A query is text, never syntax."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from projections.search.bm25 import Corpus, Forms
from projections.search.index import analysis
from projections.search.text import chatter, languages, scripts, terms
from projections.search.text.paths import file_term
from projections.search.text.terms import Word

TERMS = 32
TERMS_OF_A_TASK = 64
"""A longer query is cut to the terms that are worth most."""
_TERMS_CONSIDERED = 1000
_LEADING_TERMS = 12
"""A task usually starts with its subject, so these count twice."""
_MINOR_WEIGHT = 0.2
_UNIGRAM_WEIGHT = 0.3
_LONGEST_CJK_WORD = 4
Rarity = Callable[[int, int], float]


class Asked(NamedTuple):
    """One word of a query, with its weight."""

    word: Word
    weight: float
    minor: bool = False
    """Affects ranking, but never triggers a hook."""
    of_files: bool = False
    """From the task's files, and not from the query's text."""


def _words(query: str) -> list[Asked]:
    """The query's words in order, with repeats, and without stop words or filler.

    If it has nothing else, those are kept, as minor words.
    """
    words = [asked for chunk in scripts.normalise(query).split() for asked in _of_chunk(chunk)]
    spellings = {asked.word.spelling for asked in words}
    # Russian is told by its script, so its filler can be nothing else.
    spoken = [*languages.detect(spellings, spellings), "ru"]
    filler = spellings & frozenset().union(*map(languages.filler, spoken))
    content = [asked for asked in words if not (asked.word.stop or asked.word.spelling in filler)]
    return content or [asked._replace(minor=True) for asked in words]


def _of_chunk(chunk: str) -> list[Asked]:
    """The weighted words of a stretch of the query that has no white space."""
    words = []
    pieces = [chunk] if chunk.isascii() else scripts.split_from_ascii(chunk)
    for piece in pieces:
        if scripts.is_cjk(piece) and len(piece) > 1:
            words += [Asked(Word(pair, pair), 1.0) for pair in scripts.bigrams(piece)]
            # Single characters count only in a sentence: in a short word they mislead.
            singles = scripts.han(piece) if len(piece) > _LONGEST_CJK_WORD else []
            words += [
                Asked(Word(single, single), _UNIGRAM_WEIGHT, minor=True) for single in singles
            ]
            continue
        for word in terms.words(piece):
            if word.role != terms.ALIAS:
                minor = word.role == terms.FRAGMENT
                words.append(Asked(word, _MINOR_WEIGHT if minor else 1.0, minor))
    return words


def _without_repeats(words: list[Asked]) -> list[Asked]:
    """Each term in its first place, at its greatest weight."""
    kept: dict[str, Asked] = {}
    for asked in words:
        if (old := kept.get(asked.word.term)) is None or asked.weight > old.weight:
            kept[asked.word.term] = asked
    return list(islice(kept.values(), _TERMS_CONSIDERED))


def as_text(query: str) -> list[Asked]:
    """The words of a query for any kind of item, all of equal weight but for minor ones."""
    return _without_repeats(_words(query))


def _by_subject(text: str) -> list[Asked]:
    """The text's words, weighted by how much they say about its subject.

    Chatter is minor, and a repeated word counts for more, up to three times.
    """
    words = _words(text)
    times = Counter(asked.word.term for asked in words)
    weighed = []
    for word, weight, minor, _ in _without_repeats(words):
        if not minor and chatter.is_chatter(word):
            weight, minor = _MINOR_WEIGHT, True
        count = times[word.term]
        weighed.append(Asked(word, weight * 3 * count / (count + 2), minor))
    return weighed


def as_task(text: str, files: Sequence[str] = ()) -> list[Asked]:
    """The words of a query for learnings, which is a description of the work and its files."""
    of_text = []
    leading_left = _LEADING_TERMS
    for word, weight, minor, _ in _by_subject(text):
        if leading_left:
            weight *= 2
            if not minor:
                leading_left -= 1
        of_text.append(Asked(word, weight, minor))
    whole_paths = [Asked(Word(term, term), 1.0, of_files=True) for term in map(file_term, files)]
    words_of_paths = [
        asked._replace(word=_as_written(asked.word), of_files=True)
        for asked in _words(" ".join(files))
    ]
    return _without_repeats([*of_text, *whole_paths, *words_of_paths])


def _as_written(word: Word) -> Word:
    """The word as a part of a path, whose spelling is never corrected."""
    return word._replace(role=max(word.role, terms.PART))


def with_forms(words: list[Asked], corpus: Corpus) -> dict[Forms, Asked]:
    """The words, keyed by their stems in English and in the corpus's other languages."""
    others = []
    if corpus.frequency((languages.marker(),)):
        others = [name for name in languages.LATIN if corpus.frequency((languages.marker(name),))]

    def forms(word: Word) -> Forms:
        inflects = word.role == terms.PLAIN and word.spelling.isalpha() and word.spelling.isascii()
        if not inflects:
            return (word.term,)
        return word.term, *(languages.term_in(language, word.spelling) for language in others)

    return {forms(asked.word): asked for asked in words}


def with_hints(words: dict[Forms, Asked], corpus: Corpus) -> dict[Forms, Asked]:
    """The words with one more form each: as a part of a path that a learning's ticket changed."""
    if not corpus.frequency((analysis.HINTED,)):
        return words

    def hint(forms: Forms) -> Forms:
        term = (analysis.hint_term(forms[0]),)
        return term if corpus.frequency(term) else ()

    return {forms + hint(forms): asked for forms, asked in words.items()}


def worths(weights: dict[Forms, float], corpus: Corpus, rarity: Rarity) -> dict[Forms, float]:
    """Each word's weight times its rarity. A term that no item holds is the rarest."""
    return {
        forms: weight * rarity(corpus.size, corpus.frequency(forms))
        for forms, weight in weights.items()
    }


def strongest(worths: dict[Forms, float], corpus: Corpus, most: int) -> dict[Forms, float]:
    """The known terms that are worth most, in an order that does not depend on the query's."""
    known = sorted((-worth, forms) for forms, worth in worths.items() if corpus.frequency(forms))
    return {forms: -worth for worth, forms in known[:most]}
