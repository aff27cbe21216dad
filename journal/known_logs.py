"""Which log this installation wrote to in each store, so that it notices when that log is gone.

A log is known by the hash of its first event, which backups, redactions and moves keep. The record
is a setting in the user's state folder, since whatever deletes a store must not delete it too.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from journal import disk
from journal.errors import JournalError, LogLost
from journal.line import START, BadLine, parse
from journal.location import state_folder
from journal.store import Store


class _First(msgspec.Struct, frozen=True):
    """A log's first event. Its seq is 1, unless a repair gave up the start of the log."""

    seq: int
    hash: str


class _KnownLog(msgspec.Struct, frozen=True):
    folder: bytes = b""
    """Of a store in files."""
    written: _First | None = None
    lost: _First | None = None
    """A log that the user has been warned about, and has neither restored nor given up."""
    warning: str | None = None
    """Of a rollback, found by a process that shows no warnings."""


def remember(store: Store) -> None:
    """Call after a write. A log that is already on record stays so, until its loss is reported."""
    record = _read(_path(store.folder))
    if record.written is None:
        with suppress(JournalError, BadLine, OSError):
            if first := _event_from(store, 1):
                _save(store, replace(record, written=first))
                _forget_where_it_was(first)


def loss(store: Store) -> LogLost | None:
    """Changes nothing, and reports a loss for as long as it is neither restored nor accepted."""
    record = _read(_path(store.folder))
    expected = record.lost or record.written
    return LogLost(store.label) if expected and _lacks(store, expected) else None


def warn_once(store: Store) -> str | None:
    """Of a loss or a rollback that the user has not heard of. The caller must show it."""
    record = _read(_path(store.folder))
    warning = record.warning
    with suppress(JournalError, OSError):  # Whatever uses the store next reports these.
        if record.lost and not _lacks(store, record.lost):
            _save(store, _KnownLog(written=record.lost))
        elif record.written and _lacks(store, record.written):
            warning = str(LogLost(store.label))
            _save(store, _KnownLog(lost=record.lost or record.written))
        elif warning:
            _save(store, replace(record, warning=None))
    return warning


def keep_warning(store: Store, warning: str) -> None:
    """For `warn_once` to give. A log that was replaced has a warning of its own."""
    with suppress(JournalError, OSError):
        if not loss(store):
            _save(store, replace(_read(_path(store.folder)), warning=warning))


def accept_loss(store: Store) -> None:
    """Take whatever log the store holds, or none, as the right one."""
    if loss(store):
        try:
            forget(store.folder)
        except OSError as error:
            message = f"{error.filename} cannot be deleted: {error.strerror}."
            raise JournalError(message, "Check its folder's permissions.") from error
        remember(store)


def forget(store_folder: Path) -> None:
    _path(store_folder).unlink(missing_ok=True)


def note_own(store: Store) -> None:
    """Record that the log in this personal store is this user's, wherever it is copied to."""
    with suppress(BadLine, OSError):
        if first := _event_from(store, 1):
            disk.replace(_records() / f"{first.hash}.own", [])


def began_here(first_hash: str) -> bool:
    """Whether this user once had the log that starts with this event as their personal store."""
    if (_records() / f"{first_hash}.own").exists():
        return True
    records = map(_read, _records().glob("*.json"))
    return any(r.folder and r.written and r.written.hash == first_hash for r in records)


def _lacks(store: Store, first: _First) -> bool:
    """A damaged or repaired start proves nothing, and `journal verify` reports it."""
    try:
        found = _event_from(store, first.seq)
    except BadLine:
        return False
    return found is None or (found.seq == first.seq and found.hash != first.hash)


def _event_from(store: Store, seq: int) -> _First | None:
    """The first event with that seq or a later one."""
    for _, line in store.log.lines(START) if store.log.exists() else ():
        event = parse(line)[0]
        if event.head.seq >= seq:
            return _First(event.head.seq, event.hash)
    return None


def _forget_where_it_was(first: _First) -> None:
    """A log that is written to in a new place, and has left the old one, was moved."""
    for path in _records().glob("*.json"):
        record = _read(path)
        moved = record.folder and first == (record.lost or record.written)
        if moved and not Path(os.fsdecode(record.folder), "log").exists():
            path.unlink(missing_ok=True)


def _records() -> Path:
    return state_folder() / "known-logs"


def _path(store_folder: Path) -> Path:
    return _records() / f"{sha256(os.fsencode(store_folder)).hexdigest()[:24]}.json"


def _read(path: Path) -> _KnownLog:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_KnownLog)
    except (OSError, msgspec.DecodeError):
        return _KnownLog()


def _save(store: Store, record: _KnownLog) -> None:
    record = replace(record, folder=b"" if store.shared else os.fsencode(store.folder))
    disk.replace(_path(store.folder), [msgspec.json.encode(record)])
