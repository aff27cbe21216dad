"""The `journal setup` command: its options, and setting up one client."""

from typing import Annotated

import typer

from cli.common import options, terminal
from cli.get_started.learn.command import With
from cli.get_started.setup import everywhere, learning, report
from server.clients import catalog
from server.clients.client import Client, client_named
from server.clients.dialect import dialect_of, names_with_hooks
from server.clients.setup import registration
from server.clients.setup.registration import Registration

_CLIENTS = ", ".join(catalog.NAMES)


def setup(
    client: Annotated[
        str | None,
        typer.Argument(metavar="[CLIENT]", help=f"{_CLIENTS}. Default: all on this machine."),
    ] = None,
    store: options.Store = None,
    project: Annotated[
        bool, typer.Option("--project", help="This project's config, not the user's.")
    ] = False,
    hooks: Annotated[
        bool,
        typer.Option("--hooks", help="Also bring up learnings unasked. Implied without CLIENT."),
    ] = False,
    tools: Annotated[
        str | None,
        typer.Option(metavar="SETS", help="Offer only these sets of tools, as in `journal serve`."),
    ] = None,
    only_print: Annotated[
        bool, typer.Option("--print", help="Show CLIENT's snippet; change nothing.")
    ] = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take the server and its hooks out again.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Accept the changes and the import without a question.")
    ] = False,
    learn: Annotated[
        bool | None,
        typer.Option("--learn/--no-learn", help="Only turn learning in the background on or off."),
    ] = None,
    command: With = None,
    as_json: options.Json = False,
) -> None:
    """Add the server and its hooks to the clients on this machine, or to the one you name.

    Without CLIENT it lists the changes and asks first. In a checkout it then offers to import the
    notes and past sessions there and to run `journal learn`, and it ends with the verdict of
    `journal doctor`.

    The rest of each config stays as it is, and a backup is left beside it.

    \b
    Examples:
      journal setup
      journal setup --yes --tools cycle
      journal setup claude-code --hooks
      journal setup cursor --project --print
      journal setup --learn
      journal setup --remove
    """
    if command is not None and not learn:
        raise typer.BadParameter("--with goes with --learn.")
    if learn is not None:
        if client or project or hooks or tools or only_print or remove:
            raise typer.BadParameter("--learn and --no-learn go alone. Set clients up separately.")
        learning.switch(on=learn, command=command, as_json=as_json)
        return
    if remove and (only_print or tools):
        raise typer.BadParameter("--remove cannot go with --print or --tools.")
    root = registration.project_root() if project else None
    sets = None if tools is None else _tool_sets(tools)
    if client is not None:
        chosen = _client(client, project=project, hooks=hooks)
        location = "" if remove else registration.usable_stores(store, [chosen], root)[chosen]
        wanted = Registration(chosen, root, location, hooks, sets)
        _one_client(wanted, remove=remove, only_print=only_print, as_json=as_json)
    elif only_print:
        raise typer.BadParameter(f"--print needs a CLIENT: {_CLIENTS}.")
    elif remove:
        everywhere.remove(root, yes=yes, as_json=as_json)
    else:
        everywhere.add(store, root, sets, yes=yes, as_json=as_json)


def _one_client(wanted: Registration, *, remove: bool, only_print: bool, as_json: bool) -> None:
    outcomes = wanted.remove() if remove else wanted.printed() if only_print else wanted.add()
    notes = report.removal_notes(wanted, outcomes) if remove else report.notes(wanted)
    if as_json:
        advice = {"rules": report.RULES, "notes": notes}
        terminal.say_json(report.as_json(wanted, outcomes) | advice)
    else:
        for outcome in outcomes:
            report.tell(outcome, removing=remove)
        report.what_next(wanted.client, outcomes, report.label(wanted))
        for note in notes:
            terminal.note(f"note: {note}")
    if any(each.problem for each in outcomes):
        raise typer.Exit(1)


def _tool_sets(given: str) -> str:
    from server.tools.toolsets import TOOL_SETS

    names = (options.choice("--tools", name.strip(), *TOOL_SETS) for name in given.split(","))
    return ",".join(map(str, names))


def _client(name: str, *, project: bool, hooks: bool) -> Client:
    if name.lower() not in catalog.NAMES:
        raise typer.BadParameter(f"CLIENT takes {_CLIENTS}; not {name!r}.")
    client = client_named(name.lower())
    if project and not client.project_config:
        raise typer.BadParameter(f"{client.title} has no config for a project. Drop --project.")
    if hooks and not dialect_of(client.name):
        hooked = ", ".join(names_with_hooks())
        raise typer.BadParameter(f"--hooks goes with {hooked}; not {client.name}.")
    return client
