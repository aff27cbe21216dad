"""Applying events to a state. Nothing here reads a clock, the environment or a random source."""

import sqlite3
from collections.abc import Callable, Iterable
from hashlib import sha256

import msgspec

from journal.errors import JournalError, UpgradeNeeded
from journal.facts import Fact, decode_fact
from journal.line import FORMAT, Event
from projections import items
from projections import state as state_module
from projections.catalog import APPLIERS, SYSTEMS
from projections.items import Origin, Orphan
from projections.learnings import privacy
from projections.state import StaleCache, State

VERSION = 19
"""Raise it when a table or an applier changes. Caches of two versions live side by side."""

Progress = Callable[[int], None]
"""Told how many more events, or items, are done."""

_SCHEMA = "".join([state_module.SCHEMA, items.SCHEMA, *(system.schema for system in SYSTEMS)])
_DIGESTED = (
    f"SELECT {items.COLUMNS}, mark FROM items ORDER BY n",
    *(query for system in SYSTEMS for query in system.digested),
)
_ADD_EVENT = "INSERT INTO events VALUES (?, ?, ?, ?)"


def create_tables(db: sqlite3.Connection) -> None:
    db.executescript(f"BEGIN;{_SCHEMA}COMMIT;")


def apply(state: State, events: Iterable[Event]) -> int:
    """Apply events inside the caller's transaction, and return how many.

    When the log turns out to be damaged or too new, the state stays whole as of the event before,
    and the caller may commit it.
    """
    last, count = None, 0
    try:
        for event in events:
            apply_facts(state, event, known_facts(event))
            # At once, because the next event's appliers could see this one when they ran live.
            state.db.execute(_ADD_EVENT, _row(event))
            last = event
            count += 1
    except StaleCache:
        raise
    except JournalError:
        _move_tip(state, last)
        raise
    _move_tip(state, last)
    return count


def apply_facts(state: State, event: Event, facts: Iterable[Fact]) -> None:
    """Apply these facts of an event. The state's tip stays until `mark` moves it."""
    head = event.head
    origin = Origin(event, head.seq, head.ts, head.ticket)
    for fact in facts:
        try:
            for apply_one in APPLIERS[type(fact)]:
                apply_one(state, fact, origin)
        except (Orphan, sqlite3.IntegrityError, OverflowError):
            # A repair can lose a fact's subject, and a log from elsewhere can say anything.
            state.run("INSERT INTO orphans VALUES (?, ?)", head.seq, fact.__struct_config__.tag)
    if head.tool == "import" and not head.more:
        privacy.end_import(state, event)


def mark(state: State, events: list[Event]) -> None:
    """Note where events lie whose facts were applied, now that they are in the log."""
    state.db.executemany(_ADD_EVENT, map(_row, events))
    _move_tip(state, events[-1])


def _row(event: Event) -> tuple[int, int, int, str | None]:
    return event.head.seq, event.place, len(event.line), event.head.ticket


def known_facts(event: Event) -> list[Fact]:
    """The event's facts. Raises `UpgradeNeeded` if one is from a later release."""
    head = event.head
    if head.v > FORMAT:
        raise UpgradeNeeded(head.seq, f"format {head.v}")
    facts = [fact for raw in head.facts if (fact := decode_fact(raw)) is not None]
    if len(facts) < len(head.facts):
        raise UpgradeNeeded(head.seq, "a fact")
    return facts


def _move_tip(state: State, last: Event | None) -> None:
    if last is not None:
        state.run(
            "INSERT OR REPLACE INTO checkpoint (rowid, seq, hash, place, size, ts, more)"
            " VALUES (1, ?, ?, ?, ?, ?, ?)",
            last.head.seq, last.hash, last.place, len(last.line), last.head.ts, last.head.more,
        )  # fmt: skip


def digest(state: State) -> str:
    """A hash of the logical state: the same on any machine, and after calls that change nothing."""
    running = sha256()
    encode = msgspec.json.Encoder().encode
    for query in _DIGESTED:
        for row in state.run(query):
            running.update(encode(row))
        running.update(b"\n")
    for query in (query for system in SYSTEMS for query in system.digested_if_any):
        for row in state.run(query):
            running.update(encode(row))
    return running.hexdigest()


def counts(state: State) -> dict[str, int]:
    """Live items by kind. This scans, so it is for commands and not for tools."""
    return dict(state.run("SELECT kind, count(*) FROM items WHERE live GROUP BY kind ORDER BY 1"))
