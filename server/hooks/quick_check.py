"""A quick look for the tool hook, which runs after every read and mostly has nothing to say.

It spares loading the pipeline. In any doubt it leaves the answer to the whole call.
"""

from contextlib import closing, suppress
from functools import partial

from journal.store import Store
from projections.cache.lifecycle import Cache
from projections.learnings import learnings, rules
from projections.search.lazy import LazyIndex
from projections.shown import sessions, withdrawals
from projections.state import CACHE_FAULTS, State
from server.callers import identity
from server.hooks import files
from server.hooks.input import HookInput


def is_silent(store: Store, given: HookInput) -> bool:
    if given.event != "tool" or given.ticket or given.learnings:
        return False
    session = given.session()
    with suppress(*CACHE_FAULTS), closing(Cache(store, create_key=False)) as cache:
        if (state := cache.open(checked=0)) is None:
            return False
        with state.transaction():
            if next(store.log.lines(state.tip()), None):
                return False
            if _is_owed_a_notice(state, session) or _missed_its_briefing(state, store, given):
                return False
            if not (given.files or given.error):
                return True
            place = identity.on(store).locate(given.workspace_path, state, quick=True)
            searcher = partial(LazyIndex(cache).searcher, state)
            on_files = files.naming(state, searcher, place, given.files)
            on_error = files.quoting(state, searcher, place, given.error)
            named = {each.n for each in (*on_files, *on_error)}
            return not named or named <= sessions.in_context(state, session)
    return False


def _is_owed_a_notice(state: State, session: str) -> bool:
    audience = withdrawals.of_session(state, session)
    if not (withdrawals.owed(state, audience) or withdrawals.restored(state, audience)):
        return False
    from server import notices  # It also knows which of them the session itself withdrew.

    return bool(notices.for_session(state, session).texts)


def _missed_its_briefing(state: State, store: Store, given: HookInput) -> bool:
    if not given.session_id or sessions.was_briefed(state, given.session()):
        return False
    scopes = identity.on(store).locate(given.workspace_path, state, quick=True).projects
    due = {each.n for each in (*learnings.pinned(state, scopes), *rules.of_reader(state, scopes))}
    return not due <= sessions.in_context(state, given.session())
