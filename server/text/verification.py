"""The texts around a verification: a file of checkpoints before it, and its report in words."""

import json
import re
from pathlib import Path

from journal.verification import Checkpoint, Repair, Report
from server.refusal import Failure
from server.text import display, textfile
from server.text.display import counted

_HASH = re.compile("[0-9a-f]{64}")
_TARGETS_LISTED = 12


def checkpoints_in(path: Path) -> list[Checkpoint]:
    """The checkpoints in a file that holds the output of `journal checkpoint`."""
    text = textfile.read_text(path)
    try:
        values = [(1, json.loads(text))]  # One checkpoint may have been laid out over lines.
    except (ValueError, RecursionError):
        values = list(textfile.json_lines(text))
    fix = "Pass a file that holds the output of `journal checkpoint`."
    if not values:
        raise Failure(f"{path} holds no checkpoint. {fix}")
    checkpoints = []
    for number, value in values:
        match value:
            case {"seq": int(seq), "hash": str(hash_)} if seq >= 0 and _HASH.fullmatch(hash_):
                checkpoints.append((seq, hash_))
            case _:
                raise Failure(f"{path}, line {number}, is not a checkpoint. {fix}")
    return checkpoints


def verdict(report: Report) -> str:
    """One line that says whether the log is valid."""
    if report.ok:
        return f"OK: {counted(report.events, 'event')}, head {report.head}"
    return f"FAILED after {counted(report.events, 'valid event')}. {report.problem}"


def remarks(report: Report) -> list[str]:
    """A sentence on each redaction, repair and rollback, and then on what is and is not proven."""
    incidents = []
    for redaction in report.redactions:
        what = f"redacted the text of {_events(redaction.targets)}"
        incidents.append((redaction.seq, redaction.ts, what))
    for repair in report.repairs:
        incidents.append((repair.seq, repair.ts, f"repaired the log, {_gap(repair)}"))
    for rewind in report.rewinds:
        what = f"found the log rolled back from event {rewind.lost}"
        incidents.append((rewind.seq, rewind.ts, what))
    incidents.sort(key=lambda incident: incident[0])
    sentences = [f"Event {seq} ({display.when(ts)}) {what}." for seq, ts, what in incidents]
    if report.checkpoint is not None:
        sentences.append(f"Every checkpoint holds. The newest is of event {report.checkpoint}.")
    if report.unproven:
        sentences.append(report.unproven)
    return sentences


def _events(seqs: list[int]) -> str:
    """Such as "events 3, 7 and 20 more"."""
    noun = "events" if len(seqs) > 1 else "event"
    listed = ", ".join(map(str, seqs[:_TARGETS_LISTED]))
    if len(seqs) > _TARGETS_LISTED:
        listed += f" and {len(seqs) - _TARGETS_LISTED} more"
    return f"{noun} {listed}"


def _gap(repair: Repair) -> str:
    """What a repair lost, as a clause to follow "repaired the log"."""
    if not repair.cut:
        return "and left no gap"
    first, last = repair.last + 1, repair.next - 1
    if first > last:
        return f"whose chain is cut after event {repair.last}"
    return f"which lost event {first}" if first == last else f"which lost events {first} to {last}"
