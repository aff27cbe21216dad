"""The commands that share learnings through git or a folder."""

import os
import sys
from typing import Annotated

import typer

from cli.common import access, options, terminal
from cli.share.sync import printing
from journal.facts.learnings import GLOBAL
from journal.feeds.entries import MINE
from journal.store import Store, find_store
from server.callers.workspace import Workspace
from server.clients import shell
from server.refusal import Failure
from server.sync import addresses, command, installation, shares, status
from server.sync.shares import Share
from server.text import display
from server.text.display import one_line

app = typer.Typer(rich_markup_mode=None)
_Project = Annotated[
    str | None, typer.Option(metavar="PATH", help="The project. Default: this folder's.")
]
_Global = Annotated[bool, typer.Option("--global", help="The global learnings, and no project's.")]
_Mine = Annotated[
    bool, typer.Option("--mine", help="Everything of yours, for your other machines.")
]
_Name = Annotated[str, typer.Argument(metavar="NAME", help="What you call that person or machine.")]


@app.callback(invoke_without_command=True)
def sync(
    context: typer.Context,
    store: options.Store = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Fetch, and print what would leave; change nothing.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Publish this store's learnings and take in those of trusted writers, for each shared project.

    \b
    Examples:
      journal sync add origin
      journal sync
      journal sync status
    """
    if context.invoked_subcommand:
        if dry_run:
            raise typer.BadParameter("--dry-run goes with `journal sync` alone.")
        # Options given before the subcommand's name are its own.
        context.default_map = {context.invoked_subcommand: {"store": store, "as_json": as_json}}
        return
    prompts, watched = sys.stdin.isatty(), not shell.agent()
    reports = command.sync(_to_change(store), dry_run=dry_run, prompts=prompts, watched=watched)
    ok = not any(report.problems for report in reports)
    if as_json:
        terminal.say_json({"ok": ok, "dry_run": dry_run, "targets": reports})
    else:
        printing.reports(reports, dry_run)
    if not ok:
        raise typer.Exit(1)


def _to_change(store: str | None) -> Store:
    if shares.is_busy(found := find_store(store)):
        terminal.note("Waiting for another sync of this store to end.")
    return found


def _place(workspace: str | None, everywhere: bool, store: str | None) -> Workspace:
    if workspace and everywhere:
        raise typer.BadParameter("Give --workspace or --global, and not both.")
    return access.workspace_of(workspace or ".", store)


@app.command()
def add(
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help="A git remote's name, a git URL or a folder.")
    ],
    workspace: _Project = None,
    everywhere: _Global = False,
    mine: _Mine = False,
    auto: Annotated[
        bool, typer.Option("--auto", help="Have running servers sync it in the background.")
    ] = False,
    inherited: Annotated[
        bool, typer.Option("--inherited", help="Also what it inherited from other projects.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Share it without asking.")] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Share a project's learnings through a target. Nothing is sent until the next sync.

    \b
    Examples:
      journal sync add origin --auto
      journal sync add ~/Dropbox/journal --mine --auto
    """
    access.owner_only("sync add")
    if mine:
        if workspace or everywhere or inherited:
            raise typer.BadParameter("--mine takes in all projects, and goes with none of those.")
        _add_mine(target, store, auto=auto, yes=yes, as_json=as_json)
        return
    place = _place(workspace, everywhere, store)
    project, name = (GLOBAL, GLOBAL) if everywhere else (place.project, place.project_path)
    share = Share(project, name, addresses.resolve(target, place.root), place.root, auto)
    command.check_target(find_store(store), share, place.root)
    share.included = command.included(find_store(store), share)
    here, asks = None if everywhere else place, not (yes or as_json) and sys.stdin.isatty()
    others = access.with_state(store, lambda state: command.inherited(state, share, here))
    if others and not as_json:
        printing.inherited(others, inherited or asks)
    for origin, ids in list(others.items()):
        if inherited or (asks and typer.confirm(f"Share those of {one_line(origin)}?")):
            share.included += ids
            del others[origin]
    leaving = access.with_state(store, lambda state: command.preview(state, share, here))
    if not as_json:
        printing.consent(share, leaving)
        if asks and not typer.confirm("Share it?"):
            raise Failure("Nothing was shared.")
    named = place.root or place.checkout_path or place.project_path
    command.add(_to_change(store), share, None if everywhere else named)
    key = installation.pair()[0]
    notes = [] if everywhere or place.known_by in ("name", "remote") else [printing.unnamed(place)]
    if checkout := addresses.checkout_around(share.address):
        notes.append(printing.in_a_checkout(checkout))
    if as_json:
        about = {"project": name, "target": share.address.label, "kind": share.address.kind}
        held = {"held_back": {origin: len(ids) for origin, ids in others.items()}}
        terminal.say_json(
            about | held | {"auto": auto, "waiting": leaving, "key": key, "notes": notes}
        )
    else:
        printing.next_steps(key, auto)
        terminal.warn(notes)


def _add_mine(target: str, store: str | None, *, auto: bool, yes: bool, as_json: bool) -> None:
    here = access.workspace_of(".", store).root
    share = Share(MINE, "Everything of yours", addresses.resolve(target, here), auto=auto)
    command.check_target(find_store(store), share, here)
    leaving = access.with_state(store, lambda state: command.preview(state, share, None))
    if not as_json:
        printing.consent_to_mine(share, leaving)
    if not (yes or (not as_json and sys.stdin.isatty() and typer.confirm("Share it?"))):
        raise Failure("Nothing was shared. To agree without a question, pass --yes.")
    command.add(_to_change(store), share, None)
    key = installation.pair()[0]
    if as_json:
        about = {"project": MINE, "target": share.address.label, "kind": share.address.kind}
        terminal.say_json(about | {"auto": auto, "waiting": leaving, "key": key})
    else:
        printing.next_steps(key, auto, mine=True)


@app.command()
def remove(
    target: Annotated[
        str | None, typer.Argument(metavar="[TARGET]", help="Default: all of the project's.")
    ] = None,
    workspace: _Project = None,
    everywhere: _Global = False,
    mine: _Mine = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Stop sharing a project. What was published stays there, and what was taken in stays here.

    \b
    Example:
      journal sync remove origin
    """
    access.owner_only("sync remove")
    found, place = _to_change(store), _place(workspace, everywhere, store)
    # A project whose checkout is gone is named as `status` lists it.
    named = [share for share in shares.listed(found) if workspace and share.name == workspace]
    wanted = {MINE if mine else GLOBAL if everywhere else place.project}
    wanted |= {MINE} if target else set()  # No team has the same target.
    chosen = named or [share for share in shares.listed(found) if share.project in wanted]
    if target:
        spellings = (addresses.label(target), os.path.abspath(os.path.expanduser(target)))
        chosen = [
            share
            for share in chosen
            if share.address.remote == target or share.address.label in spellings
        ]
    if not chosen:
        what = "The global learnings are" if everywhere else f"{place.project_path} is"
        what = "Your own learnings are" if mine else what
        raise Failure(
            f"{what} not shared{' there' if target else ''}. `journal sync status` lists what is."
        )
    for share in chosen:
        command.remove(found, share)
    if as_json:
        terminal.say_json(
            [{"project": share.name, "target": share.address.label} for share in chosen]
        )
    else:
        printing.removed(chosen)


@app.command()
def key(store: options.Store = None, as_json: options.Json = False) -> None:
    """Print this installation's public key, for others to trust. It is made if need be.

    \b
    Example:
      journal sync key
    """
    public = installation.pair()[0]
    terminal.say(display.as_json({"key": public}) if as_json else public)


@app.command()
def trust(
    name: _Name,
    key: Annotated[str, typer.Argument(metavar="KEY", help="From `journal sync key` there.")],
    me: Annotated[
        bool, typer.Option("--me", help="It is your own machine: read it at a --mine target.")
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Take in the feeds that this key signs, from the next sync on.

    A trusted writer can add, correct, withdraw and pin the learnings of the projects you share.

    \b
    Example:
      journal sync trust alice ed25519:3b6a27bc...
    """
    access.owner_only("sync trust")
    installation.add_trust(name, key, is_me=me)
    trust = installation.trust()
    key = trust.trusted[name]
    me = key in trust.me
    if as_json:
        terminal.say_json({"name": name, "key": key, "me": me})
    elif me:
        terminal.say(f"{name} is you. `journal sync` takes in its rules as your own.")
    else:
        terminal.say(f"You trust {name}. `journal sync` takes in what they publish.")
    if key == installation.pair(create=False)[0]:
        terminal.warn([printing.OWN_KEY])


@app.command()
def untrust(
    name: _Name,
    withdraw: Annotated[
        bool | None,
        typer.Option(
            "--withdraw/--keep",
            help="Withdraw all that came from them, or keep it. Default: ask, or else keep.",
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="The same as --withdraw.")] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Take nothing more from a writer, and offer to withdraw what came from them.

    \b
    Examples:
      journal sync untrust alice
      journal sync untrust alice --withdraw
    """
    access.owner_only("sync untrust")
    found, public = _to_change(store), installation.end_trust(name)
    changes = command.withdraw(found, name, public, dry_run=True)
    withdraw = True if yes and withdraw is None else withdraw
    if not as_json:
        terminal.say(f"Nothing more is taken from {name}.")
        if changes and withdraw is None and sys.stdin.isatty():
            asked = f"Withdraw all that came from them ({printing.tally(changes)})?"
            withdraw = typer.confirm(asked)
    if withdraw and found.log.exists():
        changes = command.withdraw(found, name, public, dry_run=False)
    if as_json:
        terminal.say_json({"name": name, "withdrawn": bool(withdraw), "changes": changes})
    else:
        printing.untrusted(name, changes, bool(withdraw))


@app.command("status")
def show_status(store: options.Store = None, as_json: options.Json = False) -> None:
    """Show targets, writers, what is waiting, and unknown writers with their keys.

    It tells of the last sync, and asks no target.

    \b
    Example:
      journal sync status
    """
    found = status.of(find_store(store))
    if as_json:
        terminal.say_json(found)
    else:
        printing.status(found)
