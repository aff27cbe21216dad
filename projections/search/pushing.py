"""What is worth showing to an agent that did not ask. Importing this loads no numpy.

A search returns everything that shares a word with the query. Here, a match must reach a threshold.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial

from projections import catalog, items
from projections.items import Item
from projections.learnings import learnings
from projections.search import asking, bm25, choosing, plainly
from projections.search.asking import Asked
from projections.search.bm25 import Corpus, Scored
from projections.search.choosing import Weigh
from projections.search.results import Hit
from projections.search.text import chatter, lookalikes, terms
from projections.state import State

Allowed = Callable[[Item], bool]
HITS = 3
_PROMPT_CHARACTERS, _WRAPPED_CHARACTERS = 4000, 200_000
_SHORTEST_QUERY = 3.5
"""A shorter prompt counts as this many unknown terms, so one shared word triggers no hook."""
_WORDS_OF_A_LEARNING = 60


def subject(text: str, files: Sequence[str] = ()) -> tuple[str, list[Asked]]:
    """The user's own words, and those of them that say what the text is about."""
    own = chatter.unwrapped(text[:_WRAPPED_CHARACTERS]).strip()[:_PROMPT_CHARACTERS]
    return own, [each for each in asking.as_task(own, files) if not each.minor]


def with_minimum(asked: list[Asked], corpus: Corpus, threshold: float) -> tuple[Scored, float]:
    """The scores, and the minimum significant score. `thresholds` has the formula."""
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
    near = choosing.distinct(state, scored, choosing.CANDIDATES, plainly.NEARLY * least)
    hits = plainly.with_plain_matches(state, text, corpus, near, least)
    hits = [hit for hit in hits if hit.item.n not in named]
    if causes := lookalikes.causes(text):
        text_of = partial(catalog.searchable, state)
        hits = [hit for hit in hits if not lookalikes.has_another_cause(causes, text_of(hit.item))]
    if files := lookalikes.files(text):
        hits = _without_same_name_matches(state, hits, files, asked, corpus, threshold)
    first = [Hit(items.at(state, n), least) for n in named]
    return [*first, *choosing.weighed(hits, weigh)][:HITS]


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
