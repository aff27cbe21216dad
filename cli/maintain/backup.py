"""`journal backup`."""

import shutil
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from cli.common import options, terminal
from journal.files import quarantine
from journal.store import Store, find_store
from journal.transfer import Transferred, transfer
from server.refusal import Failure
from server.text.display import counted

# A mounted disk or an opened folder has these without anybody's having put them there.
_STRAY = {"lost+found", "desktop.ini", "Thumbs.db", "System Volume Information", "$RECYCLE.BIN"}
_BESIDE_A_LOG = ("lock", "lock.next", "cache", quarantine.FOLDER)


def backup(
    destination: Annotated[
        str, typer.Argument(metavar="DEST", help="A new or empty folder, or an earlier backup.")
    ],
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Copy the log to a folder, adding only what is new, and verify the copy.

    Servers may go on writing meanwhile. The backup is itself a store: pass it as --store.

    \b
    Examples:
      journal backup /mnt/backups/journal
      journal backup ~/.reasoning_storage --store /mnt/backups/journal
    """
    source = find_store(store)
    source.existing_log()
    copy = _destination(destination, source)
    done = bring_up_to_date(copy, source)
    if as_json:
        terminal.say_json({"destination": copy.label} | msgspec.to_builtins(done))
        return
    masked = f", {done.masked} masked by redactions" if done.masked else ""
    terminal.say(
        f"{copy.label} holds {counted(done.events, 'verified event')} "
        f"({done.copied} new{masked}), "
        f"head {done.head}"
    )


def bring_up_to_date(copy: Store, source: Store) -> Transferred:
    with terminal.progress("Copying") as progress:
        done = transfer(source.log, copy.log, progress=progress)
    if done.masked:
        # Both may hold words of the text that has just been masked.
        for name in ("cache", quarantine.FOLDER):
            shutil.rmtree(copy.folder / name, ignore_errors=True)
    return done


def _destination(location: str, source: Store) -> Store:
    if not location.strip():
        raise typer.BadParameter("DEST is empty. Name a folder.")
    copy = find_store(location)
    if copy.shared:
        raise Failure("A backup goes to a folder. For a database, use `journal copy`.")
    if copy.folder.is_relative_to(source.folder):
        raise Failure(
            f"{copy.label} is the store itself, or lies inside it. Choose a folder elsewhere."
        )
    if not copy.log.exists() and _in_use(copy.folder):
        raise Failure(
            f"{copy.label} holds other files, and is not a store. Choose a new or empty folder."
        )
    return copy


def _in_use(folder: Path) -> bool:
    try:
        names = [each.name for each in folder.iterdir()]
    except FileNotFoundError:
        return False
    except OSError as error:
        raise Failure(
            f"{folder} cannot hold a backup: {error.strerror}. Choose a new or empty folder."
        ) from error
    # A store that has lost its log is where a backup is restored to.
    ours = _BESIDE_A_LOG if "lock" in names else ()
    return any(not name.startswith(".") and name not in (*_STRAY, *ours) for name in names)
