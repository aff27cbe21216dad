"""A hook's side of the socket. It loads next to nothing, which is the point of the helper.

    helper: READY    hook: its request    helper: WRITING, before any append    helper: the answer

A hook sends nothing before READY, and the helper writes nothing unless WRITING could be sent. So
a hook that has given up on the helper can run by itself, and never runs twice.
"""

import _socket  # `socket` would add a quarter to the time of a hook that is handed over.
import io
import marshal
import os
import select
import sys
import time
import zlib
from contextlib import suppress

from server.hooks import allowance

READY, WRITING, ANSWER = b"R", b"W", b"A"
_READY_SECONDS = 0.5
_LATE_SECONDS = 1.0
"""The helper ends a hook at its deadline. One that is this much later has been suspended."""
_CHUNK_BYTES = 256 * 1024


class Interrupted(Exception):
    """The helper's process was lost after it may have written, so the hook must not run again."""


def folder() -> str:
    """Where the socket lies. XDG's variables are no guide: clients withhold them from servers."""
    return os.path.expanduser("~/.cache/reasoning-journal")


def is_private(path: str) -> bool:
    """Whether the folder exists, and only this user can enter it. Never on Windows."""
    with suppress(OSError):
        if sys.platform != "win32":
            found = os.lstat(path)
            return found.st_uid == os.geteuid() and not found.st_mode & 0o077
    return False


def socket_name() -> str:
    """The same for two processes only if they would run a hook alike."""
    root = os.stat("/")  # A container can share the home folder, and have other files.
    alike = (__file__, sys.prefix, sys.version, sys.getfilesystemencoding(), root[1:3])
    return f"hooks-{zlib.crc32(ascii(alike).encode()):08x}"


def ask(arguments: list[str], began: float) -> tuple[str, str] | None:
    """Have the helper run this hook, and return its standard output and standard error.

    None means that the hook must run here, and then standard input is still there to be read.
    Raises `Interrupted`.
    """
    if sys.stdin is None or not is_private(folder()):
        return None
    connection = _socket.socket(_socket.AF_UNIX)
    received = bytearray()
    try:
        with suppress(OSError):
            working_folder = os.getcwd()
            if not _is_ready(connection, working_folder):
                return None
            payload = _standard_input(began + allowance.seconds())
            if payload is None:
                return "", ""  # No input came, so nobody is listening.
            sys.stdin = io.TextIOWrapper(io.BytesIO(payload))
            longest = max(map(allowance.seconds, ["", *arguments])) + allowance.GRACE_SECONDS
            connection.settimeout(longest + _LATE_SECONDS)
            request = (os.getpid(), arguments, began, payload, working_folder, dict(os.environb))
            connection.sendall(marshal.dumps(request))
            connection.shutdown(_socket.SHUT_WR)
            while chunk := connection.recv(_CHUNK_BYTES):
                received += chunk
        # From here on WRITING cannot be sent. This read finds one that came at the last moment.
        with suppress(OSError):
            connection.shutdown(_socket.SHUT_RD)
            received += connection.recv(_CHUNK_BYTES)
    finally:
        connection.close()
    return _answer_in(bytes(received))


def _is_ready(connection: _socket.socket, working_folder: str) -> bool:
    connection.settimeout(_READY_SECONDS)
    os.chdir(folder())  # A socket's path is limited to about a hundred bytes.
    try:
        connection.connect(socket_name())
    finally:
        os.chdir(working_folder)
    return connection.recv(1) == READY


def _standard_input(deadline: float) -> bytes | None:
    """All of it, or enough to see that it is too long. None if it has not ended in time."""
    payload, source = bytearray(), sys.stdin.fileno()
    while len(payload) <= allowance.INPUT_BYTES:
        if not select.select([source], [], [], max(0, deadline - time.time()))[0]:
            return None
        if not (chunk := os.read(source, _CHUNK_BYTES)):
            break
        payload += chunk
    return bytes(payload)


def _answer_in(received: bytes) -> tuple[str, str] | None:
    answer = received.lstrip(WRITING)
    with suppress(EOFError, ValueError):
        if answer.startswith(ANSWER):
            output, errors = marshal.loads(answer.removeprefix(ANSWER))
            return output, errors
    if received:
        raise Interrupted
    return None
