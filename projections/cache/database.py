"""The SQLite files that hold a state.

A rebuild makes a new file under a new name, and the newest is the one in use. Replacing a file in
place would let a process that still has the old one open damage the new one's write-ahead log.
"""

import os
import sqlite3
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from journal import disk, limits
from journal.errors import JournalError
from projections import replay

OLDEST_SQLITE = (3, 34)
_PREFIX = f"state-{replay.VERSION}-"
_SIDE_FILES = ("-wal", "-shm")
_DATABASE, _SHM = 0, 2
"""Their places among a state's three files."""
_BUILDING = "PRAGMA cache_size = -48000;"
_DRAFTING = "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL;"

# Without an adapter, sqlite3 searches for one each time that it binds such a value, and two
# failed look-ups are slower than the rest of the binding. `{}.get` is the identity for None, in C.
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(type(None), dict[None, None]().get)


class SqliteTooOld(JournalError):
    code = "sqlite_too_old"

    def __init__(self) -> None:
        needed = ".".join(map(str, OLDEST_SQLITE))
        super().__init__(
            f"This Python has SQLite {sqlite3.sqlite_version}, and reasoning-journal needs "
            f"{needed} or later.",
            "Install it again with a Python that has a newer SQLite, and run `journal setup`.",
        )


def check_sqlite_version() -> None:
    """Raise `SqliteTooOld` if this Python's SQLite cannot run our queries."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise SqliteTooOld


def _connect(target: str, *, uri: bool = False) -> sqlite3.Connection:
    check_sqlite_version()
    # Callers use a state from one thread at a time, but may close it from another.
    return sqlite3.connect(
        target, timeout=limits.LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=uri
    )


def _connect_to_existing(path: Path) -> sqlite3.Connection:
    """Open a file at an absolute path, and fail if it is gone, where SQLite would make it anew."""
    # From Python 3.14 on, `Path.as_uri` loads the HTTP client, which a hook must not wait for.
    escaped = quote(os.fsencode(path.as_posix()), safe="/:")
    before_a_drive = "" if escaped.startswith("/") else "/"
    return _connect(f"file://{before_a_drive}{escaped}?mode=rw", uri=True)


def private() -> sqlite3.Connection:
    """An empty state that no other process sees, and that vanishes when closed."""
    return _with_tables(_connect(""), "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;")


def _with_tables(db: sqlite3.Connection, settings: str) -> sqlite3.Connection:
    try:
        db.executescript(settings + _BUILDING)
        replay.create_tables(db)
    except BaseException:
        db.close()
        raise
    return db


def private_copy(of: sqlite3.Connection) -> sqlite3.Connection:
    db = _connect("")
    of.backup(db)
    return db


def newest(folder: Path) -> Path | None:
    try:
        return max(folder.glob(f"{_PREFIX}*.db"), default=None)
    except OSError:
        return None


def draft_path(folder: Path, builder: str) -> Path:
    return folder / f"{_PREFIX}draft-{builder}"


def remove_drafts(folder: Path) -> None:
    for abandoned in folder.glob(f"{_PREFIX}draft*"):
        with suppress(OSError):
            abandoned.unlink()


def new_draft(path: Path) -> sqlite3.Connection:
    remove_drafts(path.parent)
    with disk.opened(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC):
        pass
    return _with_tables(_connect(str(path)), _DRAFTING)


def open_draft(path: Path) -> sqlite3.Connection:
    db = _connect_to_existing(path)
    try:
        db.executescript(_DRAFTING + _BUILDING)
    except BaseException:
        db.close()
        raise
    return db


def publish(db: sqlite3.Connection, draft: Path) -> Path:
    """Close a finished draft and make it the file in use."""
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # Closing does this too, but hides a failure.
    db.close()
    path = draft.with_name(f"{_PREFIX}{time.time_ns():020d}.db")
    draft.rename(path)
    for old in draft.parent.glob(f"{_PREFIX}*"):
        if not old.name.startswith(path.name):
            with suppress(OSError):  # On Windows, another process may have it open.
                old.unlink()
    return path


def _was_cut(stat: os.stat_result, before: int = 0) -> bool:
    """Whether a file was cut short, past which SQLite would read zeros.

    The database and its `-shm` only grow, and by whole pages.
    """
    # A new `-shm` is 3 bytes long for a moment.
    return stat.st_size < before or (stat.st_size > 3 and stat.st_size % 4096 > 0)


class SharedFile:
    """A connection to the file in use, which notices when its files are taken from under it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._names = [f"{path}{suffix}" for suffix in ("", *_SIDE_FILES)]
        for name in (self._names[_DATABASE], self._names[_SHM]):
            with suppress(FileNotFoundError):
                if _was_cut(os.stat(name)):
                    raise sqlite3.DatabaseError("A file of the state was cut.")
        self.db = _connect_to_existing(path)
        try:
            # NORMAL can lose the last commits but not the file, and the log has those.
            self.db.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000; SELECT * FROM checkpoint;"
            )
            self._seen = [os.stat(name) for name in self._names]
        except BaseException:
            self.db.close()
            raise

    def intact(self) -> bool:
        """Whether its files are still the ones that it opened, and none was cut."""
        # Windows keeps a rebuild from deleting the old file while we have it open.
        if sys.platform == "win32" and newest(self.path.parent) != self.path:
            return False
        try:
            now = [os.stat(name) for name in self._names]
        except OSError:
            return False
        if any(new.st_ino != old.st_ino for new, old in zip(now, self._seen, strict=True)):
            return False
        if any(_was_cut(now[at], self._seen[at].st_size) for at in (_DATABASE, _SHM)):
            return False
        self._seen = now
        return True

    def close(self) -> None:
        with suppress(OSError):
            # SQLite maps this file, and touching a mapping past its file's end kills the process.
            if os.stat(self._names[_SHM]).st_size < self._seen[_SHM].st_size:
                os.truncate(self._names[_SHM], self._seen[_SHM].st_size)
        with suppress(sqlite3.Error):
            self.db.close()
