"""The index as one process sees it: the committed parts, and a tail for the rest.

Nothing is ever deleted from it. What is reverted, superseded or out of scope is masked.
"""

import math
import time
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from projections import items
from projections.search.index import analysis, layout, postings
from projections.search.index.facets import Facets
from projections.search.index.inversion import Inversion
from projections.search.index.layout import Span
from projections.search.index.lexicon import Lexicon
from projections.search.index.part import BrokenPart, Part
from projections.search.index.postings import Mask, Numbers, Postings
from projections.state import State

_CACHED_BYTES = 32 * 1024 * 1024
_BYTES_AN_ENTRY = 400


class Index:
    """For one thread. Call `catch_up` in the transaction that then searches."""

    def __init__(self, cache_folder: Path | None, key: bytes | None) -> None:
        self.cache_folder = cache_folder
        self._key = key
        self._folder: Path | None = None
        self._parts: list[Part] = []
        self._broken: dict[Span, int] = {}
        """The parts that failed their check, each with its folder's time of change then."""
        self._cached: LRUCache[str, Postings] = LRUCache(_CACHED_BYTES, _weight)
        self._tail = Inversion()
        self._last = 0
        """The last item that a part or the tail holds."""
        self._lengths: Numbers = np.zeros(1, np.int32)
        self._summed: tuple[Mask | None, int] = None, 0
        self.facets = Facets()
        self.lexicon = Lexicon()

    @property
    def uncommitted(self) -> int:
        """How many items are in the tail."""
        return len(self._tail.lengths)

    @property
    def lengths(self) -> Numbers:
        """Each item's length, by its number."""
        return self._lengths[: self.facets.count + 1]

    def length_of(self, mask: Mask) -> int:
        """The total length of these items. Cached, as `facets` reuses a mask until items change."""
        if self._summed[0] is not mask:
            self._summed = mask, int((self.lengths * mask).sum(dtype=np.int64))
        return self._summed[1]

    @property
    def is_complete(self) -> bool:
        """Whether it held every item when it last caught up."""
        return 0 < self.facets.count <= self._last

    def catch_up(self, state: State, seconds: float = math.inf) -> None:
        """Open any new parts, and analyse into the tail the items that they do not hold.

        With `seconds`, the tail may be left unfinished, and then nothing may be searched.
        """
        self.facets.catch_up(state)
        if self.cache_folder is not None:
            self._open_parts(layout.folder_for(self.cache_folder, state), state)
        if len(self._lengths) <= self.facets.count:
            self._lengths = np.pad(self._lengths, (0, self.facets.count + 1024))
        deadline = time.monotonic() + seconds
        for item in items.select(state, "WHERE n > ? ORDER BY n", self._last):
            analysed = analysis.analyse_item(state, item)
            self._tail.add(item.n, analysed)
            self._last = item.n
            self._lengths[item.n] = analysed.length
            self.lexicon.add(analysed.spellings)
            if time.monotonic() > deadline:
                break

    def _open_parts(self, folder: Path, state: State) -> None:
        """Use the fewest valid parts in the folder that run on from item 1."""
        if self._folder not in (None, folder):
            self.lexicon = Lexicon()
            self._adopt([], anew=True)
        self._folder = folder
        opened = {part.span: part for part in self._parts if part.intact()}
        while True:
            usable = [span for span in layout.spans_in(folder) if not self._is_broken(folder, span)]
            wanted = layout.cover(usable)
            try:
                for span in wanted:
                    if span not in opened:
                        opened[span] = Part(folder, span, self._key or b"", state.log)
                        self.lexicon.add(opened[span].spellings())
                break
            except BrokenPart:
                self._broken[span] = _modified(folder / span.name)
        chosen = [opened.pop(span) for span in wanted]
        for unused in set(opened.values()) - set(self._parts):
            unused.close()
        if chosen != self._parts:
            self._adopt(chosen)

    def _is_broken(self, folder: Path, span: Span) -> bool:
        """Whether this part failed its check, and has not been written again since."""
        return span in self._broken and self._broken[span] == _modified(folder / span.name)

    def _adopt(self, parts: list[Part], *, anew: bool = False) -> None:
        """Use these parts and close the others. If they end elsewhere, start the tail again."""
        for old in set(self._parts) - set(parts):
            old.close()
        before = self._parts[-1].span.last if self._parts else 0
        covered = parts[-1].span.last if parts else 0
        self._parts = parts
        if anew or covered != before:
            self._cached.clear()
            self._summed = None, 0
            self._tail = Inversion()
            self._last = covered
            self._lengths = np.concatenate(
                [np.zeros(1, np.int32), *(part.lengths for part in parts)]
            )

    def recheck(self) -> None:
        """After a read failed: check every part's signature again at the next `catch_up`."""
        self._adopt([], anew=True)

    def postings(self, term: str) -> Postings:
        """A term's postings in the parts and the tail, for items in any scope."""
        held = self._committed(term)
        if term in self._tail.pairs:
            ns, counts = self._tail.postings(term)
            newer = Postings(np.array(ns, np.int32), np.array(counts, np.float32))
            held = postings.join([held, newer])
        # A part can be ahead of the state that is being searched.
        end = held.ns.searchsorted(np.int32(self.facets.count), side="right")
        return Postings(held.ns[:end], held.counts[:end])

    def _committed(self, term: str) -> Postings:
        if term not in self._cached:
            self._cached[term] = postings.join([part.postings(term) for part in self._parts])
        return self._cached[term]

    def close(self) -> None:
        self._adopt([])


def _weight(cached: Postings) -> int:
    return min(_BYTES_AN_ENTRY + cached.ns.nbytes + cached.counts.nbytes, _CACHED_BYTES)


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
