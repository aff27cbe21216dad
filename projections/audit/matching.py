"""Finding a ticket's recorded lines in a file as it is today."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from journal.code import fingerprints
from journal.code.fingerprints import Fingerprint

_COMMON = 30
_LONG_RUN = 8


class Evidence(NamedTuple):
    """How well a recorded line fits a place. More is better."""

    neighbours: int
    """How many of its two are the same."""
    run: int
    """How many of the ticket's lines follow each other there, as they did when recorded."""

    @property
    def is_slight(self) -> bool:
        return self == (0, 1)

    @property
    def weight(self) -> int:
        return 2 * self.neighbours + min(self.run, _LONG_RUN)


class Matcher:
    def __init__(self, lines: Sequence[bytes]) -> None:
        every = fingerprints.of_lines(lines)
        self.indexes = [index for index in every if not fingerprints.is_trivial(lines[index])]
        """Of the lines that can be matched."""
        exact = fingerprints.of_lines(lines, fingerprints.exact)
        # Each line's fingerprint, and the one that 0.2.0 would have stored for it.
        self._prints = [(every[index], exact[index]) for index in self.indexes]
        self._by_text: dict[int, list[int]] = defaultdict(list)
        self._by_print: dict[Fingerprint, list[int]] = defaultdict(list)
        for place, index in enumerate(self.indexes):
            for text in {every[index].text, *fingerprints.exact_before_formatting(lines[index])}:
                self._by_text[text].append(place)
            for each in set(self._prints[place]):
                self._by_print[each].append(place)

    @property
    def texts(self) -> list[int]:
        return list(self._by_text)

    def match(
        self, recorded: Sequence[Fingerprint], allowed: Callable[[int], bool]
    ) -> dict[int, Evidence]:
        """By line index. A recorded line takes the one place that fits it best, or none."""
        pairs = {
            (n, place): 1
            for n, each in enumerate(recorded)
            for place in self._places(each)
            if allowed(self.indexes[place])
        }
        for n, place in pairs:
            pairs[n, place] += pairs.get((n - 1, place - 1), 0)
        for n, place in reversed(pairs):
            pairs[n, place] = pairs.get((n + 1, place + 1), pairs[n, place])
        fits = {
            (n, place): Evidence(_shared_neighbours(recorded[n], self._prints[place]), run)
            for (n, place), run in pairs.items()
        }
        found: dict[int, Evidence] = {}
        used = set()
        for n, place in sorted(fits, key=lambda pair: (-fits[pair].weight, -fits[pair].run)):
            ambiguous = fits[n, place].is_slight and len(self._by_text[recorded[n].text]) > 1
            if not (n in used or self.indexes[place] in found or ambiguous):
                used.add(n)
                found[self.indexes[place]] = fits[n, place]
        return found

    def _places(self, recorded: Fingerprint) -> list[int]:
        """A very common line needs both its neighbours, which bounds the work."""
        places = self._by_text.get(recorded.text, [])
        return places if len(places) <= _COMMON else self._by_print.get(recorded, [])[: 4 * _COMMON]


def _shared_neighbours(recorded: Fingerprint, forms: Sequence[Fingerprint]) -> int:
    return max((recorded.before == e.before) + (recorded.after == e.after) for e in forms)
