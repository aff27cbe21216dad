"""Reading the segment files of a log folder.

A line's place is its segment's index in the folder and its offset there, packed in one number.
With an index and not a name, a missing segment moves every later place, and so is noticed.
"""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from journal import limits

_NAME = re.compile(r"[0-9]{12}\.jsonl")
_OFFSET_BITS = 40
_BLOCK = 64 * 1024


def name_for(first_seq: int) -> str:
    return f"{first_seq:012d}.jsonl"


def pack(index: int, offset: int) -> int:
    """The place of the line at this offset, in the segment with this index."""
    return index << _OFFSET_BITS | offset


def unpack(place: int) -> tuple[int, int]:
    """A place's segment index and offset."""
    return divmod(place, 1 << _OFFSET_BITS)


def names_in(folder: Path) -> list[str]:
    """The names of the folder's segments, oldest first."""
    try:
        return sorted(filter(_NAME.fullmatch, os.listdir(folder)))
    except (FileNotFoundError, NotADirectoryError):
        return []


def read_at(path: Path, offset: int, size: int) -> bytes:
    """Up to `size` bytes at this offset, or none if the file is gone.

    A search calls this for each hit, so it goes without the layers of `disk.opened`.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except FileNotFoundError:
        return b""
    try:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def forward(path: Path, place: int) -> Iterator[tuple[int, bytes]]:
    """Each line from `place` on, with its place.

    A line past the limit comes in pieces, which no check passes.
    """
    with path.open("rb", buffering=_BLOCK) as file:
        file.seek(unpack(place)[1])
        for line in iter(partial(file.readline, limits.LINE_BYTES), b""):
            yield place, line
            place += len(line)
            if line[-1:] != b"\n" and len(line) < limits.LINE_BYTES:
                return  # What a writer adds from now on is the rest of this line, not another.


def backward(path: Path, index: int) -> Iterator[tuple[int, bytes]]:
    """Each line of the segment with this index, last first, with its place."""
    with path.open("rb") as file:
        start = file.seek(0, os.SEEK_END)
        pending = b""  # The bytes from `start` on that have not been yielded.
        while start:
            size = min(start, max(_BLOCK, len(pending)))
            start = file.seek(start - size)
            pending = file.read(size) + pending
            line_end = len(pending)
            while (newline := pending.rfind(b"\n", 0, line_end - 1)) >= 0:
                line_start = newline + 1
                yield pack(index, start + line_start), pending[line_start:line_end]
                line_end = line_start
            pending = pending[:line_end]
            if len(pending) > limits.LINE_BYTES:
                yield pack(index, start), pending
                pending = b""
        if pending:
            yield pack(index, 0), pending


def line_number(path: Path, offset: int) -> int:
    """The number, from 1, of the line that starts at this offset."""
    starts = range(0, offset, _BLOCK)
    return 1 + sum(read_at(path, at, min(_BLOCK, offset - at)).count(b"\n") for at in starts)
