"""The helper's side of the socket: waiting for hooks, and turning a fork into each of them."""

import gc
import io
import marshal
import os
import select
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from server.helper import confinement, handover

_WAITING_HOOKS = 128


class Link:
    """A fork's connection to the process that the client started, and that waits for it."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._output, self._errors = io.StringIO(), io.StringIO()
        self.pid = 0
        """The id of that process."""

    def become_the_hook(self) -> tuple[list[str], float]:
        """Take on its folder, variables and streams. Returns its arguments, and when it began."""
        self._connection.sendall(handover.READY)
        # A hook that has no input in time ends, and so does this wait.
        with self._connection.makefile("rb") as request:
            self.pid, arguments, began, payload, folder, variables = marshal.loads(request.read())
        os.chdir(folder)
        os.scandir().close()  # macOS grants folders to apps, and another may have started us.
        for name in os.environb.keys() - variables.keys():
            del os.environb[name]
        os.environb.update(variables)
        time.tzset()
        tempfile.tempdir = None
        sys.stdin = io.TextIOWrapper(io.BytesIO(payload))
        sys.stdout, sys.stderr = self._output, self._errors
        return arguments, began

    def before_writing(self) -> None:
        """End here if the hook's process has gone: nobody would see what is to be recorded."""
        try:
            self._connection.sendall(handover.WRITING)
        except OSError:
            os._exit(0)

    def exit(self) -> NoReturn:
        """Send what was printed, and end."""
        with suppress(OSError):
            printed = (self._output.getvalue(), self._errors.getvalue())
            self._connection.sendall(handover.ANSWER + marshal.dumps(printed))
            self._connection.shutdown(socket.SHUT_WR)  # Or the hook would wait for the teardown.
        os._exit(0)


RunHook = Callable[[list[str], float, Link], object]


def serve(run_hook: RunHook) -> None:
    """Fork for each hook, until standard input ends or the installation changes.

    The process must have no other thread, and have loaded what hooks need.
    """
    files = _loaded_files()
    as_loaded = _stamps(files)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # So the system reaps the forks.
    gc.freeze()
    with _listening() as listener:
        while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
            with suppress(OSError), listener.accept()[0] as connection:
                if _stamps(files) != as_loaded:
                    return
                if os.fork() == 0:
                    listener.close()
                    _run_in_fork(run_hook, connection)


def _listening() -> socket.socket:
    os.chdir(handover.folder())
    with suppress(FileNotFoundError):
        os.unlink(handover.socket_name())  # An earlier helper's.
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(handover.socket_name())
    listener.listen(_WAITING_HOOKS)
    return listener


def _run_in_fork(run_hook: RunHook, connection: socket.socket) -> NoReturn:
    """Whatever fails here leaves the hook without an answer, and it then runs by itself."""
    try:
        os.setsid()  # A hook that has begun outlives a client that ends its server.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        if confinement.is_like_ours(connection):
            link = Link(connection)
            arguments, began = link.become_the_hook()
            run_hook(arguments, began, link)
    finally:
        os._exit(0)


def _loaded_files() -> list[str]:
    """Our own modules. An upgrade rewrites them all, and an edit in a checkout some."""
    packages = ("cli", "server", "projections", "journal")
    ours = (module for name, module in sys.modules.items() if name.partition(".")[0] in packages)
    return [module.__file__ for module in ours if module.__file__]


def _stamps(files: list[str]) -> list[int] | None:
    try:
        return [os.stat(file).st_ctime_ns for file in files]
    except OSError:
        return None
