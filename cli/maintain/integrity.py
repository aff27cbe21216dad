"""Checking the log, and rebuilding what comes from it."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, options, terminal
from journal.errors import JournalError
from journal.store import Store, find_store
from journal.verification import Checkpoint, Report, verify_log
from projections import replay
from projections.cache.check import compare
from projections.state import State
from server.refusal import Failure
from server.text import display, verification

CheckpointFile = Annotated[
    Path | None,
    typer.Option(
        "--checkpoint",
        metavar="FILE",
        help="Checkpoints that the log must still hold, from `journal checkpoint`.",
    ),
]


def verify(
    store: options.Store = None, against: CheckpointFile = None, as_json: options.Json = False
) -> None:
    """Check every line's hashes and the chain between them; list redactions and repairs.

    The log must also hold the newest checkpoint of it that `journal sync` has seen in a feed.

    \b
    Examples:
      journal verify --store ./copy-of-the-store
      journal verify --checkpoint ~/checkpoints.jsonl
    """
    report = verified(store, against)
    witnesses = [
        {"seq": seq, "hash": hash_, "from": writer}
        for (seq, hash_), writer in sorted(_checkpoints_in_feeds(store).items())
    ]
    if as_json:
        fields = msgspec.to_builtins(report)
        if witnesses:
            fields["witnesses"] = witnesses
        terminal.say_json(fields)
    else:
        say_report(report)
        for witness in witnesses:
            terminal.paragraph(
                f"The checkpoint of event {witness['seq']} is from {witness['from']}."
            )
    if not report.ok:
        raise typer.Exit(1)


def checkpoint(store: options.Store = None, as_json: options.Json = False) -> None:
    """Verify the log, and print a checkpoint to keep where its writers cannot reach.

    It is one line of JSON, with or without --json. A file can hold many.

    \b
    Examples:
      journal checkpoint >> ~/checkpoints.jsonl
      journal verify --checkpoint ~/checkpoints.jsonl
    """
    report = verified(store, None)
    if not report.ok:
        raise Failure(f"No checkpoint is taken of a log that fails. {report.problem}")
    terminal.say(display.as_json({"seq": report.last, "hash": report.head}, indent=None))


def _checkpoints_in_feeds(store: str | None) -> dict[Checkpoint, str]:
    """The checkpoints of this log that sync has seen, each with where it is from."""
    from server.sync import shares

    return shares.checkpoints(find_store(store))


def verified(store: str | None, against: Path | None) -> Report:
    """Verify the log, also against the checkpoints in this file and those that sync has seen."""
    checkpoints = verification.checkpoints_in(against) if against else []
    checkpoints += _checkpoints_in_feeds(store)
    with terminal.progress("Verifying") as progress:
        return verify_log(find_store(store).existing_log(), checkpoints, progress)


def say_report(report: Report) -> None:
    terminal.say(verification.verdict(report), colour="green" if report.ok else "red")
    for line in verification.remarks(report):
        terminal.paragraph(line)


def replay_command(
    store: options.Store = None,
    at: options.At = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Compare the cache with a fresh rebuild; change nothing."),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Rebuild every projection from the log, and print the state's digest.

    With --at or --check, the cache is left alone.

    \b
    Examples:
      journal replay
      journal replay --at 120 --json
      journal replay --check
    """
    if check and at:
        raise typer.BadParameter("--check compares the present cache, so it cannot go with --at.")
    the_store = find_store(store)
    the_store.existing_log()
    if check:
        report = _checked(the_store)
    else:
        if not at:
            access.rebuild(the_store)
        report = access.ask(store, lambda view: _summary(view.state, view.problem), at)
    if as_json:
        terminal.say_json(report)
    else:
        counts = ", ".join(f"{count} {kind}" for kind, count in report["counts"].items())
        terminal.fields(report | {"counts": counts, "problem": None})
    if report["problem"] or report.get("cache") in ("differs", "unchecked"):
        raise typer.Exit(1)


def _summary(state: State, problem: JournalError | None) -> dict[str, Any]:
    """What `journal replay` reports of a state."""
    return {
        "events": state.event_count(),
        "head": state.tip().hash,
        "digest": replay.digest(state),
        "counts": replay.counts(state),
        "problem": str(problem) if problem else None,
    }


def _checked(store: Store) -> dict[str, Any]:
    """The summary of a fresh replay, with whether the cache matches it. Warns if it does not."""
    with terminal.progress("Replaying") as progress:
        report, verdict = compare(store, _summary, progress)
    if verdict == "differs":
        terminal.warn(["The cache differs from the log. Run `journal replay` to rebuild it."])
    elif verdict == "unchecked":
        terminal.warn(["The cache cannot be checked on a full or read-only disk. Free some space."])
    if report["problem"]:
        terminal.warn([report["problem"]])
    return report | {"cache": verdict}
