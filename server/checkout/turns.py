"""The turns that agent sessions are in the middle of.

Each has a file in the store's cache with the checkout as it was when the turn began, and a marker
once it has run a shell command. A tool hook only touches the marker; git is asked at the turn's
two ends. Deleting the files loses no more than those turns' shell changes.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from journal import disk
from journal.code.records import Code
from server.checkout.turn_marks import turn_file

_KEPT_SECONDS = 30 * 86_400


class Turn(msgspec.Struct, frozen=True):
    session: str
    checkout: str
    root: bytes
    """The checkout's folder. Empty if git cannot be asked there."""
    since: int
    """The log's last seq when it began."""
    opened: Code | None
    """None if git did not answer in time."""


class Turns:
    def __init__(self, store_folder: Path) -> None:
        self._store_folder = store_folder
        self._folder = self._file("any").parent

    def is_open(self, session: str) -> bool:
        return os.path.exists(self._file(session))

    def unmark(self, session: str) -> None:
        with suppress(OSError):
            self._marker(session).unlink()

    def marked(self, session: str) -> tuple[Turn, float] | None:
        """Its turn if that ran a command, and when its last call that could write ended."""
        with suppress(OSError, msgspec.DecodeError):
            last = self._marker(session).stat().st_mtime
            turn = msgspec.json.decode(self._file(session).read_bytes(), type=Turn)
            return (turn, last) if turn.root and turn.session == session else None
        return None

    def oldest_marked(self, checkout: str) -> tuple[Turn, float] | None:
        found = filter(None, (self.marked(each.stem) for each in self._folder.glob("*.ran")))
        here = (each for each in found if each[0].checkout == checkout)
        return min(here, key=lambda each: each[1], default=None)

    def begin(self, turn: Turn) -> None:
        self.unmark(turn.session)
        with suppress(OSError):
            disk.make_folder(self._folder)
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            with disk.opened(self._file(turn.session), flags) as file:
                disk.write(file, msgspec.json.encode(turn))

    def end(self, session: str) -> None:
        self.unmark(session)
        with suppress(OSError):
            self._file(session).unlink()

    def remove_old(self) -> None:
        for each in self._folder.glob("*"):
            with suppress(OSError):
                if time.time() - each.stat().st_mtime > _KEPT_SECONDS:
                    each.unlink()

    def _file(self, session: str) -> Path:
        return Path(turn_file(self._store_folder, session, ".json"))

    def _marker(self, session: str) -> Path:
        return Path(turn_file(self._store_folder, session, ".ran"))
