"""A quick look for the tool hook, which runs after every read and mostly has nothing to say.

It spares loading the pipeline. In any doubt it leaves the answer to the whole call.
"""

from contextlib import closing, suppress
from functools import partial

from journal.store import Store
from projections.cache.lifecycle import Cache
from projections.search.lazy import LazyIndex
from projections.state import CACHE_FAULTS
from projections.systems import agent_sessions
from server.callers import identity
from server.commands.hooks import files
from server.commands.hooks.input import HookInput


def is_silent(store: Store, given: HookInput) -> bool:
    if given.event != "tool" or given.error or given.ticket:
        return False
    with suppress(*CACHE_FAULTS), closing(Cache(store, create_key=False)) as cache:
        if (state := cache.open()) is None:
            return False
        with state.transaction():
            if next(store.log.lines(state.tip()), None):
                return False
            if not given.files:
                return True
            place = identity.on(store).locate(given.workspace_path, state, quick=True)
            searcher = partial(LazyIndex(cache).searcher, state)
            named = {each.n for each in files.naming(state, searcher, place, given.files)}
            return not named or named <= agent_sessions.in_context(state, given.session())
    return False
