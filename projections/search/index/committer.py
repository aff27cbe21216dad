"""Committing items to the index, in parts and away from any call.

Whoosh is pure Python, so in a thread it would hold the interpreter's lock and calls would wait.
This module is therefore also the program of a child process.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from journal import child, disk, limits
from journal.child import Child
from journal.errors import JournalError
from journal.files.work_lock import work_lock
from journal.store import Store
from projections import items
from projections.cache.lifecycle import Cache
from projections.replay import Progress
from projections.search.index import analysis, extracts, part
from projections.search.index.layout import (
    Span,
    cover,
    covered_up_to,
    folder_for,
    remove_outdated,
    spans_in,
)
from projections.search.index.planning import COMMITTER, PartsPlan, is_due
from projections.state import CACHE_FAULTS, State

_ITEMS_AT_ONCE = 500
_BETWEEN = "WHERE n BETWEEN ? AND ? ORDER BY n"
_MOST_WORKERS = 4
_WORTH_A_WORKER_BYTES = 4_000_000


def commit(
    state: State,
    cache_folder: Path,
    key: bytes,
    *,
    only_if_due: bool = False,
    anew: bool = False,
    awaited_in: Store | None = None,
    progress: Progress | None = None,
) -> None:
    """Commit every item that no valid part covers.

    In the background, parts start small, and the work is left to a process that is already at it.
    `awaited_in` names the store when a person is waiting: then every core is used.
    """
    folder = folder_for(cache_folder, state)
    disk.make_folder(folder)
    lock = work_lock(cache_folder / "index.lock", wait=awaited_in is not None)
    with suppress(BlockingIOError), lock as held:

        def advanced(count: int) -> None:
            held.beat()
            if progress:
                progress(count)

        writer = PartWriter(state, folder, key, advanced)
        remove_outdated(folder)
        for draft in folder.glob("draft*"):
            shutil.rmtree(draft, ignore_errors=True)
        covered = writer.keep([] if anew else writer.sealed())
        plan = PartsPlan.of(state)
        if not only_if_due or is_due(state, covered_up_to(covered)):
            if awaited_in:
                _write_in_parallel(writer, plan, covered_up_to(covered), awaited_in)
                covered = writer.keep(writer.sealed())
            for span in plan.growing(covered_up_to(covered)):
                writer.write(span)
                covered = [*covered, span]
        while not awaited_in and (merged := plan.merge(covered)):
            writer.write(merged)
            covered = writer.keep([*covered, merged])


@dataclass
class PartWriter:
    state: State
    folder: Path
    key: bytes
    progress: Progress = lambda count: None

    def sealed(self) -> list[Span]:
        """The spans of the valid parts in the folder."""
        folder, log = self.folder, self.state.log
        return [
            span
            for span in spans_in(folder)
            if part.is_sealed(folder / span.name, span, self.key, log)
        ]

    def keep(self, spans: list[Span]) -> list[Span]:
        """The fewest of these that run on from item 1. Every other part is deleted."""
        covered = cover(spans)
        for span in set(spans_in(self.folder)) - set(covered):
            shutil.rmtree(self.folder / span.name, ignore_errors=True)
        return covered

    def write(self, span: Span) -> None:
        reaches = self.state.event(items.at(self.state, span.last).seq).position
        part.write(self.folder, span, self._texts(span), reaches, self.key)

    def _texts(self, span: Span) -> Iterator[analysis.Analysed]:
        for first in range(span.first, span.last + 1, _ITEMS_AT_ONCE):
            # A long read would keep SQLite from emptying its write-ahead log.
            last = min(span.last, first + _ITEMS_AT_ONCE - 1)
            with self.state.transaction():
                batch = list(items.select(self.state, _BETWEEN, first, last))
                with self.state.holding({item.seq for item in batch}):
                    texts = [analysis.analyse_item(self.state, item) for item in batch]
            yield from texts
            self.progress(last - first + 1)


def _write_in_parallel(writer: PartWriter, plan: PartsPlan, covered: int, store: Store) -> None:
    """Write the rest of the parts, here and in child processes.

    Whatever a child fails to do is simply left uncovered.
    """
    rest = plan.weight(Span(covered + 1, plan.total))
    workers = max(1, min(os.cpu_count() or 1, _MOST_WORKERS, rest // _WORTH_A_WORKER_BYTES))
    spans, start = plan.even(covered, workers), time.monotonic()
    with ExitStack() as stack:
        shares = (spans[number::workers] for number in range(1, workers))
        children = [
            (stack.enter_context(closing(_helper(store, share))), share)
            for share in shares
            if share
        ]
        for span in spans[::workers]:
            writer.write(span)
        deadline = time.monotonic() + 2 * (time.monotonic() - start) + limits.STALL_SECONDS
        for helper, share in children:
            while helper.is_running() and time.monotonic() < deadline:
                time.sleep(0.02)
                writer.progress(0)
            writer.progress(sum(span.size for span in share))


def _helper(store: Store, spans: list[Span]) -> Child:
    return Child(COMMITTER, store, *(span.name for span in spans))


def _main() -> None:
    """Write the spans in the arguments for the holder of the index's lock. Without any, commit."""
    store = child.join()
    spans = [Span(*map(int, name.split("-"))) for name in sys.argv[1:]]
    with (
        suppress(JournalError, OSError, *CACHE_FAULTS),
        closing(Cache(store, create_key=False)) as cache,
    ):
        state = cache.open()
        if not (state and cache.folder and cache.key):
            return
        for span in spans:
            PartWriter(state, folder_for(cache.folder, state), cache.key).write(span)
        if not spans:
            if hasattr(os, "nice"):
                os.nice(10)
            extracts.refresh(state, cache.folder)  # Learnings first, as hooks need them.
            commit(state, cache.folder, cache.key, only_if_due=True)


if __name__ == "__main__":
    _main()
