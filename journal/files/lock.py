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
        self._abandoned_waiter: threading.Thread | None = None
        """A thread that is still in the queue for an earlier call, which stopped waiting."""

    @contextmanager
    def taken(self, seconds: float) -> Iterator[None]:
        """Hold the lock. Raises `LockBusy` after `seconds`, and `OSError` if files cannot be
        locked.
        """
        from filelock import unlock_descriptor  # Commands that only read start sooner without it.

        deadline = time.monotonic() + seconds
        with disk.opened(self._lock, _FLAGS) as lock:
            with disk.opened(self._next, _FLAGS) as queue:
                self._wait_for_turn(queue, lock, deadline)
                if not _poll(lock, deadline):
                    raise LockBusy(seconds)
            try:
                yield
            finally:
                unlock_descriptor(lock)

    def _wait_for_turn(self, queue: int, lock: int, deadline: float) -> None:
        """Return once we are first in the queue, the queue is stuck, or the deadline has passed.

        It waits in the kernel, which costs nothing: dozens of pollers slow the one that works.
        """
        if sys.platform == "win32":
            _poll(queue, min(deadline, time.monotonic() + _PATIENCE_SECONDS))
            return
        if _poll(queue, 0):
            return
        if self._abandoned_waiter and self._abandoned_waiter.is_alive():
            return  # Do not pile up threads behind a queue that is stuck.
        # That wait has no time limit, so a thread makes it, on a copy that shares the lock.
        waiter = threading.Thread(target=_block_on, args=(os.dup(queue),), daemon=True)
        waiter.start()
        while waiter.is_alive() and (left := deadline - time.monotonic()) > 0:
            last_moved = os.fstat(queue).st_mtime_ns
            waiter.join(min(left, _PATIENCE_SECONDS))
            # A free lock and a queue that stands still: its first has been suspended.
            if waiter.is_alive() and os.fstat(queue).st_mtime_ns == last_moved and _poll(lock, 0):
                break
        self._abandoned_waiter = waiter if waiter.is_alive() else None


def _block_on(descriptor: int) -> None:
    """Wait for this file's lock with no time limit, and then close the descriptor."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            os.utime(descriptor)  # Tells the others that the queue is moving.
    os.close(descriptor)


def _poll(descriptor: int, deadline: float) -> bool:
    """Try to lock the file until the deadline, and at least once. Returns whether it is locked."""
    from filelock import lock_descriptor

    pause = _SHORTEST_POLL_SECONDS
    while not lock_descriptor(descriptor, blocking=False):
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.2, _LONGEST_POLL_SECONDS)
    return True
