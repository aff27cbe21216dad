"""`journal backup`."""

from typing import Annotated

import msgspec
import typer

from cli.common import options, terminal
from journal.store import find_store
from server.commands.backup import bring_up_to_date, destination_at
from server.text.display import counted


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
    if not destination.strip():
        raise typer.BadParameter("DEST is empty. Name a folder.")
    copy = destination_at(destination, source)
    with terminal.progress("Copying") as progress:
        done = bring_up_to_date(copy, source, progress)
    if as_json:
        terminal.say_json({"destination": copy.label} | msgspec.to_builtins(done))
        return
    masked = f", {done.masked} masked by redactions" if done.masked else ""
    events = counted(done.events, "verified event")
    terminal.say(f"{copy.label} holds {events} ({done.copied} new{masked}), head {done.head}")
