"""`journal learn`: fill the memory from the user's own conversations."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import typer

from cli.common import access, consent, options, privacy, terminal
from cli.get_started.learn import report
from cli.get_started.learn.review import Review
from cli.get_started.transcripts import checkout_to_read, named_folders
from journal.store import find_store
from server.clients.asking.failures import ModelError
from server.importing.undo import UNDO_LEARNING
from server.learn import models, planning
from server.learn.conversations import Choices
from server.learn.planning import Batch, Plan
from server.learn.run import Quit, Run, alone
from server.refusal import Failure
from server.text.display import counted

With = Annotated[
    str | None,
    typer.Option(
        "--with",
        metavar="COMMAND",
        help="Ask this client, or a program that reads standard input. Default: the provider that "
        "each conversation went to.",
    ),
]


def learn(
    store: options.Store = None,
    workspace: options.Project = None,
    command: With = None,
    folders: Annotated[
        list[str] | None,
        typer.Option(
            "--from",
            metavar="FOLDER",
            help="Also read the sessions that ran in this folder or below it. It need not exist.",
        ),
    ] = None,
    scripts: Annotated[
        bool, typer.Option("--scripts", help="Also read scripts' prompts, as of `claude -p`.")
    ] = False,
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

    It reads your clients' unread transcripts of this project.

    \b
    Examples:
      journal learn --dry-run
      journal learn
      journal learn --with claude-code
      journal learn --yes --with "llm -m MODEL"
      journal learn --from ~/worktrees/shop
      journal learn --undo 3f2a9c1e
    """
    if undo is not None:
        _undo(store, undo, as_json)
        return
    if as_json and not (yes or dry_run):
        raise typer.BadParameter("--json cannot ask what to keep. Add --yes or --dry-run.")
    # A dry run too: it would show an agent conversations that its provider never had.
    access.owner_only("learn")
    choices = Choices(_whom_to_ask(command), named_folders(folders or []), scripts)
    run = Run(find_store(store), checkout_to_read(store, workspace), choices, max_tokens)
    if dry_run:
        plan = run.plan()
        report.requests(run, plan, as_json)
    else:
        review = Review(asks=not yes, prints=not as_json)
        with alone():
            plan = _agreed(run, yes=yes)
            _send(run, plan, review, store)
        report.results(run, plan, review.reaches, as_json)
    for problem in (*plan.problems, *run.failures):
        terminal.complain(problem)
    if plan.problems or run.failures:
        raise typer.Exit(1)


def _whom_to_ask(command: str | None) -> str | None:
    if command is None:
        return None
    if not command.strip():
        raise typer.BadParameter('--with needs a command, such as --with "llm -m MODEL".')
    try:
        return models.client_or_command(command)
    except ModelError as error:
        raise Failure(str(error)) from None


def _agreed(run: Run, *, yes: bool) -> Plan:
    """The plan that the user agrees to."""
    plan = run.plan()
    if not plan.batches:
        return plan
    report.size(run, plan, terminal.note)
    privacy.warn_before_the_first(run.store)
    answer = "y" if yes else _ask_whether_to_send(plan)
    if answer in ("w", "without") and plan.by_evidence:
        run.choices = replace(run.choices, by_evidence=False)
        return _agreed(run, yes=False)
    if answer not in ("y", "yes"):
        raise Failure(
            "Nothing was sent. --dry-run shows what would be, and --yes sends it without asking."
        )
    return plan


def _ask_whether_to_send(plan: Plan) -> str:
    """Without a terminal the answer is a line of input, as the review's keys are."""
    answers = "[y]es, [n]o, or [w]ithout those folders" if plan.by_evidence else "[y]es or [n]o"
    with suppress(typer.Abort):
        default = "y" if consent.can_ask() else "n"
        return str(typer.prompt(f"Send them? {answers}", default=default)).strip().lower()
    return "n"


def _send(run: Run, plan: Plan, review: Review, store: str | None) -> None:
    if not plan.batches:
        return

    def say_progress(number: int, batch: Batch) -> None:
        first, last = batch.exchanges[0].at[:10], batch.exchanges[-1].at[:10]
        terminal.note(f"Request {number} of {len(plan.batches)}: {first} to {last}…")

    try:
        with suppress(Quit):
            run.read_all(plan, review.decide, say_progress)
    finally:
        review.move_rules(run, store)
    access.index_what_is_new(run.store)


def _undo(store: str | None, run: str, as_json: bool) -> None:
    access.ask(store, lambda view: None)  # A mistyped store must not be made.
    reply = access.call(store, UNDO_LEARNING, {"import_id": run})
    count = counted(len(reply.fields.get("withdrawn", [])), "learning")
    access.report(reply, as_json, f"Withdrew {count}. `journal learnings restore` brings one back.")
