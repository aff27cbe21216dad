"""`journal rules write`."""

from typing import Annotated

import typer

from cli.common import access, consent, options, terminal
from cli.memory.learnings.printing import say_text
from journal.store import find_store
from projections.state import State
from server.callers import identity
from server.learnings.changes import ADD
from server.pipeline.call import actor_for
from server.pipeline.stale import in_checkout
from server.refusal import Failure
from server.team_file import writing
from server.team_file.writing import Intended
from server.text.display import counted, one_line


def write(
    store: options.Store = None,
    workspace: options.Project = None,
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing; exit with 1 if it is out of date.")
    ] = False,
    adopt: Annotated[
        bool | None,
        typer.Option(
            "--adopt/--discard",
            help="Make team rules of lines that someone else put in the block, or drop them. "
            "Default: ask.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Keep the team's rules in AGENTS.md, for teammates and agents that have no journal.

    They also go into a CLAUDE.md or GEMINI.md that a client would load instead. Commit the files.

    \b
    Examples:
      journal rules write
      journal rules write --check
    """

    def intended(state: State) -> Intended:
        place = access.workspace_in(state, workspace or ".", store)
        if not in_checkout(place):
            raise Failure("This is no git checkout. Run it in the project's.")
        return writing.intended(actor_for("person", identity.on(find_store(store)), state, place))

    plan = access.ask_even_if_new(store, intended)
    if not check and _settle_edits(plan, adopt, store, workspace, can_ask=not as_json):
        plan = access.ask_even_if_new(store, intended)
    changed = [rewrite for rewrite in plan.rewrites if rewrite.new != rewrite.old]
    if check and not plan.has_had_pins:
        changed = [rewrite for rewrite in changed if rewrite.was_edited]
    for rewrite in () if check else changed:
        writing.write(rewrite)
    names = [rewrite.name for rewrite in changed]
    if as_json:
        files = {"files": [rewrite.name for rewrite in plan.rewrites], "changed": names}
        terminal.say_json({"rules": plan.rules, **files, "check": check, "notes": plan.notes})
    else:
        terminal.paragraph(_outcome(plan, names, check=check))
        for note in plan.notes:
            terminal.paragraph(note)
    if check and changed:
        raise typer.Exit(1)


def _outcome(plan: Intended, changed: list[str], *, check: bool) -> str:
    count, files = counted(len(plan.rules), "rule"), ", ".join(changed)
    if check and not plan.has_had_pins and any(rewrite.unknown for rewrite in plan.rewrites):
        state = f"was edited by hand: {files}" if changed else "is as it was written"
        return f"This store has none of the team's rules to compare with. The block {state}."
    if changed and check:
        return f"Out of date: {files}. The team has {count} here. Run `journal rules write`."
    if changed and not plan.rules:
        return f"The team has no rules, so their block is gone from {files}."
    if changed:
        return f"Wrote {count} to {files}. Commit that, and the team gets them."
    if plan.rules:
        return f"Up to date: {count} in {', '.join(rewrite.name for rewrite in plan.rewrites)}."
    return "The team has no rules. `journal rules move ID --to team` makes one."


def _settle_edits(
    plan: Intended, adopt: bool | None, store: str | None, workspace: str | None, *, can_ask: bool
) -> bool:
    """Have the user decide about what others did to a block. Returns whether rules were added."""
    touched = [rewrite for rewrite in plan.rewrites if rewrite.unknown or rewrite.was_edited]
    if not touched:
        return False
    unknown = list(dict.fromkeys(rule for rewrite in touched for rule in rewrite.unknown))
    files = ", ".join(rewrite.name for rewrite in touched)
    if adopt is None:
        if not (can_ask and consent.can_ask()) or access.client().agents_shell:
            listed = "".join(f"\n  - {one_line(rule, 200)}" for rule in unknown)
            raise Failure(
                f"The block in {files} was edited by hand, or written from another store, so "
                "nothing changed. --adopt makes team rules of its new lines, and --discard drops "
                f"them. Either puts back a rule that was taken out.{listed}"
            )
        unknown = _chosen(files, unknown)
    elif not adopt:
        access.owner_only("rules write --discard")
        return False
    for rule in unknown:
        given = {"learning": rule, "pin": True, "workspace_path": access.as_given(workspace)}
        access.call(store, ADD, given).or_raise(Failure)
    return bool(unknown)


def _chosen(files: str, unknown: list[str]) -> list[str]:
    terminal.paragraph(f"The block in {files} was edited by hand, or written from another store.")
    if not (unknown or typer.confirm("Put back the rules that were taken out?")):
        raise Failure("Nothing changed. `journal rules forget` withdraws a rule.")
    kept = []
    for rule in unknown:
        say_text(rule)
        while (key := consent.one_key("[k]eep as the team's, [d]rop or [q]uit? ")) not in (
            "k",
            "d",
        ):
            if key in ("q", ""):
                raise Failure("Nothing changed.")
        if key == "k":
            kept.append(rule)
    return kept
