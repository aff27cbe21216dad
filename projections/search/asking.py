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

TERMS, TERMS_OF_A_TASK = 32, 64
"""A longer query is cut to the terms that are worth most."""
_TERMS_CONSIDERED = 1000
_LEADING_TERMS = 12
"""A task usually starts with its subject, so these count twice."""
_MINOR_WEIGHT, _UNIGRAM_WEIGHT = 0.2, 0.3
_LONGEST_CJK_WORD = 4
Rarity = Callable[[int, int], float]


class Asked(NamedTuple):
    word: Word
    weight: float
    minor: bool = False
    """Affects ranking, but never triggers a hook."""
    of_files: bool = False
    """From the task's files, and not from the query's text."""


def _words(query: str) -> list[Asked]:
    """In order, with repeats. Stop words and filler are left out, unless nothing else is left."""
    found = [each for chunk in scripts.normalise(query).split() for each in _of_chunk(chunk)]
    spellings = {each.word.spelling for each in found}
    named = [*languages.detect(spellings, spellings), "ru"]
    filler = spellings & frozenset().union(*map(languages.filler, named))
    content = [each for each in found if not (each.word.stop or each.word.spelling in filler)]
    return content or [each._replace(minor=True) for each in found]


def _of_chunk(chunk: str) -> list[Asked]:
    found = []
    for piece in [chunk] if chunk.isascii() else scripts.split_from_ascii(chunk):
        if scripts.is_cjk(piece) and len(piece) > 1:
            found += [Asked(Word(pair, pair), 1.0) for pair in scripts.bigrams(piece)]
            # Single characters count only in a sentence: in a short word they mislead.
            singles = scripts.han(piece) if len(piece) > _LONGEST_CJK_WORD else []
            found += [Asked(Word(each, each), _UNIGRAM_WEIGHT, True) for each in singles]
            continue
        for word in terms.words(piece):
            if word.role != terms.ALIAS:
                minor = word.role == terms.FRAGMENT
                found.append(Asked(word, _MINOR_WEIGHT if minor else 1.0, minor))
    return found


def _once(found: list[Asked]) -> list[Asked]:
    """Each term in its first place, at its greatest weight."""
    kept: dict[str, Asked] = {}
    for each in found:
        if (old := kept.get(each.word.term)) is None or each.weight > old.weight:
            kept[each.word.term] = each
    return list(islice(kept.values(), _TERMS_CONSIDERED))


def as_text(query: str) -> list[Asked]:
    return _once(_words(query))


def _by_subject(text: str) -> list[Asked]:
    """Chatter is minor, and a word counts for more by being repeated, up to three times."""
    found = _words(text)
    times = Counter(each.word.term for each in found)
    weighed = []
    for word, weight, minor, _ in _once(found):
        if not minor and chatter.is_chatter(word):
            weight, minor = _MINOR_WEIGHT, True
        count = times[word.term]
        weighed.append(Asked(word, weight * 3 * count / (count + 2), minor))
    return weighed


def as_task(text: str, files: Sequence[str] = ()) -> list[Asked]:
    """For learnings, which are asked for by a description of the work in hand."""
    weighed, leading = [], _LEADING_TERMS
    for word, weight, minor, _ in _by_subject(text):
        weighed.append(Asked(word, 2 * weight if leading else weight, minor))
        leading -= bool(leading and not minor)
    exact = [Asked(Word(term, term), 1.0) for term in map(file_term, files)]
    named = [each._replace(word=_as_written(each.word)) for each in _words(" ".join(files))]
    return _once([*weighed, *(each._replace(of_files=True) for each in (*exact, *named))])


def _as_written(word: Word) -> Word:
    """Marks a word of a path so that its spelling is not corrected."""
    return word._replace(role=max(word.role, terms.PART))


def with_forms(asked: list[Asked], corpus: Corpus) -> dict[Forms, Asked]:
    """Each word with its stems in the languages that the scope has texts in."""
    others = []
    if corpus.frequency((languages.marker(),)):
        others = [each for each in languages.LATIN if corpus.frequency((languages.marker(each),))]

    def forms(word: Word) -> Forms:
        inflects = word.role == terms.PLAIN and word.spelling.isalpha() and word.spelling.isascii()
        return word.term, *(languages.term_in(each, word.spelling) for each in others if inflects)

    return {forms(each.word): each for each in asked}


def with_hints(words: dict[Forms, Asked], corpus: Corpus) -> dict[Forms, Asked]:
    """Each word also as a part of a path that a learning's ticket changed."""
    if not corpus.frequency((analysis.HINTED,)):
        return words

    def hint(forms: Forms) -> Forms:
        term = (analysis.hint_term(forms[0]),)
        return term if corpus.frequency(term) else ()

    return {forms + hint(forms): each for forms, each in words.items()}


def worths(weights: dict[Forms, float], corpus: Corpus, rarity: Rarity) -> dict[Forms, float]:
    """Weight times rarity. A term that no item holds is the rarest."""
    return {
        forms: weight * rarity(corpus.size, corpus.frequency(forms))
        for forms, weight in weights.items()
    }


def strongest(worths: dict[Forms, float], corpus: Corpus, most: int) -> dict[Forms, float]:
    """The known terms that are worth most, in an order that does not depend on the query's."""
    known = sorted((-worth, forms) for forms, worth in worths.items() if corpus.frequency(forms))
    return {forms: -worth for worth, forms in known[:most]}
