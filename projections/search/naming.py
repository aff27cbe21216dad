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
"""Names that so many files have that they mean nothing without their folder."""

# A learning's score, by how closely it is tied to a file.
_LISTED = 3.0
_MENTIONED = 2.0
_DEFINED = 1.5
_FOLDER = 1.0


def file(state: State, path: str, corpus: Corpus) -> list[Hit]:
    """The learnings on a file, the most closely tied first.

    They have it among their `files`, mention it, name something that it defines, or have a folder
    above it among their `files`.
    """
    pure_path = PurePosixPath(path)
    path = str(pure_path)
    scores = {n: _FOLDER for term in folder_terms(path) for n in corpus.holders(term)}
    scores |= dict.fromkeys(corpus.holders(definition_term(path)), _DEFINED)
    mentioning = islice(_mentioning(state, pure_path, corpus), choosing.CANDIDATES)
    scores |= dict.fromkeys(mentioning, _MENTIONED)
    scores |= dict.fromkeys(corpus.holders(file_term(path)), _LISTED)
    return _best(state, scores)


def identifier(state: State, name: str, corpus: Corpus) -> Iterator[int]:
    """The learnings that name it, newest first. `next_job` is `nextJob`, but not `next-job`."""
    words = terms.words(name)
    if not words:
        return
    with_any_underscores = "_*".join(name.replace("_", ""))
    pattern = rf"(?ai)\b_*{with_any_underscores}_*\b"
    for n in reversed(corpus.holders(words[0].term)[-_TEXTS_READ:]):
        if re.search(pattern, catalog.searchable(state, items.at(state, n))):
            yield n


def any_of(
    state: State, paths: Sequence[str], identifiers: Sequence[str], corpus: Corpus
) -> list[Hit]:
    """The learnings that list or mention any of these files, or name any of these identifiers.

    The best name the most of them, and one that few learnings name counts for more.
    """
    groups = []
    for path in paths:
        groups.append([hit.item.n for hit in file(state, path, corpus) if hit.score > _DEFINED])
    for name in identifiers:
        groups.append(list(islice(identifier(state, name, corpus), choosing.CANDIDATES)))
    scores: dict[int, float] = defaultdict(float)
    for ns in groups:
        for n in ns:
            scores[n] += bm25.rarity_of_learnings(corpus.size, len(ns))
    return _best(state, scores)


def _best(state: State, scores: dict[int, float]) -> list[Hit]:
    """The hits with the highest scores, one for each text. Of equals, the newer comes first."""
    best = sorted(scores, key=lambda n: (scores[n], n), reverse=True)[: choosing.CANDIDATES]
    distinct: dict[int | None, Hit] = {}
    for item in (items.at(state, n) for n in best):
        distinct.setdefault(item.number, Hit(item, scores[item.n]))
    return list(distinct.values())


def _mentioning(state: State, file: PurePosixPath, corpus: Corpus) -> Iterator[int]:
    """The learnings whose text names the file, newest first."""
    holders = min(map(corpus.holders, name_terms(file.name)), key=len, default=[])
    for n in reversed(holders[-_TEXTS_READ:]):
        text = catalog.searchable(state, items.at(state, n))
        if re.search(_mention(file, cjk=not text.isascii()), text):
            yield n


def _mention(file: PurePosixPath, *, cjk: bool) -> str:
    """A pattern for the path or any end of it, but not for the end of another path.

    The name alone does not count if it is an ordinary word, or one that many files have.
    """
    ends = ["/".join(file.parts[at:]) for at in range(len(file.parts))]
    is_a_word = file.name.isalpha() and not file.name.endswith("file")
    if is_a_word or (file.stem in _IN_ANY_FOLDER and len(ends) > 1):
        ends.pop()
    written = "|".join(map(re.escape, ends)) or "(?!)"
    # CJK text puts no space around a path. Its class is slow to compile, so ASCII goes without.
    letter = rf"[^\W{scripts.CJK}]" if cjk else r"\w"
    return rf"(?<!{letter})(?<![./-])(?:\./)?(?:{written})(?!\.?{letter}|[/-])"
