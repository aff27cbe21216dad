"""Running the committer in a short-lived child process.

Whoosh is pure Python: in a thread it would hold the interpreter's lock, and calls would wait.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

from journal import stdin
from journal.errors import JournalError
from journal.store import find_store
from projections import items
from projections.cache.lifecycle import Cache
from projections.search import layout
from projections.search.lazy import LazyIndex
from projections.state import CACHE_FAULTS

COMMIT_AFTER_ITEMS = 1000
_LOOK_SECONDS = 1.0


class Background:
    def __init__(self, index: LazyIndex) -> None:
        self._index = index
        self._cache = index.cache
        self._child: subprocess.Popen[bytes] | None = None
        self._next_look = 0.0

    def consider(self) -> None:
        """Start a commit if enough items wait for one. Cheap enough to follow every call."""
        cache = self._cache
        if time.monotonic() < self._next_look or not (cache.shared and cache.folder):
            return
        self._next_look = time.monotonic() + _LOOK_SECONDS
        if self._child is not None and self._child.poll() is None:
            return
        state = cache.state()
        covered = layout.cover(layout.spans_in(layout.folder_for(cache.folder, state)))
        # The tail is longer than the folder suggests when a part turned out to be broken.
        waiting = max(items.count(state) - layout.reach(covered), self._index.tail_size)
        if waiting >= COMMIT_AFTER_ITEMS:
            self._start()

    def _start(self) -> None:
        self.close()
        with suppress(OSError):  # The tail goes on answering.
            self._child = subprocess.Popen(
                [sys.executable, "-I", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                bufsize=0,
            )
            if self._child.stdin:
                # Not an argument, where any user could read a database's password.
                location = os.fsencode(self._cache.store.location)
                self._child.stdin.write(location.hex().encode() + b"\n")

    def close(self) -> None:
        if self._child is not None:
            with self._child:
                self._child.kill()
            self._child = None


def _exit_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(0)


def _main() -> None:
    from projections.search.committer import commit

    store = find_store(os.fsdecode(bytes.fromhex(sys.stdin.readline())))
    threading.Thread(target=_exit_with_parent, args=[stdin.detach()], daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)
    with (
        suppress(JournalError, OSError, *CACHE_FAULTS),
        closing(Cache(store, create_key=False)) as cache,
    ):
        state = cache.open()
        if state and cache.folder and cache.key:
            commit(state, cache.folder, cache.key, at_least=COMMIT_AFTER_ITEMS)


if __name__ == "__main__":
    _main()
