"""From scores to hits. Importing this loads no numpy."""

import re
from collections.abc import Callable
from dataclasses import replace

from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.search.bm25 import Corpus, Scored
from projections.search.results import Hit
from projections.search.text import scripts
from projections.state import State

Weigh = Callable[[Item], float]
"""A factor around 1 for a candidate's score."""
CANDIDATES = 30
"""How many of the best are weighed."""
_LEAST_WEIGHT = 0.01
_START_OF_AN_ID = re.compile(r"[0-9a-fA-F]{8}[-0-9a-fA-F]*")
_MOST_IDS = 8
_MOST_CHUNKS = 1000
_REPEATED = """SELECT value FROM json_each(?) WHERE EXISTS
    (SELECT 1 FROM items WHERE number = value AND kind = 'learning' AND number != n)"""


def hits_of(state: State, best: list[tuple[int, float]]) -> list[Hit]:
    """A hit for each item's number and score, in the same order."""
    ns = [n for n, _ in best]
    where = "WHERE n IN (SELECT value FROM json_each(?))"
    by_n = {item.n: item for item in items.select(state, where, str(ns))}
    return [Hit(by_n.get(n) or items.at(state, n), score) for n, score in best]


def distinct(state: State, scored: Scored, limit: int, least: float = 0.0) -> list[Hit]:
    """The best learnings that score at least `least`. Those with the same text are one hit.

    It drops them from `scored` as it goes.
    """
    hits: dict[int | None, Hit] = {}
    while len(hits) < limit:
        best = [(n, score) for n, score in scored.best(limit - len(hits)) if score >= least]
        if not best:
            break
        batch = hits_of(state, best)
        repeated_texts = set(state.column(_REPEATED, str([hit.item.number for hit in batch])))
        for hit in batch:
            if (text_number := hit.item.number) not in repeated_texts:
                hits[text_number] = hit
            elif text_number not in hits:
                twins = learnings.with_its_text(state, hit.item)
                hits[text_number] = replace(hit, times=scored.drop(twins))
        scored.drop([n for n, _ in best])
    return list(hits.values())


def weighed(hits: list[Hit], weigh: Weigh | None) -> list[Hit]:
    """The hits with their scores multiplied by their weights, best first."""
    if weigh is None:
        return hits
    scaled = (
        Hit(hit.item, hit.score * max(weigh(hit.item), _LEAST_WEIGHT), hit.times) for hit in hits
    )
    return sorted(scaled, key=lambda hit: -hit.score)


def best_weighed(hits: list[Hit], weigh: Weigh | None, limit: int, ceiling: float) -> list[Hit]:
    """The first `limit` of `weighed`, for hits in order of score and weights up to `ceiling`.

    Weighing reads the state and the checkout, so it stops where no later hit can catch up.
    """
    best = weighed(hits[:limit], weigh)
    for hit in hits[limit:]:
        if hit.score * ceiling <= best[-1].score:
            break
        best = sorted([*best, *weighed([hit], weigh)], key=lambda kept: -kept.score)[:limit]
    return best


def by_id(state: State, query: str, corpus: Corpus) -> list[int]:
    """The items in scope that the query names by id. A ticket stands for its learnings too."""
    named: list[int] = []
    for candidate in _possible_ids(query)[:_MOST_IDS]:
        first = last = candidate.encode(errors="replace").decode()
        if _START_OF_AN_ID.fullmatch(candidate):
            first = candidate.lower()
            last = f"{first}~"  # This sorts after every id that starts so.
        for item in items.select(state, "WHERE id BETWEEN ? AND ? LIMIT 100", first, last):
            under = items.under(state, item.id, ["learning"]) if item.kind == "ticket" else []
            named += [meant.n for meant in (item, *under) if meant.n in corpus]
    return list(dict.fromkeys(named))


def _possible_ids(query: str) -> list[str]:
    """The stretches of the query that could be ids. A query of one word always could."""
    chunks = query.split(maxsplit=_MOST_CHUNKS)[:_MOST_CHUNKS]
    chunks = [chunk.strip("\"'`“”()[]<>,.:;?!") for chunk in chunks]
    candidates = [chunk for chunk in chunks if len(chunks) == 1 or _may_be_id(chunk)]
    if query.isascii():
        return candidates
    # CJK text puts no space around an id.
    spaced = scripts.spaced(query).split()[:_MOST_CHUNKS]
    return [*filter(_START_OF_AN_ID.fullmatch, spaced), *candidates]


def _may_be_id(chunk: str) -> bool:
    """Whether it is the start of a UUID, or else neither a word nor a number."""
    if _START_OF_AN_ID.fullmatch(chunk):
        return True
    return len(chunk) > 3 and not (chunk.isalpha() or chunk.isdecimal()) and "'" not in chunk
