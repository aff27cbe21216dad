"""`journal copy`."""

from typing import Annotated

import msgspec
import typer

from cli.common import options, privacy, terminal
from journal import known_logs
from journal.store import find_store
from projections.learnings.privacy import has_marked_any
from projections.snapshot import answer
from server.commands.backup import bring_up_to_date


def copy(
    destination: Annotated[
        str, typer.Argument(metavar="DEST", help="A folder or postgresql:// URL.")
    ],
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Copy the log to another store, byte for byte: to PostgreSQL, or back to a folder.

    Run it again to resume, or to bring the copy up to date. A destination with another history
    is refused and left as it is.

    \b
    Examples:
      journal copy postgresql://owner@db.example.com/journal
      journal copy ./for-the-auditor --store postgresql://agent@db.example.com/journal
    """
    if not destination.strip():
        raise typer.BadParameter("DEST is empty. Name a folder or a postgresql:// URL.")
    source, target = find_store(store), find_store(destination)
    if source.folder == target.folder:
        raise typer.BadParameter(f"{target.label} is the store itself. Name another.")
    source.existing_log()
    if target.shared and not source.shared:
        if answer(source, lambda view: has_marked_any(view.state, "")):
            privacy.warn()
        known_logs.note_own(source)
    with terminal.progress("Copying") as progress:
        done = bring_up_to_date(target, source, progress)
    if as_json:
        terminal.say_json({"destination": target.label} | msgspec.to_builtins(done))
    else:
        terminal.say(
            f"Copied {done.copied} events. {target.label} holds {done.events}, verified, with "
            f"head {done.head}."
        )
