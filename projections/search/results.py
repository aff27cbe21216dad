"""What a search returns. Importing this loads neither numpy nor Whoosh."""

from dataclasses import dataclass, field

from projections.items import Item


@dataclass(frozen=True)
class Hit:
    item: Item
    score: float
    """Higher is better."""
    times: int = 1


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
