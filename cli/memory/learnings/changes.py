"""Adding, correcting, forgetting and pinning learnings."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, consent, options, privacy, terminal
from cli.memory.learnings.committed import warn_of_withdrawn_rules
from cli.memory.learnings.printing import say_learning, say_text
from journal.line import short_id
from journal.store import find_store
from projections.items import Item
from projections.learnings import learnings, rows
from projections.learnings.rows import Listed
from projections.snapshot import Snapshot
from projections.state import State
from server.learnings import standing
from server.learnings.changes import ADD, CORRECT, FORGET, PIN, RESTORE, RULE, SHARE, UNPIN, live
from server.pipeline.call import Command
from server.pipeline.replies import Reply
from server.refusal import Failure
from server.text.display import one_line

Learning = Annotated[str, typer.Argument(metavar="ID", help="A learning's id, or its start.")]
Learnings = Annotated[list[str], typer.Argument(metavar="ID...", help="Their ids, or the starts.")]
Replaces = Annotated[
    list[str] | None,
    typer.Option("--replaces", metavar="ID", help="A learning that it replaces. Repeatable."),
]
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
    replaces: Replaces = None,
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
        given["workspace_path"] = access.as_given(workspace)
    if private or rule:
        privacy.warn_before_the_first(find_store(store))
    near = _on_the_same_subject(store, workspace, text) if (pin or rule) and not replaces else []
    asks = consent.can_ask() and not (as_json or access.client().agents_shell)
    if replaces:
        given["replaces"] = [row["id"] for row in _located(store, workspace, replaces)]
    elif near and asks:
        given["replaces"], near = _chosen_to_replace(near), []
    _tell(access.call(store, ADD, given, screen=not keep_secrets), as_json, near)
    if given.get("replaces"):
        warn_of_withdrawn_rules(store, workspace)


def _on_the_same_subject(store: str | None, workspace: str | None, text: str) -> list[Listed]:
    from server.learnings.subjects import on_the_same_subject  # Loads a stemmer.

    def listed(state: State) -> list[Listed]:
        place = access.workspace_in(state, workspace or ".", store)
        visible = access.visible_in(state, find_store(store), place)
        near = on_the_same_subject(state, text, standing.every(visible).shown)
        return [rows.listed(visible, rule) for rule in near]

    return access.with_state(store, listed)


def _chosen_to_replace(near: list[Listed]) -> list[str]:
    terminal.say("On the same subject:")
    for number, rule in enumerate(near, 1):
        say_text(rule.learning, f"[{number}]", most_lines=4, id_=short_id(rule.learning_id))
    numbers = [str(number) for number in range(1, len(near) + 1)]
    question = f"Replace [{'], ['.join(numbers)}], [k]eep them, or [q]uit? "
    while (key := consent.one_key(question)) not in (*numbers, "k"):
        if key in ("q", ""):
            raise Failure("Nothing was added.")
    return [] if key == "k" else [near[int(key) - 1].learning_id]


def correct(
    id_: Learning,
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="Without it, your editor opens.")
    ] = None,
    store: options.Store = None,
    workspace: options.Project = None,
    files: Files = None,
    reason: options.Reason = None,
    in_former_project_too: options.Both = False,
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
    given |= {"learning": text, "files": files, "reason": reason, "both": in_former_project_too}
    _tell(access.call(store, CORRECT, given, screen=not keep_secrets), as_json)
    warn_of_withdrawn_rules(store, workspace)


def locating(
    state: State, learning: Item, store: str | None, workspace: str | None
) -> dict[str, Any]:
    """The arguments that name a learning, and this folder if it is in that learning's project."""
    folder = access.folder_that_sees(state, store, workspace, learning.scope)
    return {"id": learning.id, "workspace_path": folder}


def edited(old: str) -> str:
    import click

    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise Failure("There is no terminal for an editor. Give the new TEXT.")
    try:
        new = click.edit(f"{old}\n", extension=".md", require_save=False)
    except click.ClickException as error:
        raise Failure(f"{error.message}. Set EDITOR to your editor.") from None
    if not (new and new.strip()):
        raise Failure("The text is empty, so nothing changed. `forget` withdraws one.")
    return new.strip()


