"""A committed part of the index: one Whoosh index over a run of items, never changed once made.

Whoosh unpickles its files and never syncs them. So a part is sealed with a signature over its
files' contents and the event that it reaches, and is opened only while that seal holds.
"""

import hashlib
import hmac
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from journal import disk
from journal.line import Position
from journal.log import Log
from projections.cache.key import sign
from projections.search.index.analysis import Analysed
from projections.search.index.inversion import Inversion
from projections.search.index.layout import Span
from projections.search.index.postings import Numbers, Postings


class _Seal(msgspec.Struct):
    reaches: Position
    signature: str


class BrokenPart(Exception):
    """The part's files are not those that were sealed."""


def _signature(path: Path, span: Span, reaches: Position, key: bytes) -> str:
    """The key's signature over a part's span, the event that it reaches, and its files."""
    contents = {}
    for name in sorted(set(os.listdir(path)) - {"seal"}):
        with (path / name).open("rb") as file:
            contents[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return sign(key, msgspec.json.encode([span, reaches, contents]))


def is_sealed(path: Path, span: Span, key: bytes, log: Log) -> bool:
    """Whether the part's files are as they were signed, and of this log."""
    try:
        seal = msgspec.json.decode((path / "seal").read_bytes(), type=_Seal)
        expected = _signature(path, span, seal.reaches, key)
    except (OSError, ValueError):
        return False
    matches = hmac.compare_digest(seal.signature.encode(), expected.encode())
    return matches and log.holds(seal.reaches)


def write(
    folder: Path, span: Span, texts: Iterable[Analysed], reaches: Position, key: bytes
) -> None:
    """Write and seal the part for a span. The caller, or its parent, holds the index's lock."""
    from projections.search.index import storage  # Loads Whoosh.

    draft = folder / f"draft-{os.urandom(4).hex()}"
    draft.mkdir(mode=0o700)
    disk.give_to_owner(draft, like=folder)
    inversion, spellings = Inversion(), set()
    for n, analysed in enumerate(texts):
        inversion.add(n, analysed)
        spellings |= analysed.spellings
    storage.write(draft, inversion)
    # Whoosh rounds lengths, and takes long to list its terms.
    np.array(list(inversion.lengths.values()), np.int32).tofile(draft / "lengths")
    (draft / "spellings").write_bytes("\n".join(sorted(spellings)).encode())
    seal = _Seal(reaches, _signature(draft, span, reaches, key))
    (draft / "seal").write_bytes(msgspec.json.encode(seal))
    for file in draft.iterdir():
        file.chmod(0o600)
        disk.give_to_owner(file, like=folder)
    shutil.rmtree(folder / span.name, ignore_errors=True)
    draft.rename(folder / span.name)


class Part:
    """An open part, for one thread."""

    def __init__(self, folder: Path, span: Span, key: bytes, log: Log) -> None:
        from projections.search.index import storage  # Loads Whoosh.

        self.span = span
        self._path = folder / span.name
        self._stamp = self._stamp_now()
        if not is_sealed(self._path, span, key, log):
            raise BrokenPart
        try:
            self.lengths: Numbers = np.fromfile(self._path / "lengths", np.int32)
            self._spellings = (self._path / "spellings").read_bytes()
            self._reader = storage.Reader(self._path, span.first)
        except Exception as error:
            raise BrokenPart from error

    def _stamp_now(self) -> list[tuple[str, int, int]]:
        try:
            with os.scandir(self._path) as entries:
                stats = [(entry.name, entry.stat()) for entry in entries]
        except OSError:
            return []
        return sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)

    def intact(self) -> bool:
        """Whether its files have the sizes and times that they had when it was opened."""
        return self._stamp_now() == self._stamp

    def spellings(self) -> list[str]:
        return self._spellings.decode().split()

    def postings(self, term: str) -> Postings:
        try:
            return self._reader.postings(term)
        except Exception as error:
            raise BrokenPart from error

    def close(self) -> None:
        self._reader.close()
