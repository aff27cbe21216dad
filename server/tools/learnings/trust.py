"""What a learning's track record does to its rank, and how it is marked."""

from dataclasses import replace
from typing import Any

from projections.items import Item
from projections.search.results import Hit, Results
from projections.state import State
from projections.systems import evidence, succession
from server.call import Look

_VOTE_SWING = 0.2
"""The most that votes move a score, up or down."""
_ECHO_WEIGHT = 0.5


def weight(look: Look, learning: Item) -> float:
    """A factor around 1 for its score."""
    state = look.state
    of = evidence.record(state, learning)
    lead = (of.helped - of.unanswered) / (of.helped + of.unanswered + 2)
    orphaned = evidence.withdrawn_originals(state, learning)
    return (1 + _VOTE_SWING * lead) * (_ECHO_WEIGHT if orphaned else 1) * look.stale.weigh(learning)


def correction_of(state: State, echo: Item) -> Item | None:
    """What replaced the learning that this one repeats."""
    newer = (succession.correction(state, e.id) for e in evidence.withdrawn_originals(state, echo))
    return next((each for each in newer if each and each.n != echo.n), None)


def corrections_first(state: State, found: Results, limit: int) -> Results:
    """An echo never outranks the correction of its original, however well its words match."""
    matched = {hit.item.number: hit for hit in found.hits}
    hits: dict[int | None, Hit] = {}  # By text, as learnings with one text show as one.
    for hit in found.hits:
        if newer := correction_of(state, hit.item):
            own = matched.get(newer.number) or Hit(newer, 0.0)
            hits.setdefault(newer.number, replace(own, score=max(own.score, hit.score)))
        hits.setdefault(hit.item.number, hit)
    return replace(found, hits=list(hits.values())[:limit])


def fields(state: State, learning: Item) -> dict[str, Any]:
    """For its row."""
    of, originals = evidence.record(state, learning), evidence.originals(state, learning)
    withdrawn = evidence.withdrawn_originals(state, learning) if originals else []
    newer = correction_of(state, learning) if withdrawn else None
    flags = {
        "disputed": of.disputed,
        "echo_of": [each.id for each in originals],
        "original_withdrawn": bool(withdrawn),
        "correction": newer and newer.id,
    }
    return {"helped": of.helped, "misled": of.misled} | {k: v for k, v in flags.items() if v}


def phrases(row: dict[str, Any]) -> list[str]:
    """The same for a line, from those fields."""
    said = [f"{vote} {row[vote]}" for vote in ("helped", "misled") if row.get(vote)]
    said += ["DISPUTED"] if row.get("disputed") else []
    return said + (["repeats a WITHDRAWN learning"] if row.get("original_withdrawn") else [])
