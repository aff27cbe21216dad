"""Getting a server's index ready before its first search."""

from collections.abc import Iterator
from importlib import import_module

from projections.search.lazy import LazyIndex

_SLOW_IMPORTS = ("numpy", "projections.search.index.storage", "projections.search.ranking")
_STEP_SECONDS = 0.05
_MOST_STEPS = 40
"""A longer tail is left to the committer, since this server may never search."""


def steps(lazy: LazyIndex) -> Iterator[None]:
    """Short steps, between which calls may run. Builds no cache, and ends if there is none."""
    if lazy.cache.existing() is None:
        return
    for name in _SLOW_IMPORTS:
        yield
        import_module(name)
    for _ in range(_MOST_STEPS):
        yield
        if (state := lazy.cache.existing()) is None:
            return
        with state.transaction():
            lazy.searcher(state).index().catch_up(state, _STEP_SECONDS)
        if lazy.is_ready:
            break
    yield
    lazy.open().lexicon.prepare()
