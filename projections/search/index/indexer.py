"""The program that `child.Child` runs."""

import os
import sys
import threading
from contextlib import closing, suppress

from journal import stdin
from journal.errors import JournalError
from journal.store import find_store
from projections.cache.lifecycle import Cache
from projections.search.index import extracts
from projections.search.index.layout import Span, folder_for
from projections.state import CACHE_FAULTS


def _exit_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(0)


def _main() -> None:
    from projections.search.index.committer import PartWriter, commit

    store = find_store(os.fsdecode(bytes.fromhex(sys.stdin.readline())))
    threading.Thread(target=_exit_with_parent, args=[stdin.detach()], daemon=True).start()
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
