"""The one scoring formula, and what it needs of an index. Importing this loads no numpy."""

import math
from typing import Any, Protocol, TypeVar

K1 = 1.2
"""BM25's constant for how soon a term's repeats stop adding to a score."""
B = 0.5
"""BM25's constant for how much an item's length lowers its score."""
B_OF_LEARNINGS = 0.4
Number = TypeVar("Number", bound=Any)
"""A float, or an array of them."""
Forms = tuple[str, ...]
"""The terms under which one word of a query may be indexed, the English one first."""
_FEWEST_ITEMS = 300


def rarity(size: int, frequency: int) -> float:
    """The inverse document frequency of a term that `frequency` of `size` items hold."""
    return math.log(1 + (size - frequency + 0.5) / (frequency + 0.5))


def gain(worth: float, count: Number, length: Number, average: float, b: float) -> Number:
    """What a term adds to an item's score. `worth` is its weight times its rarity."""
    gained: Number = worth * (K1 + 1) * count / (count + K1 * (1 - b) + K1 * b / average * length)
    return gained


def rarity_of_learnings(size: int, frequency: int) -> float:
    """As `rarity`, but a small store counts as a larger one.

    Otherwise every word of a project's only learning would be as common as a word can be.
    """
    return rarity(max(size, _FEWEST_ITEMS), frequency)


class Scored(Protocol):
    """The scores of a corpus's items for one query."""

    def best(self, limit: int) -> list[tuple[int, float]]:
        """The numbers and scores of the best items. Of equals, the newer comes first."""

    def drop(self, ns: list[int]) -> int:
        """Leave these out from now on. Returns how many of them are in the scope."""


class Corpus(Protocol):
    """The items of one scope."""

    size: int
    length: int
    """The total length of its items."""

    def __contains__(self, n: int) -> bool: ...

    def frequency(self, forms: Forms) -> int:
        """How many items hold any of these terms."""

    def holders(self, term: str) -> list[int]:
        """The numbers of the items that hold it, in ascending order."""

    def score(self, worths: dict[Forms, float], b: float) -> Scored:
        """Score every item for the words of a query, given what each is worth."""
