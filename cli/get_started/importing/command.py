"""Bringing in Markdown notes, or another memory server's store."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import typer

from cli.common import access, options, privacy, terminal
from cli.get_started.importing.report import tell
from journal.store import Store, find_store
from projections import items
from server.callers import identity
from server.callers.workspace import Workspace
from server.importing import command
from server.importing.remapping import Remapping
from server.importing.staging import Staging

_EVERY_PROJECT = ""
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A large import makes millions of objects, and next to none of them are in a cycle."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_seldom()
def import_(
    path: Annotated[
        Path | None, typer.Argument(metavar="[PATH]", help="The file or folder.")
    ] = None,
    store: options.Store = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be added; change nothing.")
    ] = False,
    workspace: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="The project for Markdown or sessions. Default: the source's own, else the "
            "current folder's.",
        ),
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--global", help="Markdown's learnings are for every project.")
    ] = False,
    library: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The library for a memory.jsonl. Default: memory."),
    ] = None,
    remap: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Projects under OLD are now under NEW. Repeatable."),
    ] = None,
    keep_secrets: options.KeepSecrets = False,
    as_json: options.Json = False,
    sessions: Annotated[
        bool, typer.Option("--sessions", help="Import this project's past sessions, with no PATH.")
    ] = False,
    folders: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="FOLDER", help="Also the sessions that ran there. It need not exist."
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Import the sessions without asking.")] = False,
    undo: Annotated[
        str | None, typer.Option(metavar="IMPORT", help="Withdraw that import of sessions.")
    ] = None,
) -> None:
    """Add past sessions, notes kept in Markdown, or what another memory server stored.

    It recognises CLAUDE.md, AGENTS.md, lessons.md, .mdc rules and other Markdown, Claude Code's
    memory folder, .reasoning_storage, memory_data, rei-memory-mcp's SQLite file or dump, and
    memory.jsonl. The source is only read. Exit status 1 means that something was left behind.

    \b
    Examples:
      journal import --sessions
      journal import . --dry-run
      journal import tasks/lessons.md --workspace ~/code/shop
      journal import ~/old-server/.reasoning_storage --dry-run
      journal import memory.jsonl --library notes
    """
    if sessions:
        if path or everywhere or library or remap or keep_secrets:
            raise typer.BadParameter("--sessions takes no PATH, nor an option that is about one.")
        if undo is not None and dry_run:
            raise typer.BadParameter("--undo cannot go with --dry-run.")
        from cli.get_started.importing import sessions as past

        if undo is None:
            past.import_sessions(
                store, workspace, folders or [], yes=yes, dry_run=dry_run, as_json=as_json
            )
        else:
            past.withdraw(store, undo, as_json)
        return
    if path is None:
        raise typer.BadParameter("Give the PATH to import, or --sessions.")
    if folders or undo is not None:
        raise typer.BadParameter("--from and --undo go with --sessions.")
    source = Path(os.path.abspath(os.path.expanduser(path)))
    into = find_store(store)
    if workspace and everywhere:
        raise typer.BadParameter("--workspace cannot go with --global.")
    if (everywhere or keep_secrets) and not dry_run:
        access.owner_only("import --global" if everywhere else "import --no-secret-screening")
    project = os.path.expanduser(workspace) if workspace else None
    if everywhere:
        project = _EVERY_PROJECT
    try:
        remapping = Remapping(remap or ())
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    staging = _read(source, into, library, remapping, project, screen=not keep_secrets)
    if staging.private_files and not dry_run:
        privacy.warn_before_the_first(into)
    report, reply = command.run(into, staging, str(source), dry_run=dry_run)
    if reply and reply.failed:
        access.report(reply, as_json)
        return
    if as_json:
        terminal.say_json(report | {"dry_run": dry_run})
    else:
        tell(report, into, dry_run=dry_run, store_named=bool(store))
    if reply:
        access.index_what_is_new(into)
    if report["skipped"]:
        raise typer.Exit(1)


def count_new(path: Path, project: Path, store: Store) -> int:
    """How many learnings `journal import PATH --workspace PROJECT` would add."""
    staging = _read(path, store, None, Remapping(), str(project), screen=True)
    return command.count_new(store, staging)


def _read(
    path: Path,
    into: Store,
    library: str | None,
    remap: Remapping,
    workspace: str | None,
    *,
    screen: bool,
) -> Staging:
    """Read the source, and check that each option applied to something in it."""
    from server.importing.sources import recognition

    def locate(folder: str) -> Workspace:
        return access.with_state(into.location, partial(identity.on(into).locate, folder))

    with terminal.progress("Reading") as progress:
        stored_names = cache(lambda: access.with_state(into.location, items.every_name))
        staging = Staging(locate, screen=screen, stored_names=stored_names, progress=progress)
        if workspace:
            staging.projects[workspace] = access.workspace_of(workspace, into.location)
        recognition.read(staging, path, library, remap, workspace)
    # The log keeps what a typo in an option would do, so none may go unused.
    if workspace is not None and not staging.files:
        raise typer.BadParameter("--workspace and --global go with Markdown.")
    if unused := remap.unused():
        projects = ", ".join(staging.projects) or "none"
        raise typer.BadParameter(f"No project is under {unused[0]}. The source has: {projects}.")
    if library and library not in staging.libraries:
        raise typer.BadParameter("--library goes with a memory.jsonl, or with one library's file.")
    return staging
