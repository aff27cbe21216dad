"""Checking a whole log in one pass. Memory grows only with its redactions and repairs."""

import time
from collections.abc import Callable, Iterable
from hashlib import sha256

import msgspec

from journal.errors import JournalError, LogDamaged, TornTail
from journal.facts import decode_fact
from journal.facts.log import BodyRedacted, LogRepaired, LogRewound
from journal.line import NO_HASH, START, BadLine, Event, Position, parse
from journal.log import Log
from journal.reader import events
from journal.redaction.mask import MASK, is_applied

Checkpoint = tuple[int, str]
"""An event's seq and hash."""

_WRITE_IN_PROGRESS_SECONDS = 0.2
_EVENTS_A_STEP = 4096


class Redaction(msgspec.Struct, frozen=True):
    """Event `seq` announced the masking of the bodies of `targets`."""

    seq: int
    ts: str
    targets: list[int]


class Repair(msgspec.Struct, frozen=True):
    """Event `seq` declared that the chain jumps from event `last` to event `next`."""

    seq: int
    ts: str
    last: int
    next: int
    cut: bool
    """False if the repair lost nothing, so that the jump is the chain's ordinary link."""


class Rewind(msgspec.Struct, frozen=True):
    """Event `seq` recorded that the log had been rolled back or swapped, losing event `lost`."""

    seq: int
    ts: str
    lost: int


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """What verification found. `events`, `head` and `last` describe the valid part of the log."""

    ok: bool
    events: int
    head: str
    last: int = 0
    """The seq of the event whose hash is `head`."""
    problem: str | None = None
    where: str | None = None
    seq: int | None = None
    redactions: list[Redaction] = []
    repairs: list[Repair] = []
    rewinds: list[Rewind] = []
    checkpoint: int | None = None
    """The seq of the newest checkpoint, if all that were given hold."""
    unproven: str | None = None
    """What a log that passes may still be hiding."""


class _Problem(msgspec.Struct, frozen=True):
    error: JournalError
    seq: int
    where: str | None = None


