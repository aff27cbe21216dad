"""Choosing where a backup goes, and bringing a backup or a copy up to date."""

import shutil
from collections.abc import Callable
from pathlib import Path

from journal.files import quarantine
from journal.store import Store, find_store
from journal.transfer import Transferred, transfer
from server.refusal import Failure

# A mounted disk or an opened folder has these without anybody's having put them there.
_STRAY = {"lost+found", "desktop.ini", "Thumbs.db", "System Volume Information", "$RECYCLE.BIN"}
_BESIDE_A_LOG = {"lock", "lock.next", "cache", quarantine.FOLDER}


def bring_up_to_date(copy: Store, source: Store, progress: Callable[[int], None]) -> Transferred:
    """Add to the copy the events that it lacks, and mask in it what was redacted since."""
    transferred = transfer(source.log, copy.log, progress=progress)
    if transferred.masked:
        # Both may hold words of the text that has just been masked.
        for name in ("cache", quarantine.FOLDER):
            shutil.rmtree(copy.folder / name, ignore_errors=True)
    return transferred


def destination_at(location: str, source: Store) -> Store:
    """The store to back `source` up to. Raises `Failure` if a backup would do harm there."""
    copy = find_store(location)
    if copy.shared:
        raise Failure("A backup goes to a folder. For a database, use `journal copy`.")
    if copy.folder.is_relative_to(source.folder):
        raise Failure(
            f"{copy.label} is the store itself, or lies inside it. Choose a folder elsewhere."
        )
    if not copy.log.exists() and _holds_other_files(copy.folder):
        raise Failure(
            f"{copy.label} holds other files, and is not a store. Choose a new or empty folder."
        )
    return copy


def _holds_other_files(folder: Path) -> bool:
    """Whether the folder has anything that is neither hidden, nor the system's, nor a store's."""
    try:
        names = {path.name for path in folder.iterdir()}
    except FileNotFoundError:
        return False
    except OSError as error:
        raise Failure(
            f"{folder} cannot hold a backup: {error.strerror}. Choose a new or empty folder."
        ) from error
    if "lock" in names:  # A store that has lost its log is where a backup is restored to.
        names -= _BESIDE_A_LOG
    return any(not name.startswith(".") for name in names - _STRAY)
