"""A copy of the postings of one project's learnings, for a process that asks once and ends.

Loading numpy and Whoosh costs more than the rest of a hook, and the index grows with the whole
store. An extract is one file that plain Python scores, with the same result. Whoever finds it
behind brings it up to date, a batch at a time, so a hook that is cut off loses little.
"""

import hashlib
import heapq
import os
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, chain
from pathlib import Path
from time import monotonic

import msgspec

from journal import disk
from journal.line import START, Position
from projections import items
from projections.learnings.visible import Visible
from projections.search import bm25
from projections.search.bm25 import Forms
from projections.search.index import analysis, layout
from projections.search.index.inversion import Inversion
from projections.state import State, marks

_UNSAVED_ITEMS = 16
_UNSAVED_BYTES = 32_000
"""Less than this is quicker to analyse again than to save."""
_BATCH_SECONDS = 0.3
_CHECKSUM_BYTES = 4


class _Extract(Inversion):
    """The postings of some learnings, in a form that can be added to."""

    reaches: Position = START
    """An event that is no earlier than any of the learnings."""

    def extend(self, state: State, ns: list[int], deadline: float | None = None) -> None:
        """Analyse and add these learnings, or as many as there is time for."""
        for n in ns:
            self.add(n, analysis.analyse_item(state, items.at(state, n)))
            if deadline and monotonic() > deadline:
                break
        self.reaches = max(self.reaches, state.tip(), key=lambda position: position.seq)


class _Saved(msgspec.Struct, frozen=True, gc=False):
    """An extract as its file holds it. Reading it makes no object for a term's postings."""

    lengths: dict[int, int]
    reaches: Position
    terms: list[str]
    """Sorted."""
    bounds: list[int]
    """Where each term's part of `pairs` starts, and where the last one ends."""
    pairs: memoryview

    @classmethod
    def of(cls, extract: _Extract) -> "_Saved":
        terms = sorted(extract.pairs)
        parts = [extract.pairs[term] for term in terms]
        bounds = [0, *accumulate(map(len, parts))]
        return cls(extract.lengths, extract.reaches, terms, bounds, memoryview(b"".join(parts)))

    def unpacked(self, terms: Iterable[str]) -> _Extract:
        """With the postings of these terms alone."""
        pairs = {}
        for term in terms:
            at = bisect_left(self.terms, term)
            if self.terms[at : at + 1] == [term]:
                pairs[term] = bytearray(self.pairs[self.bounds[at] : self.bounds[at + 1]])
        return _Extract(self.lengths, pairs, self.reaches)

    def lacks(self, live: list[int]) -> list[int]:
        """Those of these learnings that it does not hold."""
        return [n for n in live if n not in self.lengths]


def _read(path: Path, state: State) -> _Saved:
    """The extract in this file. It is an empty one, unless the file is valid and of this log."""
    with suppress(OSError, msgspec.DecodeError):
        data = memoryview(path.read_bytes())
        checksum, content = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum == _checksum(path, content):
            saved = msgspec.msgpack.decode(content, type=_Saved)
            if state.log.holds(saved.reaches):
                return saved
    return _Saved.of(_Extract())


def _checksum(path: Path, data: bytes | memoryview) -> bytes:
    """A checksum of the file's name and content, so that another project's file fails it."""
    return zlib.crc32(data, zlib.crc32(path.name.encode())).to_bytes(_CHECKSUM_BYTES)


def _save_a_batch(path: Path, state: State, live: list[int]) -> _Saved:
    """Add some of the missing learnings to the file, and return its extract. Raises `OSError`."""
    # The draft is made before any text is read. A redaction meanwhile takes it away with the
    # folder, so what was read before the redaction is never written after it.
    disk.make_folder(path.parent)
    draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
    with disk.opened(draft, os.O_WRONLY | os.O_CREAT):
        pass
    start = monotonic()
    saved = _read(path, state)
    extract = saved.unpacked(saved.terms)
    now = monotonic()
    # A large file is slow to read and write again, so it takes larger batches.
    seconds = max(_BATCH_SECONDS, 4 * (now - start))
    extract.extend(state, saved.lacks(live), deadline=now + seconds)
    saved = _Saved.of(extract)
    data = msgspec.msgpack.encode(saved)
    with draft.open("r+b") as file:
        file.writelines([_checksum(path, data), data])
    draft.replace(path)
    for abandoned in path.parent.glob(f"{path.name}.*"):
        abandoned.unlink(missing_ok=True)
    return saved


