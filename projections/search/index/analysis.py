"""What is indexed of an item. Importing this loads no numpy."""

from collections import Counter
from typing import NamedTuple

from projections import catalog
from projections.items import Item
from projections.learnings import learnings
from projections.search.text import languages, terms
from projections.search.text.paths import definition_term, file_term
from projections.state import State
from projections.systems import work

_TIMES_A_PATH_COUNTS = 3
_OPENING_WORDS = 20
HINTED = "hint:"
"""The term of every learning that has a `hint_term`."""


class Analysed(NamedTuple):
    """A text as the index takes it."""

    counts: Counter[str]
    """How often it has each term."""
    length: int
    """The number of words, without stop words."""
    spellings: set[str]


def analyse(text: str) -> Analysed:
    """A text's terms, in English and in any other language that it is written in."""
    words = terms.words(text)
    content = [spelling for _, spelling, stop, _ in words if not stop]
    counts, spellings = Counter([word[0] for word in words]), set(content)
    # English stop words are their own stems, nearly all, so the terms can stand for them.
    for language in languages.detect(spellings, counts):
        counts.update(
            languages.term_in(language, spelling) for spelling in content if spelling.isalpha()
        )
        counts[languages.marker()] = counts[languages.marker(language)] = 1
    return Analysed(counts, len(content), spellings)


def analyse_item(state: State, item: Item) -> Analysed:
    """An item's terms. A learning also gets terms for the files that it concerns."""
    if item.kind != "learning":
        return analyse(catalog.searchable(state, item))
    files = tuple(learnings.files(state, item))
    analysed = analyse_learning(learnings.text(state, item), learnings.task(state, item), files)
    analysed.counts.update(map(definition_term, work.defining(state, item)))
    if not files and (changed := work.changed_with(state, item)):
        hints = [word.term for word in terms.words(" ".join(changed))]
        analysed.counts.update(dict.fromkeys(map(hint_term, hints), _TIMES_A_PATH_COUNTS))
        analysed.counts.update([HINTED, *(hint_term(file_term(path)) for path in changed)])
    return analysed


def analyse_learning(text: str, task: str, files: tuple[str, ...]) -> Analysed:
    """A learning's terms. Its task counts twice, or without one its opening words.

    Paths add no length, so that naming many does not lower a score.
    """
    subject = [task, task] if task else text.split(maxsplit=_OPENING_WORDS)[:_OPENING_WORDS]
    analysed = analyse(" ".join([text, *subject]))
    if files:
        words = terms.words(" ".join(files))
        analysed.counts.update(dict.fromkeys((word.term for word in words), _TIMES_A_PATH_COUNTS))
        analysed.counts.update(map(file_term, files))
        analysed.spellings.update(word.spelling for word in words)
    return analysed


def hint_term(term: str) -> str:
    """A term of a path that a learning's ticket changed. Searches use it, and hooks do not."""
    return f"{HINTED}{term}"
