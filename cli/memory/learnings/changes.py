"""Adding, correcting, forgetting and pinning learnings."""

import os
import sys
from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, options, privacy, terminal
from cli.memory.learnings.printing import say_learning
from journal.store import find_store
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.rows import Listed
from projections.snapshot import Snapshot
from projections.state import State
from server.learnings.changes import ADD, CORRECT, FORGET, PIN, RESTORE, RULE, SHARE, UNPIN, live
from server.pipeline.call import Command
from server.pipeline.replies import Reply

Learning = Annotated[str, typer.Argument(metavar="ID", help="A learning's id, or its start.")]
Files = Annotated[
    list[str] | None, typer.Option("--file", metavar="PATH", help="A path it is about. Repeatable.")
]


def add(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What agents should know.")],
    store: options.Store = None,
    workspace: options.Project = None,
    pin: Annotated[bool, typer.Option("--pin", help="Put it in every briefing.")] = False,
    rule: Annotated[bool, typer.Option("--rule", help="It is how you want work done.")] = False,
    everywhere: Annotated[bool, typer.Option("--global", help="For every project.")] = False,
    private: Annotated[bool, typer.Option("--private", help="Keep it out of sync.")] = False,
    files: Files = None,
    keep_secrets: options.KeepSecrets = False,
    as_json: options.Json = False,
) -> None:
    """Write a learning of your own, for this project or for all.

    \b
    Examples:
      journal learnings add "Never edit generated/ by hand: run make api." --pin
      journal learnings add "Add a test with every fix." --rule
      journal learnings add "The retry limit is set in two places." --file src/queue.py
    """
    if workspace and everywhere:
        raise typer.BadParameter("--workspace cannot go with --global.")
    given: dict[str, Any] = {"learning": text, "pin": pin, "everywhere": everywhere, "files": files}
    given |= {"private": private, "rule": rule}
    if files or not everywhere:
        if workspace and not os.path.exists(workspace):
            # Reject a mistyped --workspace.
            place = access.workspace_of(workspace, store)
            if place.project_path == os.path.abspath(workspace) != workspace:
                raise access.unknown_workspace(workspace)
        folder = workspace or "."
        given["workspace_path"] = os.path.abspath(folder) if os.path.exists(folder) else folder
    if private or rule:
        privacy.warn_before_the_first(find_store(store))
    _tell(access.call(store, ADD, given, screen=not keep_secrets), as_json)


def correct(
    id_: Learning,
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="Without it, your editor opens.")
    ] = None,
    store: options.Store = None,
    workspace: options.Project = None,
    files: Files = None,
    reason: options.Reason = None,
    both: options.Both = False,
    keep_secrets: options.KeepSecrets = False,
    as_json: options.Json = False,
) -> None:
    """Replace a learning with a corrected one, which stays a pin or a rule if it was one.

    Without --file it keeps its files.

    \b
    Examples:
      journal learnings correct 3f2a "The pool holds 20 connections, not 50."
      journal learnings correct 3f2a
    """

    def current(state: State) -> tuple[dict[str, Any], str]:
        item = access.learning_named(state, store, id_)
        if text is None:  # One that is hidden is refused before anything is typed.
            item = live(access.visible_in(state, find_store(store)), item.id)
        return locating(state, item, store, workspace), learnings.text(state, item)

    given, old = access.ask(store, lambda view: current(view.state))
    text = edited(old) if text is None else text
    given |= {"learning": text, "files": files, "reason": reason, "both": both}
    _tell(access.call(store, CORRECT, given, screen=not keep_secrets), as_json)


def locating(
    state: State, learning: Item, store: str | None, workspace: str | None
) -> dict[str, Any]:
    """The arguments that name a learning, and this folder if it is in that learning's project."""
    folder = access.folder_that_sees(state, store, workspace, learning.scope)
    return {"id": learning.id, "workspace_path": folder}


