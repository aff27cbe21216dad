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
    known = {each.id: each for each in projects.listed(view.state)}
    here = access.workspace_in(view.state, ".", store)
    # The log may not have seen this folder since it was moved, or since the upgrade.
    if here.project in known or len(here.linked) > 1:
        was = known.get(here.project)
        counts = (was.learnings, was.tickets) if was else (0, 0)
        known[here.project] = projects.Project(
            here.project, here.project_path, here.known_by, *counts, list(here.linked[1:])
        )
    return [
        msgspec.to_builtins(each) | {"current": each.id == here.project}
        for each in sorted(known.values(), key=lambda each: (each.name, each.id))
    ]


def _row(project: dict[str, Any]) -> list[object]:
    return [
        short_id(project["id"]) + "*" * project["current"],
        project["learnings"],
        _KNOWN_BY.get(project["known_by"], project["known_by"]),
        " ".join(short_id(each) for each in project["sees"]) or None,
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


def _call(tool: Command[Any], words: list[str], store: str | None, as_json: bool) -> None:
    places = access.ask(store, lambda view: [_known(view.state, each, store) for each in words])
    names = dict(zip(("one", "other"), (each.project_path for each in places), strict=False))
    access.report(access.call(store, tool, names, places), as_json)


def _known(state: State, word: str, store: str | None) -> Workspace:
    """A typo must not make a project."""
    if os.path.exists(os.path.expanduser(word)):
        return access.workspace_in(state, word, store)
    here = access.workspace_in(state, ".", store)
    names = {each.id: each.name for each in projects.listed(state)}
    names[here.project] = here.project_path
    spellings = _spellings(word)
    found = [id_ for id_ in names if names[id_] in spellings] or [
        id_ for id_ in names if len(word) >= 4 and id_.startswith(word.lower())
    ]
    if len(found) != 1:
        listed = ", ".join(sorted(short_id(id_) for id_ in found))
        raise Failure(
            f"{word!r} fits several projects: {listed}. Give one of these ids."
            if found
            else f"No folder or project is called {word!r}. `journal projects` lists them."
        )
    if found[0] == here.project:
        return here
    return Workspace(names[found[0]], "", found[0], linked=projects.linked(state, found[0]))


def _spellings(word: str) -> set[str]:
    return {word, remotes.given_name(word), os.path.realpath(os.path.expanduser(word))}