def _worth_saving(state: State, ns: list[int]) -> bool:
    """Whether these items are too many or too long to analyse again at each hook."""
    if len(ns) >= _UNSAVED_ITEMS:
        return True
    sql = f"SELECT sum(size) FROM items JOIN events USING (seq) WHERE n IN ({marks(ns)})"
    return (state.value(sql, *ns) or 0) >= _UNSAVED_BYTES


def _live(state: State, project: str) -> list[int]:
    sql = "SELECT n FROM items WHERE kind = 'learning' AND scope = ? AND live ORDER BY n"
    return state.column(sql, project)


def _brought_up_to_date(state: State, cache_folder: Path, project: str, live: list[int]) -> _Saved:
    """A project's extract, after saving to it what is worth saving of its `live` learnings."""
    name = hashlib.sha256(project.encode()).hexdigest()[:24]
    path = layout.folder_for(cache_folder, state) / f"learnings-{name}"
    saved = _read(path, state)
    with suppress(OSError):  # The rest is analysed in memory.
        while _worth_saving(state, saved.lacks(live)):
            saved = _save_a_batch(path, state, live)
    return saved


def refresh(state: State, cache_folder: Path) -> None:
    """Bring every project's extract up to date, so that no hook has to."""
    sql = "SELECT DISTINCT scope FROM items WHERE kind = 'learning' AND live AND scope IS NOT NULL"
    for project in state.column(sql):
        _brought_up_to_date(state, cache_folder, project, _live(state, project))


class Learnings:
    """The learnings that show to a reader in some projects: a `bm25.Corpus`."""

    def __init__(self, state: State, cache_folder: Path | None, visible: Visible) -> None:
        self._saved: list[_Saved] = []
        self._unsaved = _Extract()
        self._lengths: dict[int, int] = {}
        self._counts_by_forms: dict[Forms, dict[int, int]] = {}
        unseen = visible.not_showing
        for project in dict.fromkeys(visible.projects or ()):
            live = _live(state, project)
            saved = _Saved.of(_Extract())
            if live and cache_folder:
                saved = _brought_up_to_date(state, cache_folder, project, live)
                self._saved.append(saved)
            self._unsaved.extend(state, saved.lacks(live))
            lengths = saved.lengths | self._unsaved.lengths
            self._lengths.update({n: lengths[n] for n in live if n not in unseen})
        self.size = len(self._lengths)
        self.length = sum(self._lengths.values())

    def __contains__(self, n: int) -> bool:
        return n in self._lengths

    def terms(self) -> Iterator[str]:
        """Every term in the extracts, where those of hidden learnings may be too."""
        return chain(self._unsaved.pairs, *(saved.terms for saved in self._saved))

    def _counts(self, forms: Forms) -> dict[int, int]:
        """For each learning that holds any of the forms, its count of the first that it holds."""
        if forms not in self._counts_by_forms:
            extracts = [self._unsaved, *(saved.unpacked(forms) for saved in self._saved)]
            # In reverse, so that an earlier form's count overwrites a later one's.
            stored = (extract.postings(term) for term in forms[::-1] for extract in extracts)
            pairs = chain.from_iterable(zip(ns, counts, strict=True) for ns, counts in stored)
            self._counts_by_forms[forms] = {n: count for n, count in pairs if n in self._lengths}
        return self._counts_by_forms[forms]

    def frequency(self, forms: Forms) -> int:
        return len(self._counts(forms))

    def holders(self, term: str) -> list[int]:
        return sorted(self._counts((term,)))

    def score(self, worths: dict[Forms, float], b: float) -> "_Scored":
        lengths, gain = self._lengths, bm25.gain
        average = max(1.0, self.length / max(1, self.size))
        scores: dict[int, float] = defaultdict(float)
        for forms, worth in worths.items():
            for n, count in self._counts(forms).items():
                scores[n] += gain(worth, count, lengths[n], average, b)
        return _Scored(scores, self)


class _Scored:
    """A `bm25.Scored` in plain Python."""

    def __init__(self, scores: dict[int, float], scope: Learnings) -> None:
        self._scores = scores
        self._scope = scope

    def best(self, limit: int) -> list[tuple[int, float]]:
        pairs = zip(self._scores.values(), self._scores, strict=True)
        return [(n, score) for score, n in heapq.nlargest(limit, pairs)]

    def drop(self, ns: list[int]) -> int:
        for n in ns:
            self._scores.pop(n, None)
        return sum(n in self._scope for n in ns)
