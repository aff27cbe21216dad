"""Comparing the cache with a fresh rebuild."""

from collections.abc import Callable
from contextlib import closing
from typing import Literal, TypeVar

from journal.store import Store
from projections import replay
from projections.cache import database
from projections.cache.lifecycle import Cache, follow, past
from projections.snapshot import Snapshot, snapshot
from projections.state import CACHE_FAULTS

T = TypeVar("T")
Verdict = Literal["matches", "differs", "absent"]


def compare(
    store: Store, question: Callable[[Snapshot], T], progress: replay.Progress | None = None
) -> tuple[T, Verdict]:
    """The fresh rebuild's answer to the question, and how the cache compares with that rebuild."""
    with closing(Cache(store, create_key=False)) as cache:
        present = bool(cache.folder and database.newest(cache.folder))
        cached, seq = _digest(cache)
    # Servers may be writing, so both are taken at the same event.
    with snapshot(store, until=past(seq), use_cache=False, progress=progress) as fresh:
        same = cached == replay.digest(fresh.state)
        return question(fresh), "matches" if same else "differs" if present else "absent"


def _digest(cache: Cache) -> tuple[str | None, int | None]:
    try:
        if state := cache.open():
            state = cache.use_private(database.private_copy(state.db))
            problem = follow(state, past(None))
            return replay.digest(state), None if problem else state.tip().seq
    except CACHE_FAULTS:
        pass
    return None, None
