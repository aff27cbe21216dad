"""Bringing one log up to date from another, byte for byte, whatever kinds they are.

The copy is compared line by line with the checked source, and not checked as a chain of its own:
one that was interrupted may hold a masked body or a gap whose announcement it has yet to receive.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import takewhile

import msgspec

from journal import limits, reader
from journal.errors import JournalError, LogDamaged, WriteFailed
from journal.line import START, BadLine, Event, Position, parse
from journal.log import Log
from journal.redaction import mask

_CHUNK_BYTES = 1024 * 1024
_ELSEWHERE = "Keep it, and copy to an empty destination."


class BadDestination(JournalError):
    """The destination is not an earlier state of the source."""

    code = "bad_destination"


class Transferred(msgspec.Struct, frozen=True, kw_only=True):
    events: int
    """How many the destination now holds, all verified."""
    head: str
    copied: int
    masked: int
    """Lines copied earlier that a redaction has reached now. The caller purges what derives
    from them: the destination's cache and quarantine."""


def transfer(
    source: Log,
    destination: Log,
    *,
    seconds: float = limits.LOCK_SECONDS,
    progress: Callable[[int], None] | None = None,
) -> Transferred:
    """Give the destination every call that the source had answered when this began.

    Neither lock is held for long. After an interruption, call it again and it goes on.
    `progress` is told how many more events were copied.
    """
    copied = masked = 0
    while True:
        origin = _Origin(source, seconds)
        copy = _Copy(origin, destination, seconds)
        copy.compare()
        for chunk in _chunks(origin.settled_events(copy.in_source)):
            copy.append(chunk)
            copied += len(chunk)
            if progress:
                progress(len(chunk))
        masked += copy.mask()
        # A line may have been masked while it was read, by an event that was not copied.
        if not any(map(mask.announced_by, reader.whole_events(source, copy.in_source))):
            return Transferred(
                events=copy.verify(), head=copy.tip.hash, copied=copied, masked=masked
            )


class _Origin:
    def __init__(self, log: Log, seconds: float) -> None:
        self._log = log
        try:
            # A write in progress can still be undone, so only the lock shows what will stay.
            with log.locked(seconds):
                log.sync()
                last = next(reader.newest_first(log), None)
        except WriteFailed:
            last = next(reader.newest_first(log), None)  # Read-only, as a backup may be.
        self._settled = last.head.seq if last else 0
        # Nobody writes past a redaction without finishing it, so only the last can be unfinished.
        self._pending = {fact.target: fact for fact in mask.announced_by(last)} if last else {}

    def events(self, after: Position) -> Iterator[Event]:
        for event in reader.whole_events(self._log, after):
            fact = self._pending.get(event.head.seq)
            yield (mask.masked(event, fact) if fact else None) or event

    def settled_events(self, after: Position) -> Iterator[Event]:
        return takewhile(lambda event: event.head.seq <= self._settled, self.events(after))


@dataclass
class _Copy:
    origin: _Origin
    log: Log
    seconds: float
    tip: Position = START
    """The end of the last whole batch that both logs hold, as placed in the destination."""
    in_source: Position = START
    unmasked: dict[int, Event] = field(default_factory=dict)

    def compare(self) -> None:
        self.log.create()
        self._advance()
        with self.log.locked(self.seconds):
            self._advance()
            if self._has_more():
                self.log.set_aside(self.tip)

    def _advance(self) -> None:
        """Move the tip over what both logs hold. All that may follow it is an unfinished write."""
        expected = self.origin.events(self.in_source)
        lines = self.log.lines(self.tip)
        for place, line in lines:
            try:
                held = parse(line, place)[0]
            except BadLine as bad:
                if reader.is_torn(self.log, place, line, lines):
                    return
                raise _damaged(self.log.describe(place), str(bad)) from None
            event = next(expected, None)
            if event is None or event.hash != held.hash:
                raise _other_history(held, event)
            if held.line != event.line and _is_masked(event):
                if len(held.line) != len(event.line):
                    raise _damaged(self.log.describe(place), "the body has another length")
                self.unmasked[place] = Event(event.hash, event.head, event.line, place)
            if not held.head.more:
                self.tip, self.in_source = held.position, event.position

    def _has_more(self) -> bool:
        return next(self.log.lines(self.tip), None) is not None

    def append(self, chunk: list[Event]) -> None:
        with self.log.locked(self.seconds):
            if self._has_more():
                raise BadDestination(
                    "Something else wrote to the destination during the copy. Stop it, and retry."
                )
            self.tip = self.log.append(self.tip, chunk)[-1].position
        self.in_source = chunk[-1].position

    def mask(self) -> int:
        """After the announcements have been copied, so that the destination stays valid."""
        if self.unmasked:
            with self.log.locked(self.seconds):
                self.log.rewrite(list(self.unmasked.values()))
        return len(self.unmasked)

    def verify(self) -> int:
        """Read the destination back. Returns how many events it holds up to the tip."""
        count, head = 0, START.hash
        try:
            for event in reader.whole_events(self.log):
                if event.head.seq > self.tip.seq:
                    break
                count, head = count + 1, event.hash
        except LogDamaged as damage:
            raise _damaged(damage.where, damage.cause) from damage
        if head != self.tip.hash:
            raise _damaged("its end", f"event {self.tip.seq} was written and cannot be read back")
        return count


def _chunks(events: Iterable[Event]) -> Iterator[list[Event]]:
    """Each ends where a batch does, so that an interrupted copy holds no half of one."""
    chunk: list[Event] = []
    size = 0
    for event in events:
        chunk.append(event)
        size += len(event.line)
        if size >= _CHUNK_BYTES and not event.head.more:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _is_masked(event: Event) -> bool:
    return sha256(event.raw_body).hexdigest() != event.head.sum


def _damaged(where: str, cause: str) -> BadDestination:
    return BadDestination(f"The destination is damaged at {where}: {cause}. {_ELSEWHERE}")


def _other_history(held: Event, expected: Event | None) -> BadDestination:
    seq = held.head.seq
    if expected is None:
        what = f"is ahead of the source, which ends before event {seq}"
    elif expected.head.seq > seq:
        what = f"holds event {seq}, which the source lost in a repair"
    else:
        what = f"has another history: its event {seq} is not the source's"
    return BadDestination(f"The destination {what}. {_ELSEWHERE}")
