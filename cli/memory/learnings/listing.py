"""`journal learnings`."""

import os
from itertools import islice
from typing import Annotated

import typer

from cli.common import access, options, terminal
from cli.memory.learnings.printing import say_learning
from journal.store import find_store
from projections.learnings.rows import Listed
from projections.state import State
from server.callers.workspace import Workspace
from server.learnings import filters, paths
from server.learnings.filters import Filter
from server.pipeline.stale import Staleness, in_checkout
from server.refusal import Failure
from server.text.display import counted, one_line

_CHECK_SECONDS = 60.0
"""A person who asked will wait longer for git than an agent in a call."""


def learnings(
    context: typer.Context,
    store: options.Store = None,
    workspace: options.Project = None,
    all_projects: options.AllProjects = False,
    words: Annotated[
        str, typer.Option("--search", metavar="WORDS", help="Only those that hold these words.")
    ] = "",
    pinned: Annotated[bool, typer.Option("--pinned", help="Only the pinned ones.")] = False,
    rules: Annotated[bool, typer.Option("--rules", help="Only your rules.")] = False,
    stale: Annotated[
        bool, typer.Option("--stale", help="Only those whose code is gone from this checkout.")
    ] = False,
    disputed: Annotated[
        bool, typer.Option("--disputed", help="Only those that agents say misled them.")
    ] = False,
    author: Annotated[
        str | None, typer.Option(metavar="WHO", help="Only by person, agent, import or this name.")
    ] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Only those about this file or folder.")
    ] = None,
    outcome: Annotated[
        str | None,
        typer.Option(metavar="success|failure|abandoned", help="Only from tasks that ended so."),
    ] = None,
    since: options.Since = None,
    until: options.Until = None,
    hidden: Annotated[
        bool, typer.Option("--all", help="Also the forgotten, superseded and reverted.")
    ] = False,
    limit: options.Limit = None,
    at: options.At = None,
    as_json: options.Json = False,
) -> None:
    """List this project's learnings, pins and rules first; or change them.

    \b
    Examples:
      journal learnings
      journal learnings --file src/db --author agent
      journal learnings correct 3f2a "The pool holds 20 connections, not 50."
    """
    if context.invoked_subcommand:
        # Given before the subcommand, these must not be lost: it would write to another store.
        shared = {"store": store, "workspace": workspace, "as_json": as_json}
        given = (
            option for option in context.command.params if context.params.get(option.name or "")
        )
        if lost := next((option for option in given if option.name not in shared), None):
            command = context.invoked_subcommand
            raise typer.BadParameter(f"{lost.opts[0]} is for the list, and not for `{command}`.")
        context.default_map = {context.invoked_subcommand: {k: v for k, v in shared.items() if v}}
        return
    if workspace and all_projects:
        raise typer.BadParameter("--workspace cannot go with --all-projects.")
    outcome = options.choice("--outcome", outcome, *options.OUTCOMES)
    first = options.time_of(since) if since else None
    last = options.time_of(until, end=True) if until else None
    most = options.limit_of(limit, as_json)

    def listed(state: State) -> tuple[str, list[Listed]]:
        place = access.workspace_in(state, workspace or ".", store)
        if stale and not in_checkout(place):
            raise Failure(
                "--stale checks learnings against a git checkout, and this is none. Run it in "
                "one, or give its folder as --workspace."
            )
        path = paths.relative(place, os.getcwd(), file) if file else ""
        if path is None:
            raise Failure(f"--file names {file!r}, which is not inside the project.")
        chosen = Filter(
            words=words.casefold().split(),
            pinned=pinned,
            rules=rules,
            stale=stale,
            disputed=disputed,
            author=author or "",
            file=path,
            outcome=outcome,
            since=first,
            until=last,
            hidden_too=hidden,
        )
        visible = access.visible_in(state, find_store(store), None if all_projects else place)
        rows = filters.matching(visible, chosen, staleness_in(state, place))
        return place.project_path, list(islice(rows, most and most + 1))

    project, rows = access.ask_even_if_new(store, listed, at)
    if as_json:
        terminal.say_json([row.json() for row in rows[:most]])
    elif rows:
        _say(rows[:most], None if all_projects else project)
    else:
        where = "any project" if all_projects else one_line(project, 200)
        terminal.note(f"No learning of {where} matches. `journal learnings add TEXT` adds one.")
    if most and len(rows) > most:
        terminal.note(f"The first {counted(most, 'learning')}; --limit 0 lists them all.")


def staleness_in(state: State, place: Workspace) -> Staleness:
    return Staleness(state, place, _CHECK_SECONDS)


def _say(rows: list[Listed], project: str | None) -> None:
    groups: dict[str, list[Listed]] = {}
    for row in rows:
        groups.setdefault(project or row.workspace, []).append(row)
    for at, (name, group) in enumerate(groups.items()):
        count = counted(len(group), "learning")
        terminal.say("\n" * bool(at) + f"{one_line(name, 200)}: {count}")
        for row in group:
            terminal.say()
            say_learning(row)
