"""Comparing the cache with a fresh rebuild."""

import os
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Literal, TypeVar

from journal.errors import JournalError
from journal.store import Store
from projections import replay
from projections.cache import database
from projections.cache.lifecycle import Cache, follow, past
from projections.state import CACHE_FAULTS, State

T = TypeVar("T")
Verdict = Literal["matches", "differs", "absent", "unchecked"]
_ROOM_BYTES = 256 * 1024


def compare(
    store: Store,
    question: Callable[[State, JournalError | None], T],
    progress: replay.Progress | None = None,
) -> tuple[T, Verdict]:
    """A fresh rebuild's answer to the question, and how the cache compares with that rebuild.

    The question is also given what ended the valid part of the log, if anything did.
    """
    store.existing_log()
    with closing(Cache(store, create_key=False)) as cache:
        present = bool(cache.folder and database.newest(cache.folder))
        cached, seq = _digest(cache)
        # Servers may be writing, so both are taken at the same event.
        fresh = cache.use_private(database.private())
        problem = follow(fresh, past(seq), progress)
        verdict: Verdict = "differs" if present else "absent"
        if cached == replay.digest(fresh):
            verdict = "matches"
        elif present and cached is None and not (_has_room(cache.folder) and _has_room(None)):
            verdict = "unchecked"
        return question(fresh, problem), verdict


def _has_room(folder: Path | None) -> bool:
    """SQLite writes beside a file to read it, and the copy goes to the temporary folder (None)."""
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(os.urandom(_ROOM_BYTES))
    except OSError:
        return False
    return True


def _digest(cache: Cache) -> tuple[str | None, int | None]:
    try:
        if state := cache.open():
            state = cache.use_private(database.private_copy(state.db))
            problem = follow(state, past(None))
            return replay.digest(state), None if problem else state.tip().seq
    except CACHE_FAULTS:
        pass
    return None, None
