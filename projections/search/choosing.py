"""From scores to hits. Importing this loads no numpy."""

import re
from collections.abc import Callable
from dataclasses import replace

from projections import items
from projections.items import Item
from projections.search.bm25 import Corpus, Scored
from projections.search.results import Hit
from projections.state import State
from projections.systems.learnings import with_its_text

Weigh = Callable[[Item], float]
"""A factor around 1 for a candidate's score."""
CANDIDATES = 30
"""How many of the best are weighed."""
_LEAST_WEIGHT = 0.01
_START_OF_AN_ID = re.compile(r"[0-9a-fA-F]{8}[-0-9a-fA-F]*")
_IDS = 8


def learnings(state: State, scored: Scored, limit: int, least: float = 0.0) -> list[Hit]:
    """The best, down to a score. Learnings with the same text come as one hit."""
    hits: list[Hit] = []
    while len(hits) < limit and (best := scored.best(limit - len(hits))):
        dropped: set[int] = set()
        for n, score in best:
            if score < least:
                return hits
            if n not in dropped:
                learning = items.at(state, n)
                twins = with_its_text(state, learning)
                hits.append(Hit(learning, score, scored.drop([*{n, *twins}])))
                dropped.update(twins)
    return hits


def weighed(hits: list[Hit], weigh: Weigh | None) -> list[Hit]:
    if weigh is None:
        return hits
    scaled = (replace(hit, score=hit.score * max(weigh(hit.item), _LEAST_WEIGHT)) for hit in hits)
    return sorted(scaled, key=lambda hit: -hit.score)


def by_id(state: State, query: str, corpus: Corpus) -> list[int]:
    """The items in scope that the query names by id. A ticket stands for its learnings too."""
    chunks = [chunk.strip("\"'`“”()[]<>,.:;?!") for chunk in query.split(maxsplit=1000)[:1000]]
    found: list[int] = []
    for chunk in [each for each in chunks if len(chunks) == 1 or _may_be_id(each)][:_IDS]:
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
