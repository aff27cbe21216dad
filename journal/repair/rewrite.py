"""Making a damaged file log whole again, with every event that can be saved."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from itertools import islice

import msgspec

from journal import disk, limits
from journal.errors import JournalError, WriteFailed
from journal.facts import decode_fact
from journal.facts.log import BodyRedacted, LogRepaired
from journal.files import quarantine
from journal.files.log import FileLog
from journal.line import Draft, Event, Position, encode_body, frame, timestamp
from journal.reader import events
from journal.redaction import mask
from journal.repair import salvage
from journal.repair.damage import Damage, Fault, Survivor

_GAPS_AN_EVENT = 1000
_FINDINGS_RECORDED = 100


class RepairPlan(msgspec.Struct, frozen=True, kw_only=True):
    findings: list[Fault]
    salvaged: int
    lost: list[tuple[int, int]]
    """The first and last seq of each run of events that cannot be saved."""


def plan(log: FileLog) -> RepairPlan:
    return _plan(_survey(log))


def _survey(log: FileLog) -> Damage:
    try:
        return Damage.of(log.paths())
    except OSError as error:
        raise JournalError(
            f"{error.filename} cannot be read: {error.strerror}. Fix that before a repair."
        ) from error


def _plan(survey: Damage) -> RepairPlan:
    return RepairPlan(findings=survey.findings, salvaged=len(survey.kept), lost=survey.lost)


def repair(log: FileLog, agreed: RepairPlan, seconds: float = limits.LOCK_SECONDS) -> list[str]:
    """Carry out the plan. Returns the quarantine files that hold the segments as they were.

    Killed at any point, it has lost nothing, and can be run again.
    """
    with log.locked(seconds):
        survey = _survey(log)
        if (survey.findings, survey.lost) != (agreed.findings, agreed.lost):
            raise JournalError("The log changed since it was examined. Run `journal repair` again.")
        try:
            kept = [_keep(log, survey, segment) for segment in sorted(survey.spoiled)]
            _rewrite(survey, _record(survey, kept))
        except OSError as error:
            raise WriteFailed(
                f"The repair of {log.root} stopped: {error.strerror}. Nothing is lost; check the "
                "permissions and the free space, then run it again."
            ) from error
        _finish_redactions(log, survey.tip.seq)
    return kept


def _keep(log: FileLog, survey: Damage, segment: int) -> str:
    path = survey.paths[segment]
    data = path.read_bytes()
    name = f"damaged-{path.stem}-{sha256(data).hexdigest()[:8]}.bin"
    disk.replace(log.root / quarantine.FOLDER / name, [data])
    return name


def _record(survey: Damage, kept: list[str]) -> list[Event]:
    tip = survey.tip
    # With no gap to announce, the repair's own link to the chain stands as its record.
    own = [LogRepaired(tip.seq, tip.hash, survey.next_seq, tip.hash)]
    gaps = iter(survey.gaps + own if survey.next_seq > tip.seq + 1 else survey.gaps or own)
    body = {"kept": kept, "findings": survey.findings[:_FINDINGS_RECORDED]}
    drafts = []
    while facts := list(islice(gaps, _GAPS_AN_EVENT)):
        drafts.append(Draft("journal", "repair", "ok", encode_body(body), facts))
    return frame(drafts, Position(survey.next_seq - 1, tip.hash), timestamp(datetime.now(UTC)))


def _rewrite(survey: Damage, record: list[Event]) -> None:
    """Newest first: the record is in place before any line goes, and lines only move later."""
    homes: dict[int, list[Survivor]] = defaultdict(list)
    home = 0
    for each in survey.kept:
        home = max(home, each.segment)
        homes[home].append(each)

    @lru_cache(maxsize=4)
    def lines_in(segment: int) -> list[bytes]:
        found = salvage.pieces(survey.paths[segment].read_bytes())
        return [piece.event.line if piece.event else b"" for piece in found]

    last = len(survey.paths) - 1
    for segment in sorted(survey.spoiled | {last}, reverse=True):
        lines = [lines_in(each.segment)[each.piece] for each in homes[segment]]
        lines += [event.line for event in record] if segment == last else []
        path = survey.paths[segment]
        if lines:
            disk.replace(path, [b"".join(lines)])
        else:
            path.unlink()
            disk.sync_folder(path.parent)


def _finish_redactions(log: FileLog, seq: int) -> None:
    """Writers finish a redaction only while it is the last event, and now the repair follows."""

    def announced() -> Iterator[tuple[Event, BodyRedacted]]:
        last = next((event for event in events(log) if event.head.seq == seq), None)
        facts = map(decode_fact, last.head.facts if last else ())
        wanted = {fact.target: fact for fact in facts if isinstance(fact, BodyRedacted)}
        for event in events(log) if wanted else ():
            if event.head.seq in wanted:
                yield event, wanted[event.head.seq]

    mask.finish(log, announced())
