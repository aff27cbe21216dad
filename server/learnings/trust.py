"""What a learning's track record does to its rank, and how it is marked."""

from dataclasses import replace

from projections.items import Item
from projections.learnings import evidence
from projections.learnings.rows import Learning
from projections.learnings.visible import Visible
from projections.search.results import Hit, Results
from server.pipeline.call import Look

_VOTE_SWING = 0.2
"""The most that votes move a score, up or down."""
_ECHO_WEIGHT = 0.5
MOST_WEIGHT = 1 + _VOTE_SWING


def weight(look: Look, learning: Item) -> float:
    """A factor around 1 for its score, from its votes, its echoes and whether it is stale."""
    state = look.state
    votes = evidence.record(state, learning)
    lead = (votes.helped - votes.unanswered) / (votes.helped + votes.unanswered + 2)
    orphaned = evidence.withdrawn_originals(state, learning)
    return (1 + _VOTE_SWING * lead) * (_ECHO_WEIGHT if orphaned else 1) * look.stale.weigh(learning)


def corrections_first(visible: Visible, found: Results, limit: int) -> Results:
    """The results, with the correction of an echo's original put ahead of that echo."""
    matched = {hit.item.number: hit for hit in found.hits}
    hits: dict[int | None, Hit] = {}  # By text, as learnings with one text show as one.
    for hit in found.hits:
        newer = evidence.correction_of(visible.state, hit.item)
        if newer and visible.shows(newer):
            own = matched.get(newer.number) or Hit(newer, 0.0)
            hits.setdefault(newer.number, replace(own, score=max(own.score, hit.score)))
        hits.setdefault(hit.item.number, hit)
    return replace(found, hits=list(hits.values())[:limit])


def phrases(row: Learning) -> list[str]:
    """Its track record, in a few words for a list."""
    marks = {
        f"helped {row.helped}": row.helped,
        f"misled {row.misled}": row.misled,
        "DISPUTED": row.disputed,
        "repeats a WITHDRAWN learning": row.original_withdrawn,
    }
    return [phrase for phrase, holds in marks.items() if holds]
