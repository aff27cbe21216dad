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
_SUBJECT_WORDS = 3
_OPENING_WORDS = 6
_TEXTS_READ = 200


def with_plain_matches(
    state: State, prompt: str, corpus: Corpus, near: list[Hit], least: float
) -> list[Hit]:
    """Those of `near` that reach the score `least`, and the plain matches, one for each text.

    Learnings from this very task come first, and other plain matches last.
    """
    words = asking.as_task(prompt)
    hits = [hit for hit in near if hit.score >= least]
    best_score = max((hit.score for hit in hits), default=least)
    of_this_task = [
        Hit(items.at(state, n), best_score) for n in _of_this_task(state, prompt, words, corpus)
    ]
    ns = _on_identifiers(state, prompt, corpus, {hit.item.n for hit in near})
    if not (of_this_task or hits or ns):
        ns = _opening_with(state, words, corpus)
    others = [Hit(items.at(state, n), NEARLY * least) for n in ns]
    distinct: dict[int | None, Hit] = {}
    for hit in (*of_this_task, *hits, *others):
        distinct.setdefault(hit.item.number, hit)
    return list(distinct.values())


def _holding_all(words: list[terms.Word], corpus: Corpus) -> list[int]:
    """The newest learnings that hold every word. Empty if there are no words."""
    if not words:
        return []
    rarest, *others = sorted(words, key=lambda word: corpus.frequency((word.term,)))
    holders = set(corpus.holders(rarest.term))
    for word in others:
        if not holders:
            break
        holders.intersection_update(corpus.holders(word.term))
    return sorted(holders, reverse=True)[:_TEXTS_READ]


def _of_this_task(state: State, prompt: str, words: list[Asked], corpus: Corpus) -> Iterator[int]:
    """The newest few learnings whose task was this very prompt."""
    phrase = terms.phrase(prompt)
    subject = [asked.word for asked in words if not asked.minor]
    tasks = ((n, learnings.task(state, items.at(state, n))) for n in _holding_all(subject, corpus))
    return islice((n for n, task in tasks if terms.phrase(task) == phrase), _FEW)


def _on_identifiers(state: State, prompt: str, corpus: Corpus, near: set[int]) -> list[int]:
    """The learnings that name an identifier of the prompt which few others do, the rarest first.

    If the prompt names it only in passing, the learning must also be `near` to matching by score.
    """
    text = scripts.spaced(prompt)
    is_brief = len(prompt) <= _BRIEF_CHARACTERS
    stressed_text = text if is_brief else " ".join(re.findall(_QUOTED, text))
    stressed = re.findall(_IDENTIFIER, stressed_text, re.ASCII)
    in_passing = re.findall(_IDENTIFIER, text, re.ASCII) if near else []
    groups = []
    for name in islice(dict.fromkeys([*stressed, *in_passing]), _IDENTIFIERS):
        ns = list(islice(naming.identifier(state, name, corpus), _FEW + 1))
        if len(ns) <= _FEW:
            groups.append([n for n in ns if name in stressed or n in near])
    return [n for ns in sorted(groups, key=len) for n in ns]


def _opening_with(state: State, words: list[Asked], corpus: Corpus) -> list[int]:
    """For a short prompt, the few learnings whose first words hold its whole subject."""
    subject = [
        asked.word for asked in words if not (asked.minor or chatter.is_error_word(asked.word))
    ]
    if len(subject) > _SUBJECT_WORDS:
        return []
    openings = {}
    for n in _holding_all(subject, corpus):
        text = learnings.text(state, items.at(state, n))
        opening = " ".join(text.split(maxsplit=_OPENING_WORDS)[:_OPENING_WORDS])
        openings[n] = {word.term for word in terms.words(opening) if word.role <= terms.WHOLE}
    # Of many that open with "tests", the one that also has "run" is meant.
    for required in ([asked.word for asked in words], subject):
        required_terms = {word.term for word in required}
        matches = [n for n, opening in openings.items() if required_terms <= opening]
        if matches:
            return matches if len(matches) <= _FEW else []
    return []