def edited(old: str) -> str:
    import click

    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise terminal.Failure("There is no terminal for an editor. Give the new TEXT.")
    try:
        new = click.edit(f"{old}\n", extension=".md", require_save=False)
    except click.ClickException as error:
        raise terminal.Failure(f"{error.message}. Set EDITOR to your editor.") from None
    if not (new and new.strip()):
        raise terminal.Failure("The text is empty, so nothing changed. `forget` withdraws one.")
    return new.strip()


def _tell(reply: Reply, as_json: bool) -> None:
    row = reply.fields
    if as_json or reply.failed:
        access.report(reply, as_json)
        return
    older = "".join(each[:8] for each in row["superseded"])
    where = "every project" if row.get("global") else terminal.one_line(row["workspace"], 200)
    terminal.say(f"Corrected {older}. It is now:" if older else f"Saved for {where}:")
    say_learning(msgspec.convert(row, Listed))
    for each in row["similar"]:
        terminal.say("\nIt is much like this one, which `journal learnings forget` withdraws:")
        say_learning(msgspec.convert(each, Listed))
    terminal.warn(reply.notes)


def change(
    store: str | None,
    workspace: str | None,
    tool: Command[Any],
    given: dict[str, Any],
    as_json: bool,
    done: str,
) -> None:
    """`done` is what the learning is afterwards."""

    def located(view: Snapshot) -> dict[str, Any]:
        learning = access.learning_named(view.state, store, given["id"])
        return locating(view.state, learning, store, workspace)

    reply = access.call(store, tool, given | access.ask(store, located))
    same = not reply.fields.get("changed")
    said = f"was already {done}. Nothing changed" if same else f"is {done}"
    access.report(reply, as_json, f"Learning {{learning_id:.8}} {said}.")


def forget(
    id_: Learning,
    store: options.Store = None,
    workspace: options.Project = None,
    reason: options.Reason = None,
    both: options.Both = False,
    as_json: options.Json = False,
) -> None:
    """Withdraw one learning. What it had superseded stays hidden, and the history is kept.

    \b
    Example:
      journal learnings forget 3f2a --reason "we left that database"
    """
    change(
        store, workspace, FORGET, {"id": id_, "reason": reason, "both": both}, as_json, "forgotten"
    )


def restore(
    id_: Learning,
    store: options.Store = None,
    workspace: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Undo a forget.

    \b
    Example:
      journal learnings restore 3f2a
    """
    change(store, workspace, RESTORE, {"id": id_}, as_json, "restored")


def pin(
    id_: Learning,
    store: options.Store = None,
    workspace: options.Project = None,
    both: options.Both = False,
    as_json: options.Json = False,
) -> None:
    """Put a learning in every briefing, for everyone who shares the project.

    \b
    Example:
      journal learnings pin 3f2a
    """
    change(store, workspace, PIN, {"id": id_, "both": both}, as_json, "pinned")


def unpin(
    id_: Learning,
    store: options.Store = None,
    workspace: options.Project = None,
    both: options.Both = False,
    as_json: options.Json = False,
) -> None:
    """Make a pinned learning an ordinary one.

    \b
    Example:
      journal learnings unpin 3f2a
    """
    change(store, workspace, UNPIN, {"id": id_, "both": both}, as_json, "unpinned")


def rule(
    id_: Learning,
    store: options.Store = None,
    workspace: options.Project = None,
    both: options.Both = False,
    as_json: options.Json = False,
) -> None:
    """Make a learning your rule: it is in your briefings, and private until you share it.

    \b
    Example:
      journal learnings rule 3f2a
    """
    privacy.warn_before_the_first(find_store(store))
    change(store, workspace, RULE, {"id": id_, "both": both}, as_json, "your rule")


def share(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Their ids, or the starts.")],
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Take the private mark off learnings, so that sync publishes them.

    \b
    Example:
      journal learnings share 3f2a
    """
    for id_ in ids:
        change(store, None, SHARE, {"id": id_}, as_json, "shared")