class _Pass:
    def __init__(self, log: Log, checkpoints: list[Checkpoint]) -> None:
        self.log = log
        self.checkpoints = checkpoints
        self.count = 0
        self.tip = START
        self.hashes: dict[int, str | None] = {seq: None for seq, _ in checkpoints} | {0: NO_HASH}
        self.masked: dict[int, Position] = {}
        self.announced: dict[int, tuple[int, BodyRedacted]] = {}
        self.redactions: list[Redaction] = []
        self.repairs: list[Repair] = []
        self.rewinds: list[Rewind] = []

    def read(self, progress: Callable[[int], None] | None) -> _Problem | None:
        stuck_at = None
        while True:
            try:
                self._read_on(progress)
            except LogDamaged as damage:
                if isinstance(damage, TornTail) and stuck_at != self.count:
                    # Verification takes no lock, so this may be a write that is still going on.
                    stuck_at = self.count
                    time.sleep(_WRITE_IN_PROGRESS_SECONDS)
                    continue
                return _Problem(damage, damage.seq, damage.where)
            return None

    def _read_on(self, progress: Callable[[int], None] | None) -> None:
        event, count, hashes = None, self.count, self.hashes
        try:
            for event in events(self.log, self.tip):
                count += 1
                line, head = event.line, event.head
                if head.seq in hashes:
                    hashes[head.seq] = event.hash
                if MASK[0] in line and sha256(event.raw_body).hexdigest() != head.sum:
                    self.masked[head.seq] = event.position
                if b'"log.re' in line or b'"body.redacted"' in line:
                    self._note(event)
                if progress and not count % _EVENTS_A_STEP:
                    progress(_EVENTS_A_STEP)
        finally:
            self.count, self.tip = count, event.position if event else self.tip

    def _note(self, event: Event) -> None:
        seq, ts = event.head.seq, event.head.ts
        targets = []
        for fact in map(decode_fact, event.head.facts):
            if isinstance(fact, BodyRedacted):
                self.announced[fact.target] = (seq, fact)
                targets.append(fact.target)
            elif isinstance(fact, LogRepaired):
                cut = (fact.next, fact.next_prev) != (fact.last + 1, fact.last_hash)
                self.repairs.append(Repair(seq, ts, fact.last, fact.next, cut))
            elif isinstance(fact, LogRewound):
                self.rewinds.append(Rewind(seq, ts, fact.seq))
        if targets:
            self.redactions.append(Redaction(seq, ts, targets))

    def _lost_in(self, seq: int) -> Repair | None:
        return next((gap for gap in self.repairs if gap.last < seq < gap.next), None)

    def unapplied(self) -> _Problem | None:
        for target, (seq, fact) in self.announced.items():
            if not (self._lost_in(target) or self._is_applied(fact)):
                fix = (
                    "The next write to the store finishes it, as does `journal redact`."
                    if seq == self.tip.seq
                    else "An older copy of it was put back, or it was altered. If it holds the "
                    "secret, run `journal redact` again."
                )
                message = f"Event {seq} announces a redaction that event {target} does not have."
                return _Problem(JournalError(message, fix), target)
        return None

    def _is_applied(self, fact: BodyRedacted) -> bool:
        at = self.masked.get(fact.target)
        line = self.log.line(at.seq, at.place, at.size) if at else b""
        try:
            return is_applied(parse(line)[0], fact)
        except BadLine:
            return False

    def broken_checkpoint(self) -> _Problem | None:
        for seq, hash_ in self.checkpoints:
            if cause := self._against(seq, hash_):
                message = f"The checkpoint of event {seq} does not hold: {cause}"
                return _Problem(JournalError(message), seq)
        return None

    def _against(self, seq: int, hash_: str) -> str | None:
        if seq > self.tip.seq:
            return (
                f"the log ends at event {self.tip.seq}. Its tail was removed, or this is an older "
                "copy or another store. Compare it with a backup."
            )
        # Whoever can declare a gap can put any history before it.
        if gap := next((gap for gap in self.repairs if gap.cut and gap.last < seq < gap.seq), None):
            return (
                f"a later repair (event {gap.seq}) cut the chain after event {gap.last}. "
                "If that repair is yours, take a new checkpoint."
            )
        if self.hashes[seq] != hash_:
            return (
                "that event has another hash. The history was rewritten, or this is another "
                "store. Compare it with a backup."
            )
        return None

    def unproven(self, anchor: int | None) -> str | None:
        if anchor is None:
            return (
                "Without a checkpoint, this cannot show that the newest events were not removed, "
                "or that the whole log was not rewritten. Keep the output of `journal checkpoint` "
                "elsewhere, and pass it with --checkpoint."
            )
        sentences = []
        if self.tip.seq > anchor:
            sentences.append(f"No checkpoint covers the events after {anchor}.")
        if since := [str(each.seq) for each in self.redactions if each.seq > anchor]:
            sentences.append(
                f"The bodies redacted since (seq {', '.join(since)}) cannot be compared with what "
                "they were, so check that those redactions are yours."
            )
        return " ".join(sentences) or None


def _verified(
    log: Log, given: list[Checkpoint], progress: Callable[[int], None] | None
) -> tuple[_Pass, _Problem | None]:
    done = _Pass(log, given)
    problem = done.read(progress)
    if not problem and done.unapplied():
        # A redaction may have run since its targets were read.
        time.sleep(_WRITE_IN_PROGRESS_SECONDS)
        done = _Pass(log, given)
        problem = done.read(None) or done.unapplied()
    return done, problem or done.broken_checkpoint()


def count_verified(log: Log) -> int:
    """The number of events. Raises what `verify_log` would report, as a `JournalError`."""
    done, problem = _verified(log, [], None)
    if problem:
        raise problem.error
    return done.count


def verify_log(
    log: Log,
    checkpoints: Iterable[Checkpoint] = (),
    progress: Callable[[int], None] | None = None,
) -> Report:
    given = sorted(set(checkpoints))
    done, problem = _verified(log, given, progress)
    anchor = given[-1][0] if given and not problem else None
    return Report(
        ok=problem is None,
        events=done.count,
        head=done.tip.hash,
        last=done.tip.seq,
        problem=str(problem.error) if problem else None,
        where=problem.where if problem else None,
        seq=problem.seq if problem else None,
        redactions=done.redactions,
        repairs=done.repairs,
        rewinds=done.rewinds,
        checkpoint=anchor,
        unproven=None if problem else done.unproven(anchor),
    )
