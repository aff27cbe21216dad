"""The log as rows of (seq, line). A line's place is its seq."""

import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from journal import limits
from journal.errors import ConnectionLost, JournalError, OutcomeUnknown, WriteFailed
from journal.facts.log import BodyRedacted, LogRecovered
from journal.line import BadLine, Event, Position, parse, starts_event
from journal.log import Log
from journal.postgres import sql
from journal.postgres.address import Address
from journal.postgres.recent import RecentLines
from journal.postgres.session import DatabaseSession, Rows
from journal.redaction import mask

_FIRST_PAGE, _LARGEST_PAGE = 128, 2048
"""Most readers want a few lines and stop, so pages start small."""
_NEAR = 32
_LAST_SEQ = 2**63 - 1
_PAUSE_SECONDS = 0.1


@dataclass
class _Page:
    first: int
    """The seq that was asked for."""
    lines: dict[int, bytes]
    reaches_end: bool


class PostgresLog(Log):
    """Writers take turns by an advisory lock, the one lock that needs no right to UPDATE."""

    final = True

    def __init__(self, address: Address, patience: float = limits.LOCK_SECONDS) -> None:
        self._recent = RecentLines()
        self._session = DatabaseSession(address, on_connect=self._recent.clear)
        self._patience = patience
        self._created = False
        self._seen = _LAST_SEQ
        """Where the next holder of the lock is likely to start reading."""
        self._tail: _Page | None = None
        """Read as the lock was taken, and true until we write or let go."""
        self._missed = -_NEAR

    def exists(self) -> bool:
        return bool(self._session.ask(sql.EXISTS)[0][0][0])

    def create(self) -> None:
        if not self.exists():
            self._session.ask(sql.CREATE)
        self._created = True

    def close(self) -> None:
        self._session.close()

    def lines(self, after: Position) -> Generator[tuple[int, bytes], None, None]:
        if self._tail and self._tail.first <= after.place + 1:
            return (each for each in self._tail.lines.items() if each[0] > after.place)
        return self._pages(after.place + 1, 1)

    def lines_backward(self) -> Iterator[tuple[int, bytes]]:
        return self._pages(_LAST_SEQ, -1)

    def _pages(self, first: int, step: int) -> Generator[tuple[int, bytes], None, None]:
        """No cursor stays open, so readers can nest, and can stop anywhere."""
        count = _FIRST_PAGE
        while True:
            page = self._fetch(first, count, backward=step < 0)
            yield from page.lines.items()
            if page.reaches_end:
                return
            first, count = next(reversed(page.lines)) + step, min(4 * count, _LARGEST_PAGE)

    def _fetch(self, first: int, count: int, *, backward: bool = False) -> _Page:
        rows = self._session.ask(sql.page(first, count, backward=backward))[0]
        return self._page(first, count, rows)

    def _page(self, first: int, count: int, rows: Rows) -> _Page:
        lines = {seq: line for seq, line in rows if line is not None}
        self._recent.update(lines.items())
        return _Page(first, lines, len(lines) == len(rows) < count)

    def line(self, seq: int, place: int, size: int) -> bytes:
        kept = self._recent.get(place)
        if kept is not None and len(kept) == size:
            return kept
        # Two misses close together are a scan, such as indexing, so read ahead of it.
        distance = place - self._missed
        page = self._fetch(
            place, _FIRST_PAGE if abs(distance) < _NEAR else 1, backward=distance < 0
        )
        self._missed = next(reversed(page.lines), place)
        return page.lines.get(place, b"")

    def holds(self, position: Position) -> bool:
        self._seen = position.place
        if not position.seq:
            return True
        if self._tail and position.place in self._tail.lines:
            start = self._tail.lines[position.place]
        else:
            start = self._start_of(position.place)
        if not starts_event(start, position.hash):
            self._recent.clear()
            return False
        return True

    def _start_of(self, seq: int) -> bytes:
        rewrites, start = self._session.ask(sql.start_of(seq))[0][0]
        self._recent.note_rewrites(rewrites)
        return start or b""

    def describe(self, place: int) -> str:
        return f"row {place} of {sql.TABLE}"

    @contextmanager
    def locked(self, seconds: float) -> Iterator[None]:
        if self._session.locked:
            yield
            return
        if not self._created:
            self.create()
        counted, rows = self._session.lock(
            seconds, sql.REWRITES, sql.glance(self._seen, _FIRST_PAGE)
        )
        try:
            self._recent.note_rewrites(counted[0][0])
            page = self._page(self._seen, _FIRST_PAGE, rows)
            self._tail = page if page.reaches_end else None
            yield
        finally:
            self._tail = None
            self._session.unlock()

    def append(self, tip: Position, events: Sequence[Event]) -> list[Event]:
        placed = [Event(each.hash, each.head, each.line, each.head.seq) for each in events]
        announced = [
            fact for each in events for fact in mask.announced_by(each) if fact.target <= tip.seq
        ]
        self._tail, last = None, placed[-1]
        with self._looking_up(last):
            # Nearly every call is one event, which takes one round trip.
            if len(placed) == 1 and not announced:
                self._insert(sql.append_one(last.place, last.line, tip.place))
            else:
                self._insert_all(tip, placed)
                self._commit(announced)
        self._seen = last.place
        self._recent.update((each.place, each.line) for each in placed)
        return placed

    def append_stream(self, tip: Position, events: Iterable[Event]) -> None:
        self._tail = None
        with self._looking_up(self._insert_all(tip, events)):
            self._commit([])

    @contextmanager
    def _looking_up(self, last: Event) -> Iterator[None]:
        try:
            yield
        except ConnectionLost as lost:
            if not self._was_committed(last):
                raise WriteFailed(str(lost)) from None

    def _insert_all(self, tip: Position, events: Iterable[Event]) -> Event:
        """Returns the last."""
        after = tip.seq
        for chunk in _chunks(events):
            self._insert(sql.APPEND, [*_columns(chunk), after])
            after = chunk[-1].head.seq
        return chunk[-1]

    def _commit(self, announced: list[BodyRedacted]) -> None:
        """A redaction is announced and applied at once: an everyday role could not finish it."""
        targets = []
        for fact in announced:
            with suppress(BadLine):
                line = self._fetch(fact.target, 1).lines.get(fact.target, b"")
                targets.append((parse(line, fact.target)[0], fact))
        if not mask.finish(self, targets):
            self._session.change("COMMIT")

    def _insert(self, query: str, values: Sequence[object] | None = None) -> None:
        if not self._session.change(query, values):
            self._session.unlock()
            raise WriteFailed(
                f"{sql.TABLE} was changed by something that does not take the journal's lock. "
                "Nothing was recorded; retry, then run `journal verify`."
            )

    def _was_committed(self, last: Event) -> bool:
        """Once the lock is ours again the old transaction has ended, so what we see is final."""
        session, old = self._session, self._session.holder
        deadline = time.monotonic() + self._patience
        while True:
            session.unlock()
            try:
                session.ask(sql.END_IF_IDLE, old)
                found = session.lock(1, sql.start_of(last.head.seq))
                return starts_event(found[0][0][1] or b"", last.hash)
            except JournalError:
                if time.monotonic() > deadline:
                    raise OutcomeUnknown(session.label, last.head.seq, last.hash) from None
                time.sleep(_PAUSE_SECONDS)

    def check_append(self) -> None:
        may_insert, writable = self._session.ask(sql.MAY_APPEND)[0][0]
        if not writable:
            raise WriteFailed(
                f"{self._session.label} is read-only, so no call can be recorded.",
                "Connect to the primary, or turn off default_transaction_read_only.",
            )
        if not may_insert:
            raise WriteFailed(
                f"The role in {self._session.label} may not INSERT, so no call can be recorded.",
                f"Have the owner run `GRANT INSERT ON {sql.TABLE} TO` that role.",
            )

    def check_rewrite(self) -> None:
        if not self._session.ask(sql.MAY_UPDATE)[0][0][0]:
            raise WriteFailed(
                f"The role in {self._session.label} may not UPDATE {sql.TABLE}, which a redaction "
                "must. Nothing was changed; pass --store with a role that may."
            )

    def rewrite(self, events: Sequence[Event]) -> None:
        self.check_rewrite()
        self._tail = None
        self._recent.clear()
        self._session.change(sql.REWRITE, _columns(events))
        self._session.change("COMMIT")

    def sync(self) -> None:
        """A row can be seen only once its commit is durable."""

    def may_be_torn(self, place: int) -> bool:
        return False

    def set_aside(self, tip: Position) -> LogRecovered:
        raise JournalError("A database has no unfinished write to set aside. Run `journal verify`.")


def _columns(events: Sequence[Event]) -> tuple[list[int], list[bytes]]:
    return [each.head.seq for each in events], [each.line for each in events]


def _chunks(events: Iterable[Event]) -> Iterator[list[Event]]:
    """So that no statement of a large batch comes near the time limit."""
    chunk: list[Event] = []
    size = 0
    for event in events:
        if size > sql.PAGE_BYTES:
            yield chunk
            chunk, size = [], 0
        chunk.append(event)
        size += len(event.line)
    yield chunk
