"""Running one of our modules on a store, in a background process."""

import os
import sys
import threading
from contextlib import suppress

from journal.store import Store, find_store

NO_WINDOW = 0x08000000 if os.name == "nt" else 0


class Child:
    """A process that runs `python -m MODULE` on a store. The module calls `join` to get the store.

    If it cannot be started, nothing is raised, and `is_running` is false.
    """

    def __init__(self, module: str, store: Store, *arguments: str, detached: bool = False) -> None:
        """Start it. A `detached` child is silent, and outlives a signal to its parent's group."""
        import subprocess

        self._process: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-m", module, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL if detached else None,
                bufsize=0,
                start_new_session=detached,
                creationflags=NO_WINDOW,
            )
            if pipe := self._process.stdin:
                # Not an argument, where any user could read a database's password.
                pipe.write(os.fsencode(store.location).hex().encode() + b"\n")
                if detached:
                    pipe.close()

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def close(self) -> None:
        """Kill it, and wait for it to end."""
        if self._process is not None:
            with self._process:
                self._process.kill()


def join(*, detached: bool = False) -> Store:
    """In the child, return the store that its parent sent.

    Unless `detached`, the child then ends as soon as its parent does.
    """
    store = find_store(os.fsdecode(bytes.fromhex(sys.stdin.readline())))
    if not detached:
        threading.Thread(target=_exit_at_end_of, args=[detach_stdin()], daemon=True).start()
    return store


def _exit_at_end_of(pipe: int) -> None:
    """End this process when the pipe closes, which it does when the parent ends."""
    os.read(pipe, 1)
    os._exit(0)


def detach_stdin() -> int:
    """Return a new descriptor for standard input, and point descriptor 0 at the null device.

    On Windows a library that is being loaded, such as numpy's, asks about descriptor 0, and waits
    for as long as another thread is reading it. Child processes cannot take our input either.
    """
    private, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return private
