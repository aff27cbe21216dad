"""The turns that agent sessions are in the middle of, one for each checkout that they work in.

A turn has a file with the checkout as it was when the turn began, and a marker once it has run a
shell command. A tool hook only touches the marker; git is asked at the turn's two ends.
"""

import os
from contextlib import suppress

import msgspec

from journal.code.records import Code
from server.checkout import session_files
from server.checkout.session_files import SessionFiles


class Turn(msgspec.Struct, frozen=True):
    session: str
    checkout: str
    root: bytes
    """The checkout's folder."""
    since: int
    """The log's last seq when it began."""
    opened: Code | None
    """None if git did not answer in time."""


class Turns:
    def __init__(self, files: SessionFiles) -> None:
        self._files = files

    def marked(self, session: str = "") -> list[tuple[Turn, float]]:
        """The turns that ran a command, each with when its last call that could write ended.

        The oldest comes first.
        """
        turns = []
        for marker in reversed(self._files.all("ran", session)):
            with suppress(OSError, msgspec.DecodeError):
                stored = session_files.read(marker.removesuffix("ran") + "turn")
                turns.append((msgspec.json.decode(stored, type=Turn), os.stat(marker).st_mtime))
        return turns

    def unmark(self, turn: Turn) -> None:
        session_files.remove(self._path(turn, "ran"))

    def begin(self, turn: Turn) -> None:
        self.unmark(turn)
        self._files.write(self._path(turn, "turn"), msgspec.json.encode(turn))

    def end(self, session: str, root: str) -> None:
        for kind in ("ran", "turn"):
            session_files.remove(self._files.path(session, root, kind))

    def _path(self, turn: Turn, kind: str) -> str:
        return self._files.path(turn.session, os.fsdecode(turn.root), kind)
