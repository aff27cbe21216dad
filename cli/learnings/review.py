"""`journal learnings review` and `confirm`."""

import sys
from typing import Any

import msgspec
import typer

from cli import access, options, terminal
from cli.learnings import changes
from cli.learnings.listing import staleness_in
from cli.learnings.printing import say_detail, say_learning
from projections.learnings import learnings
from projections.learnings.rows import Listed, listed
from projections.state import State
from server.learnings.changes import CONFIRM
from server.learnings.review import Doubt, doubts

_QUESTION = "[k]eep, [c]orrect, [f]orget, [s]kip or [q]uit? "


def confirm(
    id_: changes.Learning,
    store: options.Store = None,
    workspace: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Vouch for a learning: cite it afresh from this checkout, and clear what is held against it.

    \b
    Example:
      journal learnings confirm 3f2a
    """

    def located(state: State) -> dict[str, Any]:
        return changes.locating(state, access.learning_named(state, id_), store, workspace)

    reply = access.call(store, CONFIRM, access.ask(store, lambda view: located(view.state)))
    access.report(reply, as_json, "Learning {learning_id:.8} is confirmed.")


def review(
    store: options.Store = None, workspace: options.Project = None, as_json: options.Json = False
) -> None:
    """Go through proposed rules, others' pins, and stale, disputed or repeated learnings.

    With --json they are only listed.

    \b
    Example:
      journal learnings review
    """

    def doubtful(state: State) -> list[tuple[Listed, list[Doubt]]]:
        place = access.workspace_in(state, workspace or ".", store)
        staleness = staleness_in(state, place)
        found = doubts(state, learnings.every(state, place.projects), staleness)
        return [(listed(state, each, staleness.of(each)), found[each]) for each in found]

    rows = access.ask(store, lambda view: doubtful(view.state))
    if as_json:
        terminal.say_json([row.json() | {"doubts": against} for row, against in rows])
        return
    gone: set[str | None] = set()
    asking = True
    for number, (row, against) in enumerate(rows, 1):
        # Of a pair, one may just have been corrected or forgotten.
        left = [d for d in against if d.kind not in ("rival", "duplicate") or d.related not in gone]
        if not left:
            continue
        terminal.say(f"\n{number} of {len(rows)}")
        say_learning(msgspec.structs.replace(row, stale=[]), full=True)
        for doubt in left:
            say_detail(f"{doubt.kind}: {doubt.evidence}", "yellow")
        key = _decide(row.learning_id, store, workspace) if asking else ""
        if key == "q":
            break
        asking = bool(key)
        gone |= {row.learning_id} if key in ("c", "f") else set()
    if not rows:
        terminal.say("Nothing to review.")


def _decide(id_: str, store: str | None, workspace: str | None) -> str:
    """Returns the key, which is empty once the input has ended."""
    while (key := one_key(_QUESTION)) not in ("s", "q", ""):
        try:
            if key == "k":
                confirm(id_, store, workspace)
            elif key == "c":
                changes.correct(id_, store=store, workspace=workspace)
            elif key == "f":
                changes.forget(id_, store, "in review")
            else:
                continue
            break
        except terminal.Failure as failure:
            terminal.complain(str(failure))
        except typer.Exit:
            pass  # It has said why. Ask again.
    return key


def one_key(question: str) -> str:
    """Empty once the input has ended."""
    import click

    typer.echo(question, nl=False)
    try:
        key = click.getchar() if sys.stdin.isatty() else sys.stdin.readline()[:1]
    except (EOFError, KeyboardInterrupt):
        key = "q"
    terminal.say(key.strip()[:1])
    return key.lower()
