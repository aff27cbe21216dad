"""The state of every system at one point of the log, in one SQLite database.

The database holds structure only. Text stays in the log, and is read from there by seq and checked
against its hash, so a cache can neither leak a masked secret nor serve a garbled text.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import msgspec

from journal.errors import JournalError
from journal.line import START, BadLine, Event, Position, parse
from journal.log import Log
from journal.redaction.mask import sums_announced_after

SCHEMA = """
CREATE TABLE checkpoint (seq INTEGER, hash TEXT, place INTEGER, size INTEGER, ts TEXT, more INT);
CREATE TABLE events (seq INTEGER PRIMARY KEY, place INTEGER, size INTEGER, ticket TEXT);
CREATE INDEX events_by_ticket ON events (ticket) WHERE ticket IS NOT NULL;
CREATE TABLE redactions (target INTEGER, sum TEXT, seq INTEGER, PRIMARY KEY (target, sum));
"""


class StaleCache(JournalError):
    """The cache and the log disagree. Rebuilding shows which of them is at fault."""


CACHE_FAULTS = (sqlite3.Error, StaleCache)


class State:
    def __init__(self, db: sqlite3.Connection, log: Log) -> None:
        self.db = db
        self.log = log
        self.staged: dict[int, Event] = {}
        """Events at hand, by seq: applied here but not yet in the log, or read by `holding`."""
        self._read: dict[int, Event] | None = None
        self._masked_later: set[tuple[int, str]] = set()

    def one(self, sql: str, /, *values: object, **named: object) -> Any:
        """The first row, or None."""
        return self.db.execute(sql, named or values).fetchone()

    def value(self, sql: str, /, *values: object, **named: object) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(sql, named or values).fetchone()
        return row[0] if row else None

    def column(self, sql: str, /, *values: object, **named: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, named or values)]

    def run(self, sql: str, /, *values: object, **named: object) -> sqlite3.Cursor:
        return self.db.execute(sql, named or values)

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator["State"]:
        """One unchanging view, whatever other processes commit meanwhile."""
        self.db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield self
            self.db.commit()
        finally:
            self.db.rollback()

    def tip(self) -> Position:
        """The last event that this state covers."""
        row = self.one("SELECT seq, hash, place, size FROM checkpoint")
        return Position(*row) if row else START

    def inside_batch(self) -> bool:
        """Whether the tip lies inside a batch. A large one is applied in several transactions."""
        return bool(self.value("SELECT more FROM checkpoint"))

    def now(self) -> str:
        """The time of the newest event: the only clock that a projection has."""
        return str(self.value("SELECT ts FROM checkpoint") or "")

    def event_count(self) -> int:
        return int(self.value("SELECT count(*) FROM events"))

    def has_event(self, seq: int) -> bool:
        return seq in self.staged or self.one("SELECT 1 FROM events WHERE seq = ?", seq) is not None

    def event(self, seq: int) -> Event:
        """The event with this seq, read from the log and checked. Raises `StaleCache`."""
        if seq in self.staged:
            return self.staged[seq]
        if self._read is None:
            return self._read_event(seq)
        if seq not in self._read:
            self._read[seq] = self._read_event(seq)
        return self._read[seq]

    def as_shown(self, event: Event) -> Event:
        """An event that was read straight from the log, as `event` would give it."""
        return event

    @contextmanager
    def reading_once(self) -> Iterator[None]:
        """Keep each event that is read meanwhile. For a short stretch that writes nothing."""
        self._read = {}
        try:
            yield
        finally:
            self._read = None

    def _read_event(self, seq: int) -> Event:
        row = self.one("SELECT place, size FROM events WHERE seq = ?", seq)
        line = self.log.line(seq, *row) if row else b""
        try:
            event, found = parse(line, row[0] if row else 0)
            if event.head.seq == seq and (found == event.head.sum or self._masked(seq, found)):
                return event
        except BadLine:
            pass
        raise StaleCache(f"Event {seq} is not where the cache saw it. Run `journal verify`.")

    @contextmanager
    def holding(self, seqs: set[int]) -> Iterator[None]:
        """Read these events in one pass, and keep them at hand for `event` meanwhile."""
        first, last = min(seqs), max(seqs)
        sql = "SELECT seq, '', place, size FROM events WHERE seq < ? ORDER BY seq DESC LIMIT 1"
        before = Position(*self.one(sql, first) or ())
        between = self.column("SELECT seq FROM events WHERE seq BETWEEN ? AND ?", first, last)
        try:
            for seq, (place, line) in zip(between, self.log.lines(before), strict=False):
                if seq in seqs:
                    with suppress(BadLine):  # Whatever is in doubt is left to `event`.
                        event, found = parse(line, place)
                        if event.head.seq == seq and found == event.head.sum:
                            self.staged[seq] = event
            yield
        finally:
            self.staged = {}

    def _masked(self, seq: int, found: str) -> bool:
        """Whether a redaction announces that the event's body now has the digest `found`."""
        sql = "SELECT 1 FROM redactions WHERE target = ? AND sum = ?"
        if self.one(sql, seq, found) or (seq, found) in self._masked_later:
            return True
        # A view of the past reads bodies that were masked after its tip.
        self._masked_later = sums_announced_after(self.log, self.tip())
        return (seq, found) in self._masked_later

    def args(self, seq: int) -> dict[str, Any]:
        """The arguments of the call that event `seq` records."""
        return args_of(self.event(seq))

    def text(self, seq: int, argument: str) -> str:
        return text_in(self.args(seq), argument)

    def seqs_under(self, ticket: str) -> list[int]:
        return self.column("SELECT seq FROM events WHERE ticket = ? ORDER BY seq", ticket)

    def close(self) -> None:
        self.db.close()


def args_of(event: Event) -> dict[str, Any]:
    args = event.body.get("args")
    return args if isinstance(args, dict) else {}


def text_in(fields: dict[str, Any], key: str) -> str:
    """The text under a key. A body promises no shape, so anything else reads as empty."""
    value = fields.get(key)
    return value if isinstance(value, str) else ""


def texts_in(fields: dict[str, Any], key: str) -> list[str]:
    value = fields.get(key)
    return [text for text in value if isinstance(text, str)] if isinstance(value, list) else []


def marks(values: Sequence[object]) -> str:
    """One SQL placeholder for each value."""
    return ",".join("?" * len(values))


def json_list(values: Iterable[int] | Iterable[str]) -> str:
    """The values for SQL's json_each, which takes any number. Sorted, so that they share pages."""
    return msgspec.json.encode(sorted(values)).decode()
