"""A short record of hooks that failed or were cut off. Clients hide that, so the doctor tells."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from journal import JournalError, disk

KEPT = 500
CUT_OFF = "It was cut off"
"""How the cause of a hook that ran out of time starts."""
_CAUSE_CHARACTERS = 500
RECENT_SECONDS = 24 * 3600


class FailedHook(msgspec.Struct, frozen=True):
    at: float
    event: str
    cause: str
    cut_off: bool = False
    """It ran out of time."""


def _path(store_folder: Path) -> Path:
    return store_folder / "cache" / "hook-failures.json"


def kept(store_folder: Path) -> list[FailedHook]:
    """The newest, however old."""
    try:
        failures = msgspec.json.decode(_path(store_folder).read_bytes(), type=list[FailedHook])
    except (OSError, msgspec.DecodeError):
        return []
    return [each for each in failures if 0 <= each.at <= time.time()]


def recent(store_folder: Path) -> list[FailedHook]:
    return [each for each in kept(store_folder) if time.time() - each.at < RECENT_SECONDS]


def record(store_folder: Path, event: str, cause: str, cut_off: bool = False) -> bool:
    """Returns whether it is the first of late with that cause. Of two at once, one may be lost."""
    new = FailedHook(time.time(), event, cause[:_CAUSE_CHARACTERS], cut_off)
    is_first = all(each.cause != new.cause for each in recent(store_folder))
    failures = [*kept(store_folder), new][-KEPT:]
    if os.path.isdir(store_folder):
        with suppress(OSError, JournalError):
            disk.replace(_path(store_folder), [msgspec.json.encode(failures)])
    return is_first
