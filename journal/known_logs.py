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


class _FirstEvent(msgspec.Struct, frozen=True):
    """A log's first event. Its seq is 1, unless a repair gave up the start of the log."""

    seq: int
    hash: str


class _KnownLog(msgspec.Struct, frozen=True):
    """What is on record about one store."""

    folder: bytes = b""
    """The store's path, if its log is in files."""
    written: _FirstEvent | None = None
    """The log that this installation has written to."""
    lost: _FirstEvent | None = None
    """A log that the user has been warned about, and has neither restored nor given up."""
    warning: str | None = None
    """A warning of a rollback, left here by a process that could not show it."""


def remember(store: Store) -> None:
    """After a write, put the store's log on record, unless one is on record already.

    The log on record stays so until its loss has been reported.
    """
    record = _read(_path(store.folder))
    if record.written is None:
        with suppress(JournalError, BadLine, OSError):
            if first := _first_event_from(store, 1):
                _save(store, replace(record, written=first))
                _forget_where_it_was(first)


def loss(store: Store) -> LogLost | None:
    """The error to report if the log on record is gone from the store. Changes nothing.

    It is reported until the log is restored, or its loss accepted.
    """
    record = _read(_path(store.folder))
    expected = record.lost or record.written
    return LogLost(store.label) if expected and _has_lost(store, expected) else None


def warn_once(store: Store) -> str | None:
    """A warning of a loss or a rollback that the user has not heard of, if there is one.

    It is returned only once, so the caller must show it.
    """
    record = _read(_path(store.folder))
    warning = record.warning
    with suppress(JournalError, OSError):  # Whatever uses the store next reports these.
        if record.lost and not _has_lost(store, record.lost):
            _save(store, _KnownLog(written=record.lost))
        elif record.written and _has_lost(store, record.written):
            warning = str(LogLost(store.label))
            _save(store, _KnownLog(lost=record.lost or record.written))
        elif warning:
            _save(store, replace(record, warning=None))
    return warning


def keep_warning(store: Store, warning: str) -> None:
    """Save a warning for `warn_once` to give, unless the log is lost, which has its own."""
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
        if first := _first_event_from(store, 1):
            disk.replace(_records_folder() / f"{first.hash}.own", [])


def began_here(first_hash: str) -> bool:
    """Whether this user once had the log that starts with this event as their personal store."""
    if (_records_folder() / f"{first_hash}.own").exists():
        return True
    records = map(_read, _records_folder().glob("*.json"))
    written_in_files = (record.written for record in records if record.folder)
    return any(first and first.hash == first_hash for first in written_in_files)


def _has_lost(store: Store, first: _FirstEvent) -> bool:
    """Whether the store has no log that starts with this event, but none or another.

    A damaged or repaired start proves nothing, and `journal verify` reports it.
    """
    try:
        present = _first_event_from(store, first.seq)
    except BadLine:
        return False
    return present is None or (present.seq == first.seq and present.hash != first.hash)


def _first_event_from(store: Store, seq: int) -> _FirstEvent | None:
    """The first event with that seq or a later one."""
    if not store.log.exists():
        return None
    for _place, line in store.log.lines(START):
        event, _digest = parse(line)
        if event.head.seq >= seq:
            return _FirstEvent(event.head.seq, event.hash)
    return None


def _forget_where_it_was(first: _FirstEvent) -> None:
    """Delete the record of any store that held this log and is gone: the log was moved."""
    for path in _records_folder().glob("*.json"):
        record = _read(path)
        held_it = record.folder and first == (record.lost or record.written)
        if held_it and not Path(os.fsdecode(record.folder), "log").exists():
            path.unlink(missing_ok=True)


def _records_folder() -> Path:
    return state_folder() / "known-logs"


def _path(store_folder: Path) -> Path:
    return _records_folder() / f"{sha256(os.fsencode(store_folder)).hexdigest()[:24]}.json"


def _read(path: Path) -> _KnownLog:
    """The record in this file, or an empty one if it is missing or unreadable."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=_KnownLog)
    except (OSError, msgspec.DecodeError):
        return _KnownLog()


def _save(store: Store, record: _KnownLog) -> None:
    record = replace(record, folder=b"" if store.shared else os.fsencode(store.folder))
    disk.replace(_path(store.folder), [msgspec.json.encode(record)])
