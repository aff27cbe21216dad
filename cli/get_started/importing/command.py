"""Bringing in Markdown notes, or another memory server's store."""

import os
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import typer

from cli.common import access, options, privacy, terminal
from cli.get_started.importing.remapping import Remapping
from cli.get_started.importing.report import tell
from journal.store import Store, find_store
from projections import items
from server.callers import identity
from server.callers.workspace import Workspace
from server.importing import command
from server.importing.staging import Staging


def import_(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The file or folder.")],
    store: options.Store = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be added; change nothing.")
    ] = False,
    workspace: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="The project for Markdown. Default: the source's own, else the current folder's.",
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
) -> None:
    """Add notes kept in Markdown, or what another memory server stored.

    It recognises CLAUDE.md, AGENTS.md, lessons.md, .mdc rules and other Markdown, Claude Code's
    memory folder, .reasoning_storage, memory_data, rei-memory-mcp's SQLite file or dump, and
    memory.jsonl. The source is only read. Exit status 1 means that something was left behind.

    \b
    Examples:
      journal import . --dry-run
      journal import tasks/lessons.md --workspace ~/code/shop
      journal import ~/old-server/.reasoning_storage --dry-run
      journal import memory.jsonl --library notes
    """
    source = Path(os.path.abspath(os.path.expanduser(path)))
    found = find_store(store)
    if workspace and everywhere:
        raise typer.BadParameter("--workspace cannot go with --global.")
    if (everywhere or keep_secrets) and not dry_run:
        access.owner_only("import --global" if everywhere else "import --no-secret-screening")
    project = "" if everywhere else os.path.expanduser(workspace) if workspace else None
    remapping = Remapping.parse(remap or [])
    staging = _read(source, found, library, remapping, project, screen=not keep_secrets)
    if staging.private_files and not dry_run:
        privacy.warn_before_the_first(found)
    report = command.run(found, staging, str(source), dry_run=dry_run)
    writes = not isinstance(report, dict)
    if not isinstance(report, dict):
        if report.failed:
            access.report(report, as_json)
            return
        report = report.fields | {"notes": [*report.fields["notes"], *report.notes]}
    if as_json:
        terminal.say_json(report | {"dry_run": dry_run})
    else:
        tell(report, found, dry_run=dry_run, store_named=bool(store))
    if writes:
        access.index_what_is_new(found)
    if report["skipped"]:
        raise typer.Exit(1)


def count_new(path: Path, project: Path, store: Store) -> int:
    """How many learnings `journal import PATH --workspace PROJECT` would add."""
    staging = _read(path, store, None, Remapping.parse([]), str(project), screen=True)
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
    from server.importing.sources import recognition

    def locate(folder: str) -> Workspace:
        return access.with_state(into.location, partial(identity.on(into).locate, folder))

    with terminal.progress("Reading") as progress:
        stored = cache(lambda: access.with_state(into.location, items.every_name))
        staging = Staging(locate, screen=screen, stored_names=stored, progress=progress)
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
