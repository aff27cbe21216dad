"""Reading a log as a checked chain of events. Replay and verification share this one reader."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain

from journal.errors import LogDamaged, TornTail
from journal.facts import decode_fact
from journal.facts.log import BodyRedacted, LogRepaired
from journal.line import START, BadLine, Event, Position, diagnose, is_utf16, parse
from journal.log import Log

BAD_SUM = "the body does not match its sum"


class _Announcements:
    """The departures from the chain that later events announce, looked up when one is met."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._gaps: set[LogRepaired] = set()
        self._sums: set[tuple[int, str]] = set()

    def allow_gap(self, tip: Position, event: Event) -> bool:
        """Whether a later repair announced the gap between `tip` and this event."""
        gap = LogRepaired(tip.seq, tip.hash, event.head.seq, event.head.prev)
        if gap not in self._gaps:
            self._look_ahead(tip)
        return gap.next > gap.last and gap in self._gaps

    def allow_sum(self, event: Event, body_sum: str) -> bool:
        """Whether a later redaction announced that the event's body would have this digest."""
        if (event.head.seq, body_sum) not in self._sums:
            self._look_ahead(event.position)
        return (event.head.seq, body_sum) in self._sums

    def _look_ahead(self, after: Position) -> None:
        """Collect every announcement that follows this position."""
        for _, line in self._log.lines(after):
            if b'"log.repaired"' in line or b'"body.redacted"' in line:
                event = _event_or_none(line)
                for fact in map(decode_fact, event.head.facts if event else ()):
                    if isinstance(fact, LogRepaired):
                        self._gaps.add(fact)
                    elif isinstance(fact, BodyRedacted):
                        self._sums.add((fact.target, fact.sum))


def _event_or_none(line: bytes) -> Event | None:
    try:
        return parse(line)[0]
    except BadLine:
        return None


def events(log: Log, after: Position = START, *, inside_batch: bool = False) -> Iterator[Event]:
    """The events after `after`. Raises `LogDamaged`, or `TornTail`, where the valid part ends.

    With `inside_batch`, `after` lies in a batch that has already been seen to end.
    """
    announcements = _Announcements(log)
    for event in _chained(log, after, announcements):
        if event.head.more and not inside_batch:
            _check_batch_ends(log, event, announcements)
        inside_batch = event.head.more
        yield event


def whole_events(
    log: Log, after: Position = START, *, inside_batch: bool = False
) -> Iterator[Event]:
    """As `events`, but stop quietly at an unfinished write.

    This is for a reader without the lock, since that write may still be going on.
    """
    with suppress(TornTail):
        yield from events(log, after, inside_batch=inside_batch)


def intact_events(log: Log, after: Position) -> Iterator[Event]:
    """The later events whose own hashes hold, whatever lies between them. The chain is unchecked.

    It is for a damaged log, and comes close to what a repair would keep.
    """
    announcements, seq = _Announcements(log), after.seq
    for place, line in log.lines(after):
        try:
            event, body_sum = parse(line, place)
        except BadLine:
            continue
        is_intact = body_sum == event.head.sum or announcements.allow_sum(event, body_sum)
        if is_intact and event.head.seq > seq:
            seq = event.head.seq
            yield event


def newest_first(log: Log) -> Iterator[Event]:
    """Events backward from the end. Each head is checked by itself; `events` checks the chain."""
    last: Event | None = None
    for place, line in log.lines_backward():
        try:
            event = parse(line, place)[0]
        except BadLine as bad:
            if last is None and looks_torn(line):
                continue
            raise LogDamaged(str(bad), log.describe(place), _seq_before(log, last)) from None
        if last is not None or not event.head.more:
            last = event
            yield event


def _seq_before(log: Log, later: Event | None) -> int:
    """The seq that a bad line should have, from the event after it or else the last valid one."""
    if later is not None:
        return later.head.seq - 1
    valid = next(filter(None, (_event_or_none(line) for _, line in log.lines_backward())), None)
    return valid.head.seq + 1 if valid else 1


def _check_batch_ends(log: Log, first: Event, announcements: _Announcements) -> None:
    """Raise `TornTail` or `LogDamaged` unless the batch that `first` begins has its last event."""
    # Asked first, because a writer may end the batch and start a new segment at any moment.
    kind = TornTail if log.may_be_torn(first.place) else LogDamaged
    # Reading a batch twice keeps memory bounded, however large an import is.
    for event in _chained(log, first.position, announcements):
        if not event.head.more:
            return
    raise kind("a batch begins here and never ends", log.describe(first.place), first.head.seq)


def _chained(log: Log, after: Position, announcements: _Announcements) -> Iterator[Event]:
    """The events after `after`, each checked against its hashes and the event before it."""
    last: Event | None = None
    seq, prev = after.seq, after.hash
    # An error that is kept would keep the segment open, and Windows could not then repair it.
    with closing(log.lines(after)) as lines:
        for place, line in lines:
            try:
                event, body_sum = parse(line, place)
                head = event.head
                if head.seq != seq + 1 or head.prev != prev:
                    tip = last.position if last else after
                    if not announcements.allow_gap(tip, event):
                        cause = break_in_chain(seq, head.seq)
                        raise LogDamaged(cause, log.describe(place), seq + 1)
                if body_sum != head.sum and not announcements.allow_sum(event, body_sum):
                    raise BadLine(diagnose(line) if b"\0" in line else BAD_SUM)
            except BadLine as bad:
                tip = last.position if last else after
                # Without the lock, a line can be met while it is being written or set aside.
                if is_torn(log, place, line, lines) or next(log.lines(tip), None) != (place, line):
                    cause = "the last write is unfinished"
                    raise TornTail(cause, log.describe(place), seq + 1) from None
                raise LogDamaged(str(bad), log.describe(place), seq + 1) from None
            yield event
            last, seq, prev = event, head.seq, event.hash


def break_in_chain(before: int, seq: int) -> str:
    """What is wrong, as a clause, when event `seq` does not continue from event `before`."""
    if seq == before + 2:
        return f"event {before + 1} is missing"
    if seq > before + 1:
        return f"events {before + 1} to {seq - 1} are missing"
    if seq <= before:
        return f"event {seq} stands after event {before}"
    return f"it does not continue from the hash of event {before}"


def looks_torn(line: bytes) -> bool:
    """Whether the line looks like an interrupted write: it has no newline, or holds zeros."""
    # UTF-16 is full of NUL bytes, and a file with CR line ends is one long unfinished line.
    recoded = is_utf16(line) or b"}\r" in line
    return (not line.endswith(b"\n") or b"\0" in line) and not recoded


def is_torn(log: Log, place: int, line: bytes, rest: Iterator[tuple[int, bytes]]) -> bool:
    """Whether a bad line is an unfinished write, which may be set aside.

    It is so only if no answered call can lie in it or in the `rest` of the log: that is, if no
    event there ends a batch.
    """
    if not looks_torn(line) or not log.may_be_torn(place):
        return False
    for later_line in chain([line], (following for _, following in rest)):
        # Zeros can swallow a newline, and so join a later line to this one.
        after_zeros = later_line.rpartition(b"\0")[2]
        if after_zeros == line:
            continue
        event = _event_or_none(after_zeros)
        if event and not event.head.more:
            return False
    return True
