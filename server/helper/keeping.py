"""A server's part: keeping the helper running, for as long as the server does.

One helper does for all of a user's servers. The one that holds the lock runs it, and when that
server ends another takes over.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from journal import disk
from journal.child import Child
from journal.store import Store
from server.helper import handover

_LOOK_SECONDS = 0.25
_ENDING_SECONDS = 5.0
_SOONEST_RESTART_SECONDS = 10.0
"""So that a helper which cannot start costs little."""


def ask_for_one() -> None:
    """For a hook that had to run by itself. Until one has, servers start no helper."""
    folder = Path(handover.folder())
    if sys.platform != "win32" and folder.is_absolute():
        with suppress(OSError):
            disk.make_folder(folder)


@contextmanager
def running(module: str, store: Store) -> Iterator[None]:
    """Meanwhile, run `module` as the helper whenever one is wanted and no other server has it."""
    ending = threading.Event()
    thread = threading.Thread(target=_keep, args=(module, store, ending), daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join(_ENDING_SECONDS)


def _keep(module: str, store: Store, ending: threading.Event) -> None:
    while not ending.wait(_LOOK_SECONDS):  # The client's handshake goes first.
        with suppress(OSError):
            if handover.is_private(handover.folder()):
                _run_unless_another_does(module, store, ending)


def _run_unless_another_does(module: str, store: Store, ending: threading.Event) -> None:
    """Returns when the helper has ended, or its folder was cleared, or the server ends."""
    from filelock import lock_descriptor

    path = Path(handover.folder(), f"{handover.socket_name()}.lock")
    with disk.opened(path, os.O_RDWR | os.O_CREAT) as lock:
        if not lock_descriptor(lock, blocking=False):
            return
        started = time.monotonic()
        with closing(Child(module, store)) as helper:
            while helper.is_running() and os.fstat(lock).st_nlink:
                if ending.wait(_LOOK_SECONDS):
                    return
    ending.wait(started + _SOONEST_RESTART_SECONDS - time.monotonic())
