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
        gap = LogRepaired(tip.seq, tip.hash, event.head.seq, event.head.prev)
        if gap not in self._gaps:
            self._look_ahead(tip)
        return gap.next > gap.last and gap in self._gaps

    def allow_sum(self, event: Event, found: str) -> bool:
        if (event.head.seq, found) not in self._sums:
            self._look_ahead(event.position)
        return (event.head.seq, found) in self._sums

    def _look_ahead(self, after: Position) -> None:
        for _, line in self._log.lines(after):
            if b'"log.repaired"' in line or b'"body.redacted"' in line:
                event = _whole(line)
                for fact in map(decode_fact, event.head.facts if event else ()):
                    if isinstance(fact, LogRepaired):
                        self._gaps.add(fact)
                    elif isinstance(fact, BodyRedacted):
                        self._sums.add((fact.target, fact.sum))


def _whole(line: bytes) -> Event | None:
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
    """As `events`, for a reader without the lock: an unfinished write may still be going on."""
    with suppress(TornTail):
        yield from events(log, after, inside_batch=inside_batch)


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
    if later is not None:
        return later.head.seq - 1
    valid = next(filter(None, (_whole(line) for _, line in log.lines_backward())), None)
    return valid.head.seq + 1 if valid else 1


def _check_batch_ends(log: Log, first: Event, announcements: _Announcements) -> None:
    # Asked first, because a writer may end the batch and start a new segment at any moment.
    kind = TornTail if log.may_be_torn(first.place) else LogDamaged
    # Reading a batch twice keeps memory bounded, however large an import is.
    for event in _chained(log, first.position, announcements):
        if not event.head.more:
            return
    raise kind("a batch begins here and never ends", log.describe(first.place), first.head.seq)


def _chained(log: Log, after: Position, announcements: _Announcements) -> Iterator[Event]:
    last: Event | None = None
    seq, prev = after.seq, after.hash
    # An error that is kept would keep the segment open, and Windows could not then repair it.
    with closing(log.lines(after)) as lines:
        for place, line in lines:
            try:
                event, found = parse(line, place)
                head = event.head
                if (head.seq != seq + 1 or head.prev != prev) and not announcements.allow_gap(
                    last.position if last else after, event
                ):
                    raise LogDamaged(break_in_chain(seq, head.seq), log.describe(place), seq + 1)
                if found != head.sum and not announcements.allow_sum(event, found):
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


def break_in_chain(before: int, found: int) -> str:
    if found == before + 2:
        return f"event {before + 1} is missing"
    if found > before + 1:
        return f"events {before + 1} to {found - 1} are missing"
    if found <= before:
        return f"event {found} stands after event {before}"
    return f"it does not continue from the hash of event {before}"


def looks_torn(line: bytes) -> bool:
    # UTF-16 is full of NUL bytes, and a file with CR line ends is one long unfinished line.
    recoded = is_utf16(line) or b"}\r" in line
    return (not line.endswith(b"\n") or b"\0" in line) and not recoded


def is_torn(log: Log, place: int, line: bytes, rest: Iterator[tuple[int, bytes]]) -> bool:
    """A bad line is a torn write only if nothing that was answered can lie in or after it."""
    if not looks_torn(line) or not log.may_be_torn(place):
        return False
    # Zeros can swallow a newline, and so join a later line to this one.
    later = chain([line], (following for _, following in rest))
    joined = (each.rpartition(b"\0")[2] for each in later)
    ends = (_whole(each) for each in joined if each != line)
    return not any(event and not event.head.more for event in ends)
