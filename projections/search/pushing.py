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
_PROMPT_CHARACTERS = 4000
_WRAPPED_CHARACTERS = 200_000
"""How far the user's own words are looked for, among what their client has put around them."""
_SHORTEST_QUERY = 3.5
"""A shorter prompt counts as this many unknown terms, so one shared word triggers no hook."""
_WORDS_OF_A_LEARNING = 60


def subject(text: str, files: Sequence[str] = ()) -> tuple[str, list[Asked]]:
    """The user's own words, and those of them that say what the text is about."""
    own = chatter.unwrapped(text[:_WRAPPED_CHARACTERS]).strip()[:_PROMPT_CHARACTERS]
    return own, [asked for asked in asking.as_task(own, files) if not asked.minor]


def with_minimum(words: list[Asked], corpus: Corpus, threshold: float) -> tuple[Scored, float]:
    """The scores for these words, and the least that counts. `thresholds` has the formula."""
    weights = {forms: asked.weight for forms, asked in asking.with_forms(words, corpus).items()}
    worths = asking.worths(weights, corpus, bm25.rarity_of_learnings)
    rarity_of_unknown = bm25.rarity_of_learnings(corpus.size, 0)
    expected = math.sqrt(
        max(sum(worths.values()), _SHORTEST_QUERY * rarity_of_unknown) * rarity_of_unknown
    )
    # The more text there is, the higher the best chance match scores.
    crowd = min(corpus.size, corpus.length / _WORDS_OF_A_LEARNING)
    crowding = 0.8 + 0.05 * math.log(max(1, crowd))
    strongest = asking.strongest(worths, corpus, asking.TERMS_OF_A_TASK)
    return corpus.score(strongest, bm25.B_OF_LEARNINGS), threshold * crowding * expected


def matching(
    state: State,
    text: str,
    words: list[Asked],
    corpus: Corpus,
    threshold: float,
    weigh: Weigh | None,
) -> list[Hit]:
    """The best three learnings that the text names by id, or matches well enough.

    A learning on a lookalike, such as another error code, is left out. `weigh` orders the hits, but
    does not affect which reach the threshold.
    """
    scored, least = with_minimum(words, corpus, threshold)
    named = choosing.by_id(state, text, corpus) if any(map(str.isdigit, text)) else []
    scored.drop(named)
    near = choosing.distinct(state, scored, choosing.CANDIDATES, plainly.NEARLY * least)
    hits = plainly.with_plain_matches(state, text, corpus, near, least)
    hits = [hit for hit in hits if hit.item.n not in named]
    if causes := lookalikes.causes(text):
        text_of = partial(catalog.searchable, state)
        hits = [hit for hit in hits if not lookalikes.has_another_cause(causes, text_of(hit.item))]
    if files := lookalikes.files(text):
        hits = _without_same_name_matches(state, hits, files, words, corpus, threshold)
    by_id = [Hit(items.at(state, n), least) for n in named]
    return [*by_id, *choosing.weighed(hits, weigh)][:HITS]


def _without_same_name_matches(
    state: State,
    hits: list[Hit],
    files: lookalikes.Marks,
    words: list[Asked],
    corpus: Corpus,
    threshold: float,
) -> list[Hit]:
    """The hits, less those that match only by a file of the same name in another folder."""

    @cache
    def matching_without(names: str) -> set[int]:
        rest = [asked for asked in words if asked.word.term not in terms.terms_in(names)]
        scored, least = with_minimum(rest, corpus, threshold)
        return {n for n, score in scored.best(choosing.CANDIDATES) if score >= least}

    def still_matches(item: Item) -> bool:
        text_and_files = " ".join([catalog.searchable(state, item), *learnings.files(state, item)])
        names = lookalikes.in_other_folders(files, text_and_files)
        return not names or item.n in matching_without(" ".join(names))

    return [hit for hit in hits if still_matches(hit.item)]
