"""Checking the log, and rebuilding what comes from it."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, options, terminal
from journal.errors import JournalError
from journal.store import Store, find_store
from journal.verification import Checkpoint, Redaction, Repair, Report, Rewind, verify_log
from projections import replay
from projections.cache.check import compare
from projections.state import State
from server.refusal import Failure
from server.text import display, textfile
from server.text.display import counted

CheckpointFile = Annotated[
    Path | None,
    typer.Option(
        "--checkpoint",
        metavar="FILE",
        help="Checkpoints that the log must still hold, from `journal checkpoint`.",
    ),
]
_HASH = re.compile("[0-9a-f]{64}")
_TARGETS_LISTED = 12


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
    report, signed = verified(store, against), _witnesses(store)
    named = [{"seq": seq, "hash": hash_, "from": by} for (seq, hash_), by in sorted(signed.items())]
    if as_json:
        terminal.say_json(msgspec.to_builtins(report) | ({"witnesses": named} if named else {}))
    else:
        say_report(report)
        for each in named:
            terminal.paragraph(f"The checkpoint of event {each['seq']} is from {each['from']}.")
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


def _witnesses(store: str | None) -> dict[Checkpoint, str]:
    from server.sync import shares

    return shares.checkpoints(find_store(store))


def verified(store: str | None, against: Path | None) -> Report:
    checkpoints = [*(_checkpoints_in(against) if against else ()), *_witnesses(store)]
    with terminal.progress("Verifying") as progress:
        return verify_log(find_store(store).existing_log(), checkpoints, progress)


def _checkpoints_in(path: Path) -> list[Checkpoint]:
    text = textfile.read_text(path)
    try:
        values = [(1, json.loads(text))]  # One checkpoint may have been laid out over lines.
    except (ValueError, RecursionError):
        values = list(textfile.json_lines(text))
    fix = "Pass a file that holds the output of `journal checkpoint`."
    if not values:
        raise Failure(f"{path} holds no checkpoint. {fix}")
    found = []
    for number, value in values:
        match value:
            case {"seq": int(seq), "hash": str(hash_)} if seq >= 0 and _HASH.fullmatch(hash_):
                found.append((seq, hash_))
            case _:
                raise Failure(f"{path}, line {number}, is not a checkpoint. {fix}")
    return found


def verdict(report: Report) -> str:
    if report.ok:
        return f"OK: {counted(report.events, 'event')}, head {report.head}"
    return f"FAILED after {counted(report.events, 'valid event')}. {report.problem}"


def remarks(report: Report) -> list[str]:
    """What the log's history holds that a reader should know, and what is not proven."""
    told: list[tuple[Redaction | Repair | Rewind, str]] = [
        *((each, f"redacted the text of {_events(each.targets)}") for each in report.redactions),
        *((each, f"repaired the log, {_gap(each)}") for each in report.repairs),
        *((each, f"found the log rolled back from event {each.lost}") for each in report.rewinds),
    ]
    lines = [
        f"Event {each.seq} ({display.when(each.ts)}) {what}."
        for each, what in sorted(told, key=lambda pair: pair[0].seq)
    ]
    if report.checkpoint is not None:
        lines.append(f"Every checkpoint holds. The newest is of event {report.checkpoint}.")
    return [*lines, *filter(None, [report.unproven])]


def say_report(report: Report) -> None:
    terminal.say(verdict(report), colour="green" if report.ok else "red")
    for line in remarks(report):
        terminal.paragraph(line)


def _events(seqs: list[int]) -> str:
    more = len(seqs) - _TARGETS_LISTED
    listed = ", ".join(map(str, seqs[:_TARGETS_LISTED])) + (f" and {more} more" if more > 0 else "")
    return f"event{'s' if len(seqs) > 1 else ''} {listed}"


def _gap(repair: Repair) -> str:
    if not repair.cut:
        return "and left no gap"
    first, last = repair.last + 1, repair.next - 1
    if first > last:
        return f"whose chain is cut after event {repair.last}"
    return f"which lost event {first}" if first == last else f"which lost events {first} to {last}"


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
    found = find_store(store)
    found.existing_log()
    if not (at or check):
        access.rebuild(found)
    if check:
        report = _checked(found)
    else:
        report = access.ask(store, lambda view: _summary(view.state, view.problem), at)
    if as_json:
        terminal.say_json(report)
    else:
        counts = ", ".join(f"{count} {kind}" for kind, count in report["counts"].items())
        terminal.fields(report | {"counts": counts, "problem": None})
    if report["problem"] or report.get("cache") in ("differs", "unchecked"):
        raise typer.Exit(1)


def _summary(state: State, problem: JournalError | None) -> dict[str, Any]:
    return {
        "events": state.event_count(),
        "head": state.tip().hash,
        "digest": replay.digest(state),
        "counts": replay.counts(state),
        "problem": str(problem) if problem else None,
    }


def _checked(store: Store) -> dict[str, Any]:
    with terminal.progress("Replaying") as progress:
        report, verdict = compare(store, _summary, progress)
    if verdict == "differs":
        terminal.warn(["The cache differs from the log. Run `journal replay` to rebuild it."])
    elif verdict == "unchecked":
        terminal.warn(["The cache cannot be checked on a full or read-only disk. Free some space."])
    terminal.warn(filter(None, [report["problem"]]))
    return report | {"cache": verdict}
