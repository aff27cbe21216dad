"""Where the index's parts are stored. Importing this loads neither numpy nor Whoosh."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from projections import replay
from projections.state import State
from projections.systems import incidents

_VERSION = 5
"""Raise it when `terms`, `analysis` or the files of a part or an extract change."""
_NAME = re.compile(r"([0-9]{10})-([0-9]{10})")


class Span(NamedTuple):
    """The numbers of the items in one part, both ends included."""

    first: int
    last: int

    @property
    def name(self) -> str:
        return f"{self.first:010d}-{self.last:010d}"

    @property
    def size(self) -> int:
        return self.last - self.first + 1


def folder_for(cache_folder: Path, state: State) -> Path:
    """The index's folder. A new version, a repair or a redaction makes it another."""
    return cache_folder / f"index-{replay.VERSION}.{_VERSION}-{incidents.epoch(state)}"


def remove_outdated(folder: Path) -> None:
    """Delete the indexes from before the repair or redaction that `folder` follows."""
    prefix, _, epoch = folder.name.rpartition("-")
    for other in folder.parent.glob(f"{prefix}-*"):
        if int(other.name.rpartition("-")[2]) < int(epoch):
            shutil.rmtree(other, ignore_errors=True)


def spans_in(folder: Path) -> list[Span]:
    """The spans of the parts in this folder, whether or not they are valid."""
    try:
        matches = map(_NAME.fullmatch, os.listdir(folder))
    except OSError:
        return []
    spans = (Span(int(match[1]), int(match[2])) for match in matches if match)
    return [span for span in spans if span.size > 0]


def cover(spans: Iterable[Span]) -> list[Span]:
    """The fewest spans that run on from item 1 without a gap."""
    longest = {span.first: span for span in sorted(spans)}
    chosen: list[Span] = []
    while span := longest.get(covered_up_to(chosen) + 1):
        chosen.append(span)
    return chosen


def covered_up_to(covered: list[Span]) -> int:
    """The number of the last item in a `cover`, or 0."""
    return covered[-1].last if covered else 0
