"""A state for commands that only read: no lock is taken and nothing in the store changes."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from journal import reader
from journal.errors import JournalError, LogDamaged
from journal.line import Event
from journal.store import Store
from projections import replay
from projections.cache import database
from projections.cache.lifecycle import Cache, follow, is_repair, past
from projections.replay import Progress
from projections.search.lazy import LazyIndex
from projections.state import CACHE_FAULTS, State
from projections.systems import incidents

if TYPE_CHECKING:
    from projections.search.queries import Searcher

T = TypeVar("T")
_WAITS_FOR_A_WRITER = (0.005, 0.02, 0.05)


@dataclass(frozen=True)
class Snapshot:
    state: State
    warnings: list[str]
    """Why the state may not be the whole story."""
    problem: JournalError | None
    """What ended the valid part of the log, if that was met."""
    searcher: Callable[[], "Searcher"]


@contextmanager
def snapshot(
    store: Store,
    *,
    until: Callable[[Event], bool] | None = None,
    use_cache: bool = True,
    past_damage: bool = False,
    progress: Progress | None = None,
) -> Iterator[Snapshot]:
    """The present state, or the one before the first event for which `until` holds.

    It ends at a damaged line, unless `past_damage` asks for the intact events after it too.
    """
    store.existing_log()
    with closing(Cache(store, create_key=False)) as cache:
        state = _cached(cache) if use_cache and until is None else None
        missing = cache.missing()
        problem = None
        if state is None or not cache.shared:
            state = state or cache.use_private(database.private())
            problem = follow(state, until or past(None), progress)
            if past_damage and isinstance(problem, LogDamaged):
                with state.transaction(writing=True):
                    replay.apply(state, reader.intact_events(state.log, state.tip()))
            incidents.note_lost(state, missing)
        with state.transaction():
            searcher = partial(LazyIndex(cache).searcher, state)
            yield Snapshot(state, warnings(state, problem), problem, searcher)


def warnings(state: State, problem: JournalError | None) -> list[str]:
    found = [f"{problem} This answer covers events up to {state.tip().seq}."] if problem else []
    if not problem:
        found += [incidents.rewind_warning(checkpoint) for checkpoint in incidents.lost(state)]
    if orphans := incidents.orphans(state):
        seqs = ", ".join(str(seq) for seq, _ in orphans[:10])
        found.append(f"{len(orphans)} facts were skipped as their subject is lost (seq {seqs}).")
    return found


def _cached(cache: Cache) -> State | None:
    """The shared state if it is up to date, else a private copy of it to catch up."""
    state = cache.open()
    if state is None:
        return None
    try:
        for wait in _WAITS_FOR_A_WRITER:
            if next(state.log.lines(state.tip()), None) is None:
                return state
            time.sleep(wait)
        if any(map(is_repair, _backlog(state))):
            cache.discard()
            return None
        return cache.use_private(database.private_copy(state.db))
    except CACHE_FAULTS:
        cache.discard()
        return None


def _backlog(state: State) -> Iterator[Event]:
    with suppress(LogDamaged):
        yield from reader.events(state.log, state.tip())


def answer(
    store: Store,
    question: Callable[[Snapshot], T],
    *,
    until: Callable[[Event], bool] | None = None,
    past_damage: bool = False,
    progress: Progress | None = None,
) -> T:
    """Put a question to a snapshot, and again to the log alone if the cache proves faulty."""
    take = partial(snapshot, store, until=until, past_damage=past_damage, progress=progress)
    try:
        with take() as view:
            return question(view)
    except CACHE_FAULTS:
        with take(use_cache=False) as view:
            return question(view)


def answer_even_if_new(store: Store, question: Callable[[State], T]) -> T:
    return answer_with_search(store, lambda view: question(view.state))


def answer_with_search(store: Store, question: Callable[[Snapshot], T]) -> T:
    """A store that is not made yet is an empty one, and stays unmade."""
    if store.log.exists():
        return answer(store, question)
    with closing(State(database.private(), store.log)) as empty:
        index = LazyIndex(Cache(store, create_key=False))
        return question(Snapshot(empty, [], None, partial(index.searcher, empty)))
