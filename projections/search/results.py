"""What a search is over, and what it returns. Importing this loads neither numpy nor Whoosh."""

import math
from dataclasses import dataclass, field

from projections import items
from projections.items import Item
from projections.state import State


@dataclass(frozen=True)
class Scope:
    """Which items a search is over. Whatever is left out does not narrow it."""

    kinds: tuple[str, ...] = ()
    within: str | tuple[str, ...] | None = None
    """The projects or the library that an item's `scope` must be among."""
    tag: str | None = None
    low: int | None = None
    high: int | None = None
    """Bounds on an item's `number`, such as a theory's step."""
    hidden_too: bool = False
    only: tuple[int, ...] | None = None
    without: frozenset[int] = frozenset()
    """These two list items by their `n`."""


@dataclass(frozen=True)
class Hit:
    item: Item
    score: float
    """Higher is better."""
    times: int = 1
    """How many learnings in scope have this text."""


@dataclass(frozen=True)
class Results:
    hits: list[Hit] = field(default_factory=list)
    total: int = 0
    """How many items matched."""
    searched: int = 0
    """How many were in scope."""
    terms: frozenset[str] = frozenset()
    as_of: int | None = None
    """The seq that the search saw."""
    notes: tuple[str, ...] = ()
    full_score: float = 0.0
    """The score of an item of average length that holds each word of the query once."""

    def shortfall(self, hit: Hit) -> float:
        """How far a hit is from matching the whole query: 0 is a full match, and 1 is none.

        It keeps the order of the scores.
        """
        return 1 - math.tanh(hit.score / (self.full_score or 1))

    def live(self, state: State) -> list[Hit]:
        """The hits, less any that has been withdrawn since the search."""
        if not self.hits or self.as_of == state.tip().seq:
            return self.hits
        return [hit for hit in self.hits if items.at(state, hit.item.n).live]
