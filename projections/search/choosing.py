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
_IDS = 8
_REPEATED = """SELECT value FROM json_each(?) WHERE EXISTS
    (SELECT 1 FROM items WHERE number = value AND kind = 'learning' AND number != n)"""


def hits_of(state: State, best: list[tuple[int, float]]) -> list[Hit]:
    ns = [n for n, _ in best]
    wanted = "WHERE n IN (SELECT value FROM json_each(?))"
    found = {item.n: item for item in items.select(state, wanted, str(ns))}
    return [Hit(found.get(n) or items.at(state, n), score) for n, score in best]


def distinct(state: State, scored: Scored, limit: int, least: float = 0.0) -> list[Hit]:
    """The best learnings, down to a score. Those with the same text come as one hit."""
    hits: dict[int | None, Hit] = {}
    while len(hits) < limit:
        best = [(n, score) for n, score in scored.best(limit - len(hits)) if score >= least]
        if not best:
            break
        found = hits_of(state, best)
        repeated = set(state.column(_REPEATED, str([hit.item.number for hit in found])))
        for hit in found:
            if (text := hit.item.number) not in repeated:
                hits[text] = hit
            elif text not in hits:
                twins = learnings.with_its_text(state, hit.item)
                hits[text] = replace(hit, times=scored.drop(twins))
        scored.drop([n for n, _ in best])
    return list(hits.values())


def weighed(hits: list[Hit], weigh: Weigh | None) -> list[Hit]:
    if weigh is None:
        return hits
    scaled = (Hit(h.item, h.score * max(weigh(h.item), _LEAST_WEIGHT), h.times) for h in hits)
    return sorted(scaled, key=lambda hit: -hit.score)


def best_weighed(hits: list[Hit], weigh: Weigh | None, limit: int, ceiling: float) -> list[Hit]:
    """The first `limit` of `weighed`, for hits in order of score and weights up to `ceiling`.

    Weighing reads the state and the checkout, so it stops where no later hit can catch up.
    """
    best = weighed(hits[:limit], weigh)
    for hit in hits[limit:]:
        if hit.score * ceiling <= best[-1].score:
            break
        best = sorted([*best, *weighed([hit], weigh)], key=lambda each: -each.score)[:limit]
    return best


def by_id(state: State, query: str, corpus: Corpus) -> list[int]:
    """The items in scope that the query names by id. A ticket stands for its learnings too."""
    chunks = [chunk.strip("\"'`“”()[]<>,.:;?!") for chunk in query.split(maxsplit=1000)[:1000]]
    wanted = [each for each in chunks if len(chunks) == 1 or _may_be_id(each)]
    if not query.isascii():  # CJK text puts no space around an id.
        wanted[:0] = filter(_START_OF_AN_ID.fullmatch, scripts.spaced(query).split()[:1000])
    found: list[int] = []
    for chunk in wanted[:_IDS]:
        first = last = chunk.encode(errors="replace").decode()
        if _START_OF_AN_ID.fullmatch(chunk):
            first, last = chunk.lower(), f"{chunk.lower()}~"
        for item in items.select(state, "WHERE id BETWEEN ? AND ? LIMIT 100", first, last):
            under = items.under(state, item.id, ["learning"]) if item.kind == "ticket" else []
            found += [each.n for each in (item, *under) if each.n in corpus]
    return list(dict.fromkeys(found))


def _may_be_id(chunk: str) -> bool:
    if _START_OF_AN_ID.fullmatch(chunk):
        return True
    return len(chunk) > 3 and not (chunk.isalpha() or chunk.isdecimal()) and "'" not in chunk
