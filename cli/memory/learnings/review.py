"""`journal learnings review` and `confirm`."""

import sys
from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, options, terminal
from cli.memory.learnings import changes
from cli.memory.learnings.listing import staleness_in
from cli.memory.learnings.printing import say_detail, say_learning
from journal.store import find_store
from projections.learnings.rows import Listed, listed
from projections.state import State
from server.learnings.changes import CONFIRM
from server.learnings.review import Doubt, doubts


def confirm(
    id_: changes.Learning,
    store: options.Store = None,
    workspace: options.Project = None,
    alongside: Annotated[
        bool, typer.Option("--alongside", help="Keep what it was proposed to replace, too.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Vouch for a learning: cite it afresh from this checkout, and clear what is held against it.

    One that waits for you counts from now on.

    \b
    Example:
      journal learnings confirm 3f2a
    """

    def located(state: State) -> dict[str, Any]:
        return changes.locating(state, access.learning_named(state, store, id_), store, workspace)

    given = access.ask(store, lambda view: located(view.state))
    reply = access.call(store, CONFIRM, given | {"alongside": alongside})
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
        visible = access.visible_in(state, find_store(store), place)
        found = doubts(visible, staleness)
        return [(listed(visible, each, staleness.of(each)), found[each]) for each in found]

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
        key = _decide(row.learning_id, left, store, workspace) if asking else ""
        if key == "q":
            break
        asking = bool(key)
        gone |= {row.learning_id} if key in ("c", "f") else set()
    if not rows:
        terminal.say("Nothing to review.")


def _decide(id_: str, against: list[Doubt], store: str | None, workspace: str | None) -> str:
    """Returns the key, which is empty once the input has ended."""
    related = {doubt.kind: doubt.related for doubt in against}
    wording, replaces = related.get("wording"), "replaces" in related
    choices = ["[k]eep", "[b]oth" if replaces else "", "[a]gent's words" if wording else ""]
    question = f"{', '.join(filter(None, choices))}, [c]orrect, [f]orget, [s]kip or [q]uit? "
    while (key := one_key(question)) not in ("s", "q", ""):
        try:
            if key == "k" or (key == "b" and replaces):
                confirm(id_, store, workspace, alongside=key == "b")
            elif key == "a" and wording:
                confirm(wording, store, workspace)
            elif key == "c":
                changes.correct(id_, store=store, workspace=workspace)
            elif key == "f":
                changes.forget(id_, store, workspace, "in review")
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
