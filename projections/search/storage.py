"""Writing and reading a Whoosh index.

Both go below Whoosh's documented calls, which handle one posting at a time. That is why its version
is pinned exactly, and why this is the only module that imports it.
"""

import sys
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from whoosh import analysis, fields, formats, index
from whoosh.codec.whoosh3 import W3Codec, W3PostingsWriter, W3Segment
from whoosh.filedb.filestore import FileStorage, copy_to_ram
from whoosh.reading import TermNotFound

from projections.search.postings import NONE, Postings, join
from projections.search.tail import Tail

_FIELD = "terms"
_FORMAT = formats.Existence()
_POSTINGS_A_BLOCK = 65_536
"""Postings are always read whole, so small blocks to skip between would only cost."""


class _Packed:
    """Whole numbers that are pickled as one run of bytes, and unpickled as an array."""

    def __init__(self, numbers: NDArray[Any]) -> None:
        self._numbers = numbers.astype(np.min_scalar_type(int(numbers.max())))

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self._numbers.dtype.char, self._numbers.tobytes())


class _ArrayWriter(W3PostingsWriter):  # type: ignore[misc]
    """A block holds arrays where Whoosh puts tuples, which are unpickled one number at a time."""

    def _mini_ids(self) -> _Packed:
        return _Packed(np.diff(self._ids, prepend=0))

    def _mini_weights(self) -> _Packed:
        return _Packed(np.asarray(self._weights))


class _Codec(W3Codec):  # type: ignore[misc]
    # Else Whoosh looks on the disk, for each posting, for lengths that we keep ourselves.
    length_stats = False

    def postings_writer(self, dbfile: object, byteids: bool = False) -> W3PostingsWriter:
        return _ArrayWriter(dbfile, _POSTINGS_A_BLOCK, byteids, compression=0)

    def new_segment(self, storage: object, indexname: str) -> W3Segment:
        """The segment names the codec that reads it, and Whoosh's own can."""
        return W3Segment(W3Codec(), indexname)


class _SortedPool:
    """Stands in for Whoosh's pool, which sorts on disk by pickling each posting by itself."""

    def __init__(self, tail: Tail) -> None:
        self._tail = tail

    def iter_postings(self) -> Iterator[tuple[str, bytes, int, int, bytes]]:
        before = self._tail.last - self._tail.size
        for term, pairs in self._tail.in_order():
            stored = term.encode()
            for n, count in pairs:
                yield _FIELD, stored, n - before - 1, count, b""

    def cleanup(self) -> None:
        """There are no files to remove."""


def write(folder: Path, tail: Tail) -> None:
    """A posting's weight is the term's count in the item."""
    schema = fields.Schema(**{_FIELD: fields.FieldType(_FORMAT, analysis.IDTokenizer())})
    # Leaving this block commits, or cancels after a failure.
    with index.create_in(str(folder), schema).writer(codec=_Codec()) as writer:
        for _ in range(tail.size):
            writer.add_document()
        writer.pool = _SortedPool(tail)


class Reader:
    """For one thread. Whoosh has no exception type of its own, so this may raise any."""

    def __init__(self, folder: Path, first: int) -> None:
        self._first = first
        # A mapped file that someone cuts short would kill the process.
        storage = FileStorage(str(folder), supports_mmap=False, readonly=True)
        if sys.platform == "win32":
            # There, a file that an idle server kept open could not be deleted by a redaction.
            storage = copy_to_ram(storage)
        self._reader = storage.open_index().reader()

    def postings(self, term: str) -> Postings:
        try:
            # The reader's own call also looks for deletions, by a way that Python 3.14 deprecates.
            matcher = self._reader._terms.matcher(_FIELD, term.encode(), _FORMAT)
        except TermNotFound:
            return NONE
        blocks = []
        while matcher.is_active():
            matcher._read_data()
            gaps, weights, _ = matcher._data
            ns = np.asarray(gaps).cumsum(dtype=np.int32) + self._first
            blocks.append(Postings(ns, np.array(weights, np.float32)))
            matcher._next_block()
        return join(blocks)

    def close(self) -> None:
        self._reader.close()
