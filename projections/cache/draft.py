"""A state that is being built. Its commits survive a kill, and the next build goes on from them."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from journal.line import Position
from journal.log import Log
from projections.cache import database
from projections.state import State

_VOIDING = (b'"log.repaired"', b'"body.redacted"')


def resume(path: Path, log: Log) -> State | None:
    """The draft that was left here, unless the log has done more than grow since it was begun."""
    with suppress(sqlite3.Error, UnicodeDecodeError):
        state = State(database.open_draft(path), log)
        with suppress(sqlite3.Error, TypeError):
            end = Position(*state.one("SELECT * FROM log_when_begun"))
            if log.holds(end) and log.holds(state.tip()):
                later = (line for _, line in log.lines(end))
                if not any(tag in line for line in later for tag in _VOIDING):
                    return state
        state.close()
    return None


def begin(path: Path, log: Log, end: Position) -> State:
    """`end` is the log's last event."""
    state = State(database.new_draft(path), log)
    state.run(
        "CREATE TABLE log_when_begun AS SELECT ? AS seq, ? AS hash, ? AS place, ? AS size",
        end.seq, end.hash, end.place, end.size,
    )  # fmt: skip
    return state
