"""A list that can only grow, and lies mostly in a temporary file."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterator
from typing import IO, Generic, TypeVar

from journal.errors import WriteFailed

T = TypeVar("T")
_AT_ONCE = 500


class Spool(Generic[T]):
    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._starts: list[int] = []
        """Where each pickled chunk of `_AT_ONCE` values begins in the file."""
        self._newest: list[T] = []

    def append(self, value: T) -> None:
        self._newest.append(value)
        if len(self._newest) == _AT_ONCE:
            try:
                self._spill()
            except OSError as error:
                raise WriteFailed(
                    f"A temporary file cannot be written: {error.strerror}. Nothing was changed. "
                    "Free some space, or set TMPDIR to a folder that has it."
                ) from error

    def _spill(self) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the spool
            weakref.finalize(self, self._file.close)
        self._starts.append(self._file.seek(0, os.SEEK_END))
        pickle.dump(self._newest, self._file)
        self._file.flush()
        self._newest = []

    def __len__(self) -> int:
        return _AT_ONCE * len(self._starts) + len(self._newest)

    def __iter__(self) -> Iterator[T]:
        if self._file is not None:
            for start in self._starts:
                self._file.seek(start)
                yield from pickle.load(self._file)
        yield from self._newest
