"""Bringing the hooks' extracts and the index up to date, for a command that has written much."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress

from journal import JournalError
from journal.store import Store
from projections import items
from projections.cache.lifecycle import Cache
from projections.replay import Progress
from projections.search.index import extracts
from projections.search.index.planning import is_due
from projections.state import CACHE_FAULTS

ShowProgress = Callable[[str, int | None], AbstractContextManager[Progress]]
"""Given what is being done and how much there is to do, if that is known."""


def rebuild(store: Store, show_progress: ShowProgress) -> bool:
    """Build the cache and the index anew. Returns whether the store could keep them."""
    from projections.search.index.committer import commit  # Loads numpy and Whoosh.

    with closing(Cache(store)) as cache:
        cache.open()  # Its checkpoint shows whether the log was rolled back.
        with show_progress("Replaying", None) as progress:
            state = cache.rebuild(progress)
        if not (cache.shared and cache.folder and cache.key):
            return False
        try:
            with show_progress("Indexing", items.count(state)) as progress:
                extracts.refresh(state, cache.folder)
                commit(
                    state, cache.folder, cache.key, anew=True, awaited_in=store, progress=progress
                )
        except OSError as error:
            problem = f"The index in {cache.folder} cannot be written: {error.strerror}."
            raise JournalError(problem, "Free some space.") from error
    return True


def index_what_is_new(store: Store, show_progress: ShowProgress) -> None:
    """Bring the extracts up to date, and commit the index if that is due. It raises nothing.

    Otherwise each search would analyse the new items again, and a hook run out of time.
    """
    # The events are durable by now, and a server commits whatever is left.
    with suppress(JournalError, OSError, *CACHE_FAULTS), closing(Cache(store)) as cache:
        state = cache.open()
        if not (state and cache.folder and cache.key):
            return
        extracts.refresh(state, cache.folder)
        if is_due(state, 0):
            from projections.search.index.committer import commit

            with show_progress("Indexing", None) as progress:
                commit(
                    state,
                    cache.folder,
                    cache.key,
                    only_if_due=True,
                    awaited_in=store,
                    progress=progress,
                )
