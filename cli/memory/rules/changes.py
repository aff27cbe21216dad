"""`journal rules add`, `move` and `forget`."""

from typing import Annotated

import typer

from cli.common import access, options, privacy, terminal
from cli.memory.learnings import changes as learnings
from cli.memory.learnings.committed import warn_of_withdrawn_rules
from journal.line import short_id
from journal.store import find_store
from projections.snapshot import Snapshot
from server.learnings.moving import MOVE

_MOVED = {
    "here": "your rule here",
    "everywhere": "your rule everywhere",
    "team": "the team's rule",
    "note": "a note, which comes up when it matches",
}


def add(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="How you want work done.")],
    to: Annotated[
        str, typer.Option(metavar="here|everywhere|team", help="Whose sessions are told it.")
    ] = "here",
    store: options.Store = None,
    workspace: options.Project = None,
    replaces: learnings.Replaces = None,
    as_json: options.Json = False,
) -> None:
    """Add a rule. It shows those on the same subject, and offers to replace one.

    \b
    Example:
      journal rules add "Answer in British English." --to everywhere
    """
    reach = options.choice("--to", to, "here", "everywhere", "team")
    learnings.add(
        text,
        store,
        None if reach == "everywhere" else workspace,
        pin=reach == "team",
        rule=reach != "team",
        everywhere=reach == "everywhere",
        replaces=replaces,
        as_json=as_json,
    )


def move(
    ids: learnings.Learnings,
    to: Annotated[
        str,
        typer.Option(metavar="here|everywhere|team|note", help="A note is no longer a rule."),
    ],
    store: options.Store = None,
    workspace: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Change the reach of rules, or make rules of notes. Their quotes and counts stay.

    \b
    Example:
      journal rules move 3f2a 9c1e --to everywhere
    """
    reach = options.choice("--to", to, *_MOVED) or "here"

    def whole_ids(view: Snapshot) -> list[str]:
        access.workspace_in(view.state, workspace or ".", store)  # A mistyped one is refused.
        return [access.learning_named(view.state, store, id_).id for id_ in ids]

    given = {"ids": access.ask(store, whole_ids), "to": reach}
    if reach in ("here", "everywhere"):
        privacy.warn_before_the_first(find_store(store))
    reply = access.call(store, MOVE, given | {"workspace_path": access.as_given(workspace)})
    if as_json or reply.failed:
        access.report(reply, as_json)
        return
    now = "is now" if reply.fields["changed"] else "was already"
    for rule in reply.fields["rules"]:
        terminal.say(f"{short_id(rule['learning_id'])} {now} {_MOVED[reach]}.")
    if reach == "team":
        terminal.say("Teammates get it through `journal sync`, or `journal rules write` and git.")
    terminal.warn(reply.notes)
    warn_of_withdrawn_rules(store, workspace)


def forget(
    ids: learnings.Learnings,
    store: options.Store = None,
    workspace: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Withdraw rules. `journal learnings restore` brings one back.

    \b
    Example:
      journal rules forget 3f2a 9c1e
    """
    learnings.forget(ids, store, workspace, as_json=as_json)
