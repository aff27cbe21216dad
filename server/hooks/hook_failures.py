"""Hooks that failed or were cut off. Clients hide that, so a warning or the doctor tells."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from journal import disk
from journal.errors import (
    ConnectionLost,
    JournalError,
    LogDamaged,
    StoreMissing,
    UpgradeNeeded,
    WriteFailed,
)
from server.checkout.session_files import SessionFiles
from server.hooks.input import HookInput, digest

KEPT = 500
CUT_OFF = "It was cut off"
"""How the cause of a hook that ran out of time starts."""
_CAUSE_CHARACTERS = 500
RECENT_SECONDS = 24 * 3600
LASTING = frozenset(
    error.code
    for error in (
        ConnectionLost,
        JournalError,
        LogDamaged,
        StoreMissing,
        UpgradeNeeded,
        WriteFailed,
    )
)
"""The codes of faults that every hook will meet, until someone mends the store."""


class FailedHook(msgspec.Struct, frozen=True):
    at: float
    event: str
    cause: str
    cut_off: bool = False
    """It ran out of time."""


def _path(store_folder: Path) -> Path:
    return store_folder / "cache" / "hook-failures.json"


def kept(store_folder: Path) -> list[FailedHook]:
    """The failures on record, however old, oldest first."""
    try:
        failures = msgspec.json.decode(_path(store_folder).read_bytes(), type=list[FailedHook])
    except (OSError, msgspec.DecodeError):
        return []
    return [failure for failure in failures if 0 <= failure.at <= time.time()]


def recent(store_folder: Path) -> list[FailedHook]:
    return [failure for failure in kept(store_folder) if time.time() - failure.at < RECENT_SECONDS]


def record(store_folder: Path | None, event: str, cause: str, cut_off: bool = False) -> bool:
    """Keep a failure, and return whether it is the first in a day with that cause.

    Of two that are kept at once, one may be lost.
    """
    if store_folder is None:  # The store could not be found.
        return True
    new = FailedHook(time.time(), event, cause[:_CAUSE_CHARACTERS], cut_off)
    is_first = all(failure.cause != new.cause for failure in recent(store_folder))
    failures = [*kept(store_folder), new][-KEPT:]
    if os.path.isdir(store_folder):
        with suppress(OSError, JournalError):
            disk.replace(_path(store_folder), [msgspec.json.encode(failures)])
    return is_first


def warn_session(store_folder: Path | None, given: HookInput) -> bool:
    """Note that the session has been warned of a failure. Returns whether that is new."""
    if store_folder and os.path.isdir(store_folder):
        files = SessionFiles(store_folder)
        marker = files.path(digest(given.session_id), "", "warned")
        if os.path.exists(marker):
            return False
        files.write(marker)
        if os.path.exists(marker):
            return True
    # With no note of it the warning repeats, so it is kept to prompts. Tools run too often.
    return given.event == "prompt"
