"""`journal learn`: fill the memory from the user's own conversations."""

import os
import textwrap
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import msgspec
import typer

from cli.common import access, consent, options, privacy, terminal
from cli.learn import planning
from cli.learn.planning import Batch, Plan
from cli.learn.run import Quit, Run, alone, name_of
from cli.memory.learnings.changes import edited
from cli.memory.learnings.printing import say_detail
from cli.memory.learnings.review import one_key
from journal.store import find_store
from server.arguments import secrets
from server.callers import off_switch
from server.hooks.wording import tokens
from server.importing.undo import UNDO_LEARNING
from server.learnings.proposals import Proposal

With = Annotated[
    str | None,
    typer.Option(
        "--with",
        metavar="COMMAND",
        help="Ask this program, which reads the request on standard input. Default: the client "
        "that each transcript is from.",
    ),
]


def learn(
    store: options.Store = None,
    workspace: options.Project = None,
    command: With = None,
    yes: Annotated[bool, typer.Option("--yes", help="Keep every proposal, unasked.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what would be sent, and to whom.")
    ] = False,
    max_tokens: Annotated[
        int, typer.Option(metavar="N", min=5000, help="The most that this run sends.")
    ] = planning.RUN_TOKENS,
    undo: Annotated[
        str | None, typer.Option(metavar="RUN", help="Withdraw all that this run saved.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Have a model read what you typed to your agents here, and propose what to remember.

    It reads the project's unread transcripts from Claude Code, Codex and Gemini CLI.

    \b
    Examples:
      journal learn --dry-run
      journal learn
      journal learn --yes --with "llm -m MODEL"
      journal learn --undo 3f2a9c1e
    """
    if undo is not None:
        _undo(store, undo, as_json)
        return
    if as_json and not (yes or dry_run):
        raise typer.BadParameter("--json cannot ask what to keep. Add --yes or --dry-run.")
    if command is not None and not command.strip():
        raise typer.BadParameter('--with needs a command, such as --with "llm -m MODEL".')
    run = Run(find_store(store), _checkout(store, workspace), command)
    if dry_run:
        _show(run, plan := run.plan(max_tokens), as_json)
    else:
        access.owner_only("learn")
        with alone():
            _send(run, plan := run.plan(max_tokens), yes=yes, as_json=as_json)
        _report(run, plan, as_json)
    for problem in (*plan.problems, *run.failures):
        terminal.complain(problem)
    if plan.problems or run.failures:
        raise typer.Exit(1)


def _checkout(store: str | None, workspace: str | None) -> str:
    folder = os.path.abspath(workspace or ".")
    if not os.path.isdir(folder):
        raise terminal.Failure(f"{folder} is not a folder. Run this in the project's checkout.")
    if off_switch.is_off_everywhere():
        raise terminal.Failure(f"{off_switch.VARIABLE} is off, so nothing was read. Unset it.")
    if off_switch.is_off(folder):
        raise terminal.Failure(
            "`journal.hooks` is false in this repository, so nothing was read. To change that: "
            "git config --unset journal.hooks"
        )
    return access.workspace_of(folder, store).root or folder


def _size(plan: Plan, requests: list[str]) -> str:
    asked = ", ".join(dict.fromkeys(name_of(each.asked) for each in plan.batches))
    return (
        f"{terminal.counted(plan.sessions, 'session')} to read: about "
        f"{sum(map(tokens, requests)):,} tokens in {terminal.counted(len(requests), 'request')}, "
        f"to {asked}."
    )


def _show(run: Run, plan: Plan, as_json: bool) -> None:
    requests = [(each.asked, run.request(each)) for each in plan.batches]
    if as_json:
        listed = [{"to": to, "tokens": tokens(text), "text": text} for to, text in requests]
        terminal.say_json(_planned(plan) | {"requests": listed})
        return
    for number, (asked, text) in enumerate(requests, 1):
        terminal.say(f"=== Request {number} of {len(requests)}, to {asked} ===", bold=True)
        terminal.say(text)
    if requests:
        terminal.say(_size(plan, [text for _, text in requests]) + " Nothing was sent.")
    if len(requests) > 1:
        terminal.say("A later request would also list what you keep from the earlier ones.")
    _say_what_is_left(plan)


def _send(run: Run, plan: Plan, *, yes: bool, as_json: bool) -> None:
    if not plan.batches:
        return
    terminal.note(_size(plan, [run.request(each) for each in plan.batches]))
    privacy.warn_before_the_first(run.store)
    if not (yes or _agrees_to_send()):
        raise terminal.Failure(
            "Nothing was sent. --dry-run shows what would be, and --yes sends it without asking."
        )

    def progress(number: int, batch: Batch) -> None:
        first, last = batch.exchanges[0].at[:10], batch.exchanges[-1].at[:10]
        terminal.note(f"Request {number} of {len(plan.batches)}: {first} to {last}…")

    def keep(proposal: Proposal) -> Proposal:
        if not as_json:
            _say(proposal)
        return proposal

    with suppress(Quit):
        run.read_all(plan, keep if yes else _review, progress)
    access.index_what_is_new(run.store)


def _agrees_to_send() -> bool:
    """Without a terminal the answer is a line of input, as the review's keys are."""
    with suppress(typer.Abort):
        return typer.confirm("Send them?", default=consent.can_ask())
    return False


def _say(proposal: Proposal) -> None:
    terminal.say("\nRule" if proposal.rule else "\nLearning", bold=True)
    terminal.say(textwrap.fill(proposal.text, 100, initial_indent="  ", subsequent_indent="  "))
    for each in proposal.quotes:
        say_detail(f"{each.at[:10]}, you: “{each.text}”")
    if proposal.files:
        say_detail(f"files: {', '.join(proposal.files)}")
    for id_, text in proposal.supersedes.items():
        say_detail(f"replaces {id_[:8]}: {text}", "yellow")


def _review(proposal: Proposal) -> Proposal | None:
    _say(proposal)
    while (key := one_key("[k]eep, [e]dit, [s]kip or [q]uit? ")) not in ("k", "s"):
        if key in ("q", ""):
            terminal.note("Stopped. The rest stays unread. --yes keeps all without asking.")
            raise Quit
        if key == "e":
            try:
                return replace(
                    proposal, text=secrets.mask(edited(proposal.text))[0], edited=True, read=True
                )
            except terminal.Failure as failure:
                terminal.complain(str(failure))
    return replace(proposal, read=True) if key == "k" else None


def _planned(plan: Plan) -> dict[str, object]:
    return {"sessions": plan.sessions, "sessions_left": plan.left, "problems": plan.problems}


def _report(run: Run, plan: Plan, as_json: bool) -> None:
    if as_json:
        counts = {"requests": run.requests, "tokens": run.tokens, "dropped": run.dropped}
        done = {"run_id": run.id if run.requests else None, "saved": msgspec.to_builtins(run.saved)}
        problems = {"problems": [*plan.problems, *run.failures]}
        terminal.say_json(done | counts | _planned(plan) | problems)
        return
    if run.requests:
        new = [each for each in run.saved if not each.again]
        rules = sum(each.rule for each in new)
        terminal.say(
            f"\nSaved {terminal.counted(rules, 'rule')} and "
            f"{terminal.counted(len(new) - rules, 'learning')}; {len(run.saved) - len(new)} said "
            f"again, {run.skipped} skipped. Sent about {run.tokens:,} tokens."
        )
        if waiting := sum(each.waiting for each in new):
            terminal.say(
                f"{waiting} of them may tell or let an agent push, merge, deploy, release or "
                "delete. No agent is shown those until you keep them: journal learnings review"
            )
        for why, count in run.dropped.items():
            terminal.say(f"Dropped {count} {why}.")
        if new:
            terminal.say(f"To undo it: journal learn --undo {run.id[:8]}")
    _say_what_is_left(plan)


def _say_what_is_left(plan: Plan) -> None:
    if plan.left:
        left = terminal.counted(plan.left, "more session")
        terminal.say(f"{left} did not fit. Run this again, or raise --max-tokens.")
    elif not (plan.batches or plan.problems):
        terminal.say("Nothing new in this project's Claude Code, Codex and Gemini CLI transcripts.")


def _undo(store: str | None, run: str, as_json: bool) -> None:
    access.ask(store, lambda view: None)  # A mistyped store must not be made.
    reply = access.call(store, UNDO_LEARNING, {"import_id": run})
    count = terminal.counted(len(reply.fields.get("withdrawn", [])), "learning")
    access.report(reply, as_json, f"Withdrew {count}. `journal learnings restore` brings one back.")
