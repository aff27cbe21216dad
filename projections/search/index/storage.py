"""Writing and reading a Whoosh index.

Both go below Whoosh's documented calls, which handle one posting at a time. That is why its version
is pinned exactly, and why this is the only module that imports it.
"""

import pickle
import sys
from array import array
from io import BytesIO
from operator import sub
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import analysis, fields, formats, index
from whoosh.codec.whoosh3 import W3Codec, W3FieldWriter, W3PostingsWriter, W3Segment
from whoosh.filedb.filestore import FileStorage, copy_to_ram
from whoosh.reading import TermNotFound

from projections.search.index.inversion import Inversion
from projections.search.index.postings import NONE, Postings

_FIELD = "terms"
_FORMAT = formats.Existence()
_FEW = 16
_BLOCK_HEADER_BYTES = 8
"""A magic number and a length."""


class _Packed:
    """Whole numbers that are pickled as one run of bytes, and unpickled as an array."""

    def __init__(self, numbers: list[int]) -> None:
        most = max(numbers)
        self._numbers = array("B" if most < 1 << 8 else "H" if most < 1 << 16 else "I", numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self._numbers.typecode, self._numbers.tobytes())


def _stored(numbers: list[int]) -> _Packed | tuple[int, ...]:
    return tuple(numbers) if len(numbers) <= _FEW else _Packed(numbers)


class _ArrayWriter(W3PostingsWriter):  # type: ignore[misc]
    """A term's postings are one block, since they are always read whole. A long one holds arrays
    where Whoosh puts tuples, which are unpickled one number at a time."""

    def add_all(self, ns: list[int], counts: list[int]) -> None:
        self._ids, self._weights, self._maxweight = ns, counts, max(counts)

    def _mini_ids(self) -> _Packed | tuple[int, ...]:
        return _stored(list(map(sub, self._ids, [0, *self._ids])))

    def _mini_weights(self) -> _Packed | tuple[int, ...]:
        return _stored(self._weights)


class _FieldWriter(W3FieldWriter):  # type: ignore[misc]
    def add_postings(self, schema: fields.Schema, lengths: None, inversion: Inversion) -> None:
        self.start_field(_FIELD, schema[_FIELD])
        for term in sorted(inversion.pairs):
            ns, counts = inversion.postings(term)
            self.start_term(term.encode())
            self._postwriter.add_all(ns.tolist(), counts.tolist())
            self.finish_term()
        self.finish_field()


class _Codec(W3Codec):  # type: ignore[misc]
    # Else Whoosh looks on the disk, for each posting, for lengths that we keep ourselves.
    length_stats = False

    def postings_writer(self, dbfile: object, byteids: bool = False) -> W3PostingsWriter:
        return _ArrayWriter(dbfile, sys.maxsize, byteids, compression=0)

    def field_writer(self, storage: object, segment: W3Segment) -> W3FieldWriter:
        return _FieldWriter(self, storage, segment)

    def new_segment(self, storage: object, indexname: str) -> W3Segment:
        """The segment names the codec that reads it, and Whoosh's own can."""
        return W3Segment(W3Codec(), indexname)


class _SortedPool:
    """Stands in for Whoosh's pool, which sorts on disk by pickling each posting by itself."""

    def __init__(self, inversion: Inversion) -> None:
        self._inversion = inversion

    def iter_postings(self) -> Inversion:
        return self._inversion

    def cleanup(self) -> None:
        """There are no files to remove."""


def write(folder: Path, inversion: Inversion) -> None:
    """Items are numbered from 0. A posting's weight is the term's count in the item."""
    schema = fields.Schema(**{_FIELD: fields.FieldType(_FORMAT, analysis.IDTokenizer())})
    # Leaving this block commits, or cancels after a failure.
    with index.create_in(str(folder), schema).writer(codec=_Codec()) as writer:
        writer.add_document()
        writer.docnum = writer.perdocwriter._doccount = len(inversion.lengths)
        writer.pool = _SortedPool(inversion)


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
            offset, (size,) = self._reader._terms.term_info(_FIELD, term.encode()).extent()
        except TermNotFound:
            return NONE
        # One read, where Whoosh would make twenty.
        block = BytesIO(self._reader._terms._postfile.get(offset, size))
        block.seek(_BLOCK_HEADER_BYTES)
        pickle.load(block)  # Its statistics.
        gaps, weights, _ = pickle.load(block)
        ns = np.array(gaps, np.int32)
        ns[0] += self._first
        np.add.accumulate(ns, out=ns)
        return Postings(ns, np.array(weights, np.float32))

    def close(self) -> None:
        self._reader.close()
