"""Seeing the helper that a server keeps, as a hook in this home folder would."""

import os
import socket
import struct
import sys
import time
from contextlib import chdir, suppress
from pathlib import Path

from server.helper import handover

_PATIENCE = 120
_WATCHED = """
import os, sys
leave = os._exit
os._exit = lambda status: leave(status or 7 * ("server.answering.hook" in sys.modules))
import cli.__main__
"""
RAN_BY_ITSELF = 7


def watched_hook(*arguments):
    """The real entry point, but it exits with `RAN_BY_ITSELF` unless a helper ran the hook."""
    return [sys.executable, "-I", "-c", _WATCHED, "hook", *map(str, arguments)]


def running():
    """The id of the helper's process, if it answers now. Needs Linux."""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(5)
        with chdir(handover.folder()):
            connection.connect(handover.socket_name())
        if connection.recv(1) == handover.READY:
            credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            return struct.unpack("3i", credentials)[0]
    return None


def wait_until(condition, what):
    deadline = time.monotonic() + _PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting until {what}"
        time.sleep(0.02)
    return result


def wait_for_one():
    return wait_until(running, "a helper answers")


def forks_of(helper):
    with suppress(OSError):
        return [
            int(pid) for pid in Path(f"/proc/{helper}/task/{helper}/children").read_text().split()
        ]
    return []


def kill(pid, signal_number=9):
    with suppress(ProcessLookupError):
        os.kill(pid, signal_number)
