"""Committing items to the index, in batches and away from any call."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from journal import disk
from journal.files.lock import file_lock
from projections import items
from projections.replay import Progress
from projections.search import analysis, part
from projections.search.layout import Span, cover, folder_for, reach, remove_void, spans_in
from projections.state import State

_LARGEST_PART = 50_000
"""Bounds the writer's memory, and the work that a kill can lose."""
_MERGE_RATIO = 3
_ITEMS_AT_ONCE = 500


def commit(
    state: State,
    cache_folder: Path,
    key: bytes,
    *,
    at_least: int = 1,
    wait: bool = False,
    anew: bool = False,
    progress: Progress | None = None,
) -> None:
    """Commit until fewer than `at_least` items are left.

    Without `wait`, the work is left to a process that is already at it.
    """
    folder = folder_for(cache_folder, state)
    disk.make_folder(folder)
    lock = file_lock(cache_folder / "index.lock")
    try:
        lock.acquire(timeout=-1 if wait else 0)
    except TimeoutError:
        return
    try:
        remove_void(folder)
        sound = [] if anew else spans_in(folder)
        sound = [span for span in sound if part.is_sealed(folder / span.name, span, key, state.log)]
        covered = cover(sound)
        total = items.count(state)
        while True:
            for span in set(spans_in(folder)) - set(covered):
                shutil.rmtree(folder / span.name, ignore_errors=True)
            if total - reach(covered) < at_least:
                return
            span = next_span(covered, total)
            _write(state, folder, span, key, progress)
            covered = cover([*covered, span])
    finally:
        lock.release()


def next_span(covered: list[Span], total: int) -> Span:
    """The uncovered items, with the small parts before them, which keeps the parts few.

    Whoosh merges no faster than it indexes, so to merge is to index those items again.
    """
    first = reach(covered) + 1
    span = Span(first, min(total, first + _LARGEST_PART - 1))
    for earlier in reversed(covered):
        if earlier.size > _MERGE_RATIO * span.size or earlier.size + span.size > _LARGEST_PART:
            break
        span = Span(earlier.first, span.last)
    return span


def _write(state: State, folder: Path, span: Span, key: bytes, progress: Progress | None) -> None:
    def texts() -> Iterator[analysis.Analysed]:
        for first in range(span.first, span.last + 1, _ITEMS_AT_ONCE):
            # A long read would keep SQLite from emptying its write-ahead log.
            last = min(span.last, first + _ITEMS_AT_ONCE - 1)
            batch = list(items.select(state, "WHERE n BETWEEN ? AND ? ORDER BY n", first, last))
            yield from (analysis.analyse_item(state, item) for item in batch)
            if progress:
                progress(len(batch))

    reaches = state.event(items.at(state, span.last).seq).position
    part.write(folder, span, texts(), reaches, key)
