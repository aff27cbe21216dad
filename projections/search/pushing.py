"""What is worth showing to an agent that did not ask. Importing this loads no numpy.

A search returns everything that shares a word with the query. Here, a match must reach a threshold.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import PurePosixPath

from projections import catalog, items
from projections.items import Item
from projections.learnings import learnings
from projections.search import asking, bm25, choosing
from projections.search.asking import Asked
from projections.search.bm25 import Corpus, Scored
from projections.search.choosing import Weigh
from projections.search.index import analysis
from projections.search.results import Hit
from projections.search.text import chatter, lookalikes, scripts, terms
from projections.state import State

Allowed = Callable[[Item], bool]
HITS = 3
_PROMPT_CHARACTERS, _WRAPPED_CHARACTERS = 4000, 200_000
_SHORTEST_QUERY = 3.5
"""A shorter prompt counts as this many unknown terms, so one shared word triggers no hook."""
_WORDS_OF_A_LEARNING = 60
_TEXTS_READ = 500
_IN_ANY_FOLDER = {"__init__", "__main__", "conftest", "index", "main", "mod", "README", "utils"}
_GIVEN, _MENTIONED, _FOLDER = 3.0, 2.0, 1.0


def subject(text: str, files: Sequence[str] = ()) -> tuple[str, list[Asked]]:
    """The user's own words, and those of them that say what the text is about."""
    own = chatter.unwrapped(text[:_WRAPPED_CHARACTERS]).strip()[:_PROMPT_CHARACTERS]
    return own, [each for each in asking.as_task(own, files) if not each.minor]


def error_subject(output: str) -> tuple[str, list[Asked]]:
    """As `subject`, for what a command that failed has printed."""
    own = chatter.without_places(output[:_PROMPT_CHARACTERS])
    return own, [each for each in asking.as_error(own) if not each.minor]


def with_minimum(asked: list[Asked], corpus: Corpus, threshold: float) -> tuple[Scored, float]:
    """The scores, and the minimum significant score. docs/search.md has the rule."""
    weights = {forms: each.weight for forms, each in asking.with_forms(asked, corpus).items()}
    worths = asking.worths(weights, corpus, bm25.rarity_of_learnings)
    unseen = bm25.rarity_of_learnings(corpus.size, 0)
    expected = math.sqrt(max(sum(worths.values()), _SHORTEST_QUERY * unseen) * unseen)
    # The more text there is, the higher the best chance match scores.
    crowd = min(corpus.size, corpus.length / _WORDS_OF_A_LEARNING)
    crowding = 0.8 + 0.05 * math.log(max(1, crowd))
    strongest = asking.strongest(worths, corpus, asking.TERMS_OF_A_TASK)
    return corpus.score(strongest, bm25.B_OF_LEARNINGS), threshold * crowding * expected


def matching(
    state: State,
    text: str,
    asked: list[Asked],
    corpus: Corpus,
    threshold: float,
    weigh: Weigh | None,
) -> list[Hit]:
    """`weigh` orders the hits, but does not affect which reach the threshold."""
    scored, least = with_minimum(asked, corpus, threshold)
    named = choosing.by_id(state, text, corpus) if any(map(str.isdigit, text)) else []
    scored.drop(named)
    hits = choosing.distinct(state, scored, choosing.CANDIDATES, least)
    if causes := lookalikes.causes(text):
        text_of = partial(catalog.searchable, state)
        hits = [hit for hit in hits if not lookalikes.has_another_cause(causes, text_of(hit.item))]
    if files := lookalikes.files(text):
        hits = _without_same_name_matches(state, hits, files, asked, corpus, threshold)
    return [*(Hit(items.at(state, n), least) for n in named), *choosing.weighed(hits, weigh)][:HITS]


def _without_same_name_matches(
    state: State,
    hits: list[Hit],
    files: lookalikes.Marks,
    asked: list[Asked],
    corpus: Corpus,
    threshold: float,
) -> list[Hit]:
    """A learning on a file of the same name in another folder must match without that name."""

    @cache
    def matching_without(names: str) -> set[int]:
        rest = [each for each in asked if each.word.term not in terms.terms_in(names)]
        scored, least = with_minimum(rest, corpus, threshold)
        return {n for n, score in scored.best(choosing.CANDIDATES) if score >= least}

    def still_matches(item: Item) -> bool:
        own = " ".join([catalog.searchable(state, item), *learnings.files(state, item)])
        names = lookalikes.in_other_folders(files, own)
        return not names or item.n in matching_without(" ".join(names))

    return [hit for hit in hits if still_matches(hit.item)]


def naming(state: State, path: str, corpus: Corpus) -> list[Hit]:
    """Learnings with this among their `files`, then those that mention it, then its folders'."""
    file = PurePosixPath(path)
    grades = {
        n: _FOLDER for above in file.parents for n in corpus.holders(analysis.file_term(str(above)))
    }
    grades |= dict.fromkeys(
        islice(_mentioning(state, file, corpus), choosing.CANDIDATES), _MENTIONED
    )
    grades |= dict.fromkeys(corpus.holders(analysis.file_term(str(file))), _GIVEN)
    best = sorted(grades, key=lambda n: (grades[n], n), reverse=True)[: choosing.CANDIDATES]
    distinct: dict[int | None, Hit] = {}
    for item in (items.at(state, n) for n in best):
        distinct.setdefault(item.number, Hit(item, grades[item.n]))
    return list(distinct.values())


def _mentioning(state: State, file: PurePosixPath, corpus: Corpus) -> Iterator[int]:
    """The learnings whose text names the file, newest first."""
    words = terms.words(file.name)
    # A CJK name has no term of its own, so its rarest character or pair stands for it.
    wanted = words[:1] if file.name.isascii() else words
    holders = min((corpus.holders(word.term) for word in wanted), key=len, default=[])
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
