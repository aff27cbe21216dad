"""Listing projects, and settling which of them are one."""

import os
from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, options, terminal
from journal.line import short_id
from projections import projects
from projections.snapshot import Snapshot
from projections.state import State
from server.callers import remotes
from server.callers.workspace import Workspace
from server.commands.projects import LINK, UNLINK
from server.pipeline.call import Command
from server.refusal import Failure

app = typer.Typer(rich_markup_mode=None)
_HELP = "A folder, or a project's name or id as `journal projects` lists it."
One = Annotated[str, typer.Argument(metavar="A", help=_HELP)]
_KNOWN_BY = {"commit": "first commit"}
_SHORTEST_ID = 4


@app.callback(invoke_without_command=True)
def list_projects(
    context: typer.Context,
    store: options.Store = None,
    at: options.At = None,
    as_json: options.Json = False,
) -> None:
    """List the projects, and whose learnings each one sees. A star marks this folder's.

    \b
    Examples:
      journal projects
      journal projects link ~/old/shop .
    """
    if context.invoked_subcommand:
        # Options given before the subcommand's name are its own.
        context.default_map = {context.invoked_subcommand: {"store": store, "as_json": as_json}}
        return
    rows = access.ask(store, lambda view: _listed(view, store), at)
    if as_json:
        terminal.say_json(rows)
    elif rows:
        terminal.table(["ID", "LEARNINGS", "KNOWN BY", "ALSO SEES", "PROJECT"], [*map(_row, rows)])
    else:
        terminal.note("No project has been seen yet.")


def _listed(view: Snapshot, store: str | None) -> list[dict[str, Any]]:
    """Every project as JSON, by name, with `current` set for this folder's."""
    known = {project.id: project for project in projects.listed(view.state)}
    here = access.workspace_in(view.state, ".", store)
    # The log may not have seen this folder since it was moved, or since the upgrade.
    if here.project in known or len(here.linked) > 1:
        recorded = known.get(here.project)
        counts = (recorded.learnings, recorded.tickets) if recorded else (0, 0)
        known[here.project] = projects.Project(
            here.project, here.project_path, here.known_by, *counts, list(here.linked[1:])
        )
    return [
        msgspec.to_builtins(project) | {"current": project.id == here.project}
        for project in sorted(known.values(), key=lambda project: (project.name, project.id))
    ]


def _row(project: dict[str, Any]) -> list[object]:
    star = "*" if project["current"] else ""
    return [
        short_id(project["id"]) + star,
        project["learnings"],
        _KNOWN_BY.get(project["known_by"], project["known_by"]),
        " ".join(map(short_id, project["sees"])) or None,
        project["name"],
    ]


@app.command()
def link(
    one: One,
    other: Annotated[str, typer.Argument(metavar="B", help="The same, for the other.")],
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Let two projects see each other's learnings, past and future.

    \b
    Example:
      journal projects link github.com/acme/app .
    """
    _call(LINK, [one, other], store, as_json)


@app.command()
def unlink(
    one: One,
    other: Annotated[
        str | None, typer.Argument(metavar="[B]", help="Default: every project joined to A.")
    ] = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Part two projects, whether a person linked them or one inherited the other.

    \b
    Example:
      journal projects unlink . 3f2a9c01
    """
    _call(UNLINK, [one] if other is None else [one, other], store, as_json)


def _call(command: Command[Any], words: list[str], store: str | None, as_json: bool) -> None:
    """Run the command on the one or two projects that these words name."""
    places = access.ask(
        store, lambda view: [_project_named(view.state, word, store) for word in words]
    )
    names = dict(zip(("one", "other"), (place.project_path for place in places), strict=False))
    access.report(access.call(store, command, names, places), as_json)


def _project_named(state: State, word: str, store: str | None) -> Workspace:
    """The project of a folder, or the known one with this name or id. A typo makes no new one."""
    if os.path.exists(os.path.expanduser(word)):
        return access.workspace_in(state, word, store)
    here = access.workspace_in(state, ".", store)
    names = {project.id: project.name for project in projects.listed(state)}
    names[here.project] = here.project_path
    spellings = {word, remotes.given_name(word), os.path.realpath(os.path.expanduser(word))}
    matches = [id_ for id_, name in names.items() if name in spellings]
    if not matches and len(word) >= _SHORTEST_ID:
        matches = [id_ for id_ in names if id_.startswith(word.lower())]
    if not matches:
        raise Failure(f"No folder or project is called {word!r}. `journal projects` lists them.")
    if len(matches) > 1:
        listed = ", ".join(sorted(map(short_id, matches)))
        raise Failure(f"{word!r} fits several projects: {listed}. Give one of these ids.")
    (id_,) = matches
    if id_ == here.project:
        return here
    return Workspace(names[id_], "", id_, linked=projects.linked(state, id_))
