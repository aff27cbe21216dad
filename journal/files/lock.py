"""The log's lock, taken in turns.

On a bare lock, a writer that comes straight back beats all who sleep. Hence two files: writers
queue for `lock.next`, and only its holder reaches for `lock`, leaving the queue once it is in.
The system frees both when their holder dies. The queue gives fairness only: safety needs no more
than `lock`.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from journal import disk
from journal.errors import LockBusy

if TYPE_CHECKING:
    from filelock import BaseFileLock

_FLAGS = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)
_SHORTEST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.0001, 0.002
_PATIENCE_SECONDS = 1.0
"""How long the queue may stand still before a waiter tries the lock out of turn."""


def file_lock(path: Path) -> "BaseFileLock":
    """A lock that the system frees when its holder dies."""
    from filelock import FileLock  # Commands that only read start sooner without it.

    with disk.opened(path, _FLAGS):  # So that it belongs to the store's owner.
        pass
    return FileLock(path, mode=0o600, poll_interval=_LONGEST_POLL_SECONDS, fallback_to_soft=False)


class FairLock:
    def __init__(self, folder: Path) -> None:
        self._lock = folder / "lock"
        self._next = folder / "lock.next"
        self._given_up: threading.Thread | None = None

    @contextmanager
    def taken(self, seconds: float) -> Iterator[None]:
        """Raises `LockBusy` after `seconds`, and `OSError` where files cannot be locked."""
        from filelock import unlock_descriptor  # Commands that only read start sooner without it.

        deadline = time.monotonic() + seconds
        with disk.opened(self._lock, _FLAGS) as lock:
            with disk.opened(self._next, _FLAGS) as place:
                self._queue(place, lock, deadline)
                if not _poll(lock, deadline):
                    raise LockBusy(seconds)
            try:
                yield
            finally:
                unlock_descriptor(lock)

    def _queue(self, place: int, lock: int, deadline: float) -> None:
        """Wait in the kernel, which costs nothing: dozens of pollers slow the one that works."""
        if sys.platform == "win32":
            _poll(place, min(deadline, time.monotonic() + _PATIENCE_SECONDS))
            return
        if _poll(place, 0) or (self._given_up and self._given_up.is_alive()):
            return
        # That wait has no time limit, so a thread makes it, on a copy that shares the lock.
        waiter = threading.Thread(target=_block_on, args=(os.dup(place),), daemon=True)
        waiter.start()
        while waiter.is_alive() and (left := deadline - time.monotonic()) > 0:
            moved = os.fstat(place).st_mtime_ns
            waiter.join(min(left, _PATIENCE_SECONDS))
            # A free lock and a queue that stands still: its first has been suspended.
            if waiter.is_alive() and os.fstat(place).st_mtime_ns == moved and _poll(lock, 0):
                break
        self._given_up = waiter if waiter.is_alive() else None


def _block_on(descriptor: int) -> None:
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            os.utime(descriptor)  # Tells the others that the queue is moving.
    os.close(descriptor)


def _poll(descriptor: int, deadline: float) -> bool:
    from filelock import lock_descriptor

    pause = _SHORTEST_POLL_SECONDS
    while not lock_descriptor(descriptor, blocking=False):
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.2, _LONGEST_POLL_SECONDS)
    return True
