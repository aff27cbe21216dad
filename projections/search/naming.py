"""The learnings that name a file or an identifier. Importing this loads no numpy."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath

from projections import catalog, items
from projections.search import bm25, choosing
from projections.search.bm25 import Corpus
from projections.search.results import Hit
from projections.search.text import scripts, terms
from projections.search.text.paths import definition_term, file_term, folder_terms, name_terms
from projections.state import State

_TEXTS_READ = 500
_IN_ANY_FOLDER = {"__init__", "__main__", "conftest", "index", "main", "mod", "README", "utils"}
_GIVEN, _MENTIONED, _DEFINED, _FOLDER = 3.0, 2.0, 1.5, 1.0


def file(state: State, path: str, corpus: Corpus) -> list[Hit]:
    """Learnings with this among their `files`, then those that mention it, then those that name
    something it defines, then its folders'."""
    given = PurePosixPath(path)
    path = str(given)
    grades = {n: _FOLDER for term in folder_terms(path) for n in corpus.holders(term)}
    grades |= dict.fromkeys(corpus.holders(definition_term(path)), _DEFINED)
    grades |= dict.fromkeys(
        islice(_mentioning(state, given, corpus), choosing.CANDIDATES), _MENTIONED
    )
    grades |= dict.fromkeys(corpus.holders(file_term(path)), _GIVEN)
    return _best(state, grades)


def identifier(state: State, name: str, corpus: Corpus) -> Iterator[int]:
    """The learnings that name it, newest first. `next_job` is `nextJob`, but not `next-job`."""
    words = terms.words(name)
    whole = "_*".join(name.replace("_", ""))
    for n in reversed(corpus.holders(words[0].term)[-_TEXTS_READ:] if words else []):
        if re.search(rf"(?ai)\b_*{whole}_*\b", catalog.searchable(state, items.at(state, n))):
            yield n


def any_of(
    state: State, paths: Sequence[str], identifiers: Sequence[str], corpus: Corpus
) -> list[Hit]:
    """What few learnings name counts for more. A folder above a file is too loose a tie."""
    found = [
        *([h.item.n for h in file(state, path, corpus) if h.score > _DEFINED] for path in paths),
        *(list(islice(identifier(state, x, corpus), choosing.CANDIDATES)) for x in identifiers),
    ]
    grades: dict[int, float] = defaultdict(float)
    for ns in found:
        for n in ns:
            grades[n] += bm25.rarity_of_learnings(corpus.size, len(ns))
    return _best(state, grades)


def _best(state: State, grades: dict[int, float]) -> list[Hit]:
    best = sorted(grades, key=lambda n: (grades[n], n), reverse=True)[: choosing.CANDIDATES]
    distinct: dict[int | None, Hit] = {}
    for item in (items.at(state, n) for n in best):
        distinct.setdefault(item.number, Hit(item, grades[item.n]))
    return list(distinct.values())


def _mentioning(state: State, file: PurePosixPath, corpus: Corpus) -> Iterator[int]:
    """The learnings whose text names the file, newest first."""
    holders = min(map(corpus.holders, name_terms(file.name)), key=len, default=[])
    for n in reversed(holders[-_TEXTS_READ:]):
        text = catalog.searchable(state, items.at(state, n))
        if re.search(_mention(file, cjk=not text.isascii()), text):
            yield n


def _mention(file: PurePosixPath, *, cjk: bool) -> str:
    """Matches the path or its end, but not the end of another path, nor a name that is a word."""
    ends = ["/".join(file.parts[at:]) for at in range(len(file.parts))]
    is_a_word = file.name.isalpha() and not file.name.endswith("file")
    if is_a_word or (file.stem in _IN_ANY_FOLDER and len(ends) > 1):
        ends.pop()
    written = "|".join(map(re.escape, ends)) or "(?!)"
    # CJK text puts no space around a path. Its class is slow to compile, so ASCII goes without.
    letter = rf"[^\W{scripts.CJK}]" if cjk else r"\w"
    return rf"(?<!{letter})(?<![./-])(?:\./)?(?:{written})(?!\.?{letter}|[/-])"
