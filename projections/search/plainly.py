"""Matches that are plain to a reader, though they share too few rare words to score well.

Importing this loads no numpy.
"""

import re
from collections.abc import Iterator
from itertools import islice

from projections import items
from projections.learnings import learnings
from projections.search import asking, naming
from projections.search.asking import Asked
from projections.search.bm25 import Corpus
from projections.search.results import Hit
from projections.search.text import chatter, scripts, terms
from projections.state import State

_IDENTIFIER = (
    r"(?<![\w/])(?:_*[A-Za-z][A-Za-z0-9]*+_++[A-Za-z0-9]|[A-Za-z][a-z0-9]++[A-Z][a-z])\w*+"
    r"(?!/|\.(?:[a-z]{1,3}|json|toml|yaml)\b(?!\())"
)
"""In snake case or camel case, and no part of a path."""
_QUOTED = r"(?<![`\w])`([^`\s]{1,200})`"
_IDENTIFIERS = 20
_BRIEF_CHARACTERS = 200
"""A longer prompt names many identifiers in passing, and stresses one by backticks."""
NEARLY = 0.85
"""The share of the minimum score that is enough with an identifier named in passing."""
_FEW = 3
"""If more learnings than this match in one way, that way picks none of them out."""
_SUBJECT_WORDS, _OPENING_WORDS = 3, 6
_TEXTS_READ = 200


def with_plain_matches(
    state: State, prompt: str, corpus: Corpus, near: list[Hit], least: float
) -> list[Hit]:
    """Those of `near` that reach the score `least`, and the plain matches."""
    asked = asking.as_task(prompt)
    hits = [hit for hit in near if hit.score >= least]
    best = max((hit.score for hit in hits), default=least)
    first = [Hit(items.at(state, n), best) for n in _of_this_task(state, prompt, asked, corpus)]
    more = _on_identifiers(state, prompt, corpus, {hit.item.n for hit in near})
    if not (first or hits or more):
        more = _opening_with(state, asked, corpus)
    distinct: dict[int | None, Hit] = {}
    for hit in (*first, *hits, *(Hit(items.at(state, n), NEARLY * least) for n in more)):
        distinct.setdefault(hit.item.number, hit)
    return list(distinct.values())


def _holding_all(words: list[terms.Word], corpus: Corpus) -> list[int]:
    """The newest learnings that hold every word."""
    held: set[int] | None = None
    for word in sorted(words, key=lambda each: corpus.frequency((each.term,))):
        holders = corpus.holders(word.term)
        if not (held := set(holders) if held is None else held.intersection(holders)):
            break
    return sorted(held or (), reverse=True)[:_TEXTS_READ]


def _of_this_task(state: State, prompt: str, asked: list[Asked], corpus: Corpus) -> Iterator[int]:
    """Those whose task was this very prompt."""
    wanted, subject = terms.phrase(prompt), [each.word for each in asked if not each.minor]
    tasks = ((n, learnings.task(state, items.at(state, n))) for n in _holding_all(subject, corpus))
    return islice((n for n, task in tasks if terms.phrase(task) == wanted), _FEW)


def _on_identifiers(state: State, prompt: str, corpus: Corpus, near: set[int]) -> list[int]:
    """Those that name an identifier of the prompt which few others do, the rarest first."""
    spaced = scripts.spaced(prompt)
    meant = spaced if len(prompt) <= _BRIEF_CHARACTERS else " ".join(re.findall(_QUOTED, spaced))
    stressed = re.findall(_IDENTIFIER, meant, re.ASCII)
    names = dict.fromkeys([*stressed, *re.findall(_IDENTIFIER, spaced if near else "", re.ASCII)])
    found = []
    for name in islice(names, _IDENTIFIERS):
        ns = list(islice(naming.identifier(state, name, corpus), _FEW + 1))
        if len(ns) <= _FEW:
            found.append([n for n in ns if name in stressed or n in near])
    return [n for ns in sorted(found, key=len) for n in ns]


def _opening_with(state: State, asked: list[Asked], corpus: Corpus) -> list[int]:
    """For a short prompt, those whose first words hold its whole subject."""
    subject = [x.word for x in asked if not (x.minor or chatter.is_error_word(x.word))]
    if len(subject) > _SUBJECT_WORDS:
        return []
    openings = {}
    for n in _holding_all(subject, corpus):
        text = learnings.text(state, items.at(state, n))
        opening = " ".join(text.split(maxsplit=_OPENING_WORDS)[:_OPENING_WORDS])
        openings[n] = {word.term for word in terms.words(opening) if word.role <= terms.WHOLE}
    # Of many that open with "tests", the one that also has "run" is meant.
    for words in ([each.word for each in asked], subject):
        found = [n for n, opening in openings.items() if all(x.term in opening for x in words)]
        if found:
            return found if len(found) <= _FEW else []
    return []
