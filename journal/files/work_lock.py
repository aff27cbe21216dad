"""A lock for long work on the cache, which is waited for only while its holder makes progress.

The holder touches the lock's file as it goes. Once that stops, as when the holder is suspended,
the file is deleted and a new one locked. So there can be two holders, and each must keep its
unfinished work under a name of its own.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from journal import disk, limits

_FLAGS = os.O_RDWR | getattr(os, "O_NOFOLLOW", 0)
_POLL_SECONDS = 0.02


class HeldWorkLock:
    def __init__(self, path: Path, descriptor: int) -> None:
        self._path = path
        self.name = f"{os.fstat(descriptor).st_ino:x}"
        """A name for unfinished work. It stays the same unless the lock was taken over."""

    def beat(self) -> None:
        """Show those who wait that the work is going on."""
        with suppress(OSError):
            os.utime(self._path)


@contextmanager
def work_lock(path: Path, *, wait: bool = True) -> Iterator[HeldWorkLock]:
    """Hold the lock. Without `wait`, raises `BlockingIOError` if another process is at work."""
    from filelock import lock_descriptor  # Commands that only read start sooner without it.

    while True:
        with disk.opened(path, _FLAGS | os.O_CREAT) as descriptor:
            if lock_descriptor(descriptor, blocking=False):
                held = HeldWorkLock(path, descriptor)
                held.beat()
                yield held
                return
        if is_stalled(path):
            path.unlink(missing_ok=True)
        elif wait:
            time.sleep(_POLL_SECONDS)
        else:
            raise BlockingIOError


def is_stalled(path: Path) -> bool:
    """Whether a process holds the lock and has stopped showing progress."""
    from filelock import lock_descriptor

    with suppress(FileNotFoundError), disk.opened(path, _FLAGS) as descriptor:
        if _is_old(path) and not lock_descriptor(descriptor, blocking=False):
            time.sleep(5 * _POLL_SECONDS)  # One who has just taken it has yet to touch it.
            return _is_old(path)
    return False


def _is_old(path: Path) -> bool:
    # A time in the future, after the clock was set back, must not keep anyone waiting either.
    return abs(time.time() - path.stat().st_mtime) > limits.STALL_SECONDS
