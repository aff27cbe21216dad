"""A copy of the postings of one project's learnings, for a process that asks once and ends.

Loading numpy and Whoosh costs more than the rest of a hook, and the index grows with the whole
store. An extract is one file that plain Python scores, with the same result. Whoever finds it
behind brings it up to date, a batch at a time, so a hook that is cut off loses little.
"""

import hashlib
import heapq
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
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
    reaches: Position = START
    """An event that is no earlier than any of the learnings."""

    def extend(self, state: State, ns: list[int], deadline: float | None = None) -> None:
        """Analyse and add these learnings, or as many as there is time for."""
        for n in ns:
            self.add(n, analysis.analyse_item(state, items.at(state, n)))
            if deadline and monotonic() > deadline:
                break
        self.reaches = max(self.reaches, state.tip(), key=lambda position: position.seq)

    def lacks(self, live: list[int]) -> list[int]:
        """Those of these learnings that it does not hold yet."""
        return [n for n in live if n not in self.lengths]


def _read(path: Path, state: State) -> _Extract:
    """The extract in this file. It is an empty one, unless the file is valid and of this log."""
    with suppress(OSError, msgspec.DecodeError):
        data = memoryview(path.read_bytes())
        checksum, content = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum == _checksum(path, content):
            extract = msgspec.msgpack.decode(content, type=_Extract)
            if state.log.holds(extract.reaches):
                return extract
    return _Extract()


def _checksum(path: Path, data: bytes | memoryview) -> bytes:
    """A checksum of the file's name and content, so that another project's file fails it."""
    return zlib.crc32(data, zlib.crc32(path.name.encode())).to_bytes(_CHECKSUM_BYTES)


def _save_a_batch(path: Path, state: State, live: list[int]) -> _Extract:
    """Add some of the missing learnings to the file, and return its extract. Raises `OSError`."""
    # The draft is made before any text is read. A redaction meanwhile takes it away with the
    # folder, so what was read before the redaction is never written after it.
    disk.make_folder(path.parent)
    draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
    with disk.opened(draft, os.O_WRONLY | os.O_CREAT):
        pass
    start = monotonic()
    extract = _read(path, state)
    now = monotonic()
    # A large file is slow to read and write again, so it takes larger batches.
    seconds = max(_BATCH_SECONDS, 4 * (now - start))
    extract.extend(state, extract.lacks(live), deadline=now + seconds)
    data = msgspec.msgpack.encode(extract)
    with draft.open("r+b") as file:
        file.writelines([_checksum(path, data), data])
    draft.replace(path)
    for abandoned in path.parent.glob(f"{path.name}.*"):
        abandoned.unlink(missing_ok=True)
    return extract


def _worth_saving(state: State, ns: list[int]) -> bool:
    """Whether these items are too many or too long to analyse again at each hook."""
    if len(ns) >= _UNSAVED_ITEMS:
        return True
    sql = f"SELECT sum(size) FROM items JOIN events USING (seq) WHERE n IN ({marks(ns)})"
    return (state.value(sql, *ns) or 0) >= _UNSAVED_BYTES


def _live(state: State, project: str) -> list[int]:
    sql = "SELECT n FROM items WHERE kind = 'learning' AND scope = ? AND live ORDER BY n"
    return state.column(sql, project)


def _brought_up_to_date(
    state: State, cache_folder: Path, project: str, live: list[int]
) -> _Extract:
    """A project's extract, after saving to it what is worth saving of its `live` learnings."""
    name = hashlib.sha256(project.encode()).hexdigest()[:24]
    path = layout.folder_for(cache_folder, state) / f"learnings-{name}"
    extract = _read(path, state)
    with suppress(OSError):  # The rest is analysed in memory.
        while _worth_saving(state, extract.lacks(live)):
            extract = _save_a_batch(path, state, live)
    return extract


def refresh(state: State, cache_folder: Path) -> None:
    """Bring every project's extract up to date, so that no hook has to."""
    sql = "SELECT DISTINCT scope FROM items WHERE kind = 'learning' AND live AND scope IS NOT NULL"
    for project in state.column(sql):
        _brought_up_to_date(state, cache_folder, project, _live(state, project))


class Learnings:
    """The learnings that show to a reader in some projects: a `bm25.Corpus`."""

    def __init__(self, state: State, cache_folder: Path | None, visible: Visible) -> None:
        self._extracts: list[_Extract] = []
        self._lengths: dict[int, int] = {}
        self._counts_by_forms: dict[Forms, dict[int, int]] = {}
        unseen = visible.not_showing
        for project in dict.fromkeys(visible.projects or ()):
            if live := _live(state, project):
                extract = (
                    _brought_up_to_date(state, cache_folder, project, live)
                    if cache_folder
                    else _Extract()
                )
                extract.extend(state, extract.lacks(live))
                self._extracts.append(extract)
                self._lengths.update({n: extract.lengths[n] for n in live if n not in unseen})
        self.size = len(self._lengths)
        self.length = sum(self._lengths.values())

    def __contains__(self, n: int) -> bool:
        return n in self._lengths

    def terms(self) -> Iterator[str]:
        """Every term in the extracts, where those of hidden learnings may be too."""
        return chain.from_iterable(extract.pairs for extract in self._extracts)

    def _counts(self, forms: Forms) -> dict[int, int]:
        """For each learning that holds any of the forms, its count of the first that it holds."""
        if forms not in self._counts_by_forms:
            # In reverse, so that an earlier form's count overwrites a later one's.
            stored = (extract.postings(term) for term in forms[::-1] for extract in self._extracts)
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