def _tell(reply: Reply, as_json: bool, same_subject: Sequence[Listed] = ()) -> None:
    row = reply.fields
    if same_subject and not reply.failed:
        row["same_subject"] = [rule.json() for rule in same_subject]
    if as_json or reply.failed:
        access.report(reply, as_json)
        return
    older = ", ".join(short_id(id_) for id_ in row["superseded"])
    where = "every project" if row.get("global") else one_line(row["workspace"], 200)
    terminal.say(f"Corrected {older}. It is now:" if older else f"Saved for {where}:")
    say_learning(msgspec.convert(row, Listed))
    similar = msgspec.convert(row["similar"], list[Listed])
    for learning in similar:
        terminal.say("\nIt is much like this one, which `journal learnings forget` withdraws:")
        say_learning(learning)
    for rule in same_subject:
        if all(rule.learning_id != learning.learning_id for learning in similar):
            terminal.say("\nThis one is on the same subject. `journal rules forget` withdraws it:")
            say_learning(rule)
    terminal.warn(reply.notes)


def _located(store: str | None, workspace: str | None, ids: list[str]) -> list[dict[str, Any]]:
    """As `locating`, for several. One id that is wrong ends the command before any change."""

    def located(view: Snapshot) -> list[dict[str, Any]]:
        named = dict.fromkeys(access.learning_named(view.state, store, id_) for id_ in ids)
        return [locating(view.state, learning, store, workspace) for learning in named]

    return access.ask(store, located)


def change(
    store: str | None,
    workspace: str | None,
    tool: Command[Any],
    ids: list[str],
    as_json: bool,
    done: str,
    **more: object,
) -> None:
    """Make one call for each learning. `done` is what it is afterwards."""
    replies = [
        access.call(store, tool, located | more) for located in _located(store, workspace, ids)
    ]
    if as_json:
        shown = [
            reply.fields | ({"notes": reply.notes} if reply.notes else {}) for reply in replies
        ]
        terminal.say_json(shown if len(ids) > 1 else shown[0])
    for reply in () if as_json else replies:
        if reply.failed:
            terminal.complain(reply.fields["error"])
        else:
            unchanged = f"was already {done}. Nothing changed"
            now = f"is {done}" if reply.fields["changed"] else unchanged
            terminal.say(f"Learning {short_id(reply.fields['learning_id'])} {now}.")
        terminal.warn(reply.notes)
    if tool in (FORGET, UNPIN):
        warn_of_withdrawn_rules(store, workspace)
    if any(reply.failed for reply in replies):
        raise typer.Exit(1)


def forget(
    ids: Learnings,
    store: options.Store = None,
    workspace: options.Project = None,
    reason: options.Reason = None,
    in_former_project_too: options.Both = False,
    as_json: options.Json = False,
) -> None:
    """Withdraw learnings. What they had superseded stays hidden, and the history is kept.

    \b
    Example:
      journal learnings forget 3f2a 9c1e --reason "we left that database"
    """
    change(
        store,
        workspace,
        FORGET,
        ids,
        as_json,
        "forgotten",
        reason=reason,
        both=in_former_project_too,
    )


def restore(
    ids: Learnings,
    store: options.Store = None,
    workspace: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Undo a forget.

    \b
    Example:
      journal learnings restore 3f2a
    """
    change(store, workspace, RESTORE, ids, as_json, "restored")


def pin(
    ids: Learnings,
    store: options.Store = None,
    workspace: options.Project = None,
    in_former_project_too: options.Both = False,
    as_json: options.Json = False,
) -> None:
    """Put learnings in every briefing, for everyone who shares the project.

    \b
    Example:
      journal learnings pin 3f2a
    """
    change(store, workspace, PIN, ids, as_json, "pinned", both=in_former_project_too)


def unpin(
    ids: Learnings,
    store: options.Store = None,
    workspace: options.Project = None,
    in_former_project_too: options.Both = False,
    as_json: options.Json = False,
) -> None:
    """Make pinned learnings ordinary ones.

    \b
    Example:
      journal learnings unpin 3f2a
    """
    change(store, workspace, UNPIN, ids, as_json, "unpinned", both=in_former_project_too)


def rule(
    ids: Learnings,
    store: options.Store = None,
    workspace: options.Project = None,
    in_former_project_too: options.Both = False,
    as_json: options.Json = False,
) -> None:
    """Make learnings your rules, which are private until you share them.

    \b
    Example:
      journal learnings rule 3f2a
    """
    privacy.warn_before_the_first(find_store(store))
    change(store, workspace, RULE, ids, as_json, "your rule", both=in_former_project_too)


def share(
    ids: Learnings,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Take the private mark off learnings, so that sync publishes them.

    \b
    Example:
      journal learnings share 3f2a
    """
    change(store, None, SHARE, ids, as_json, "shared")
