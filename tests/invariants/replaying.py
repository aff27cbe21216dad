"""The log is the only truth: a fresh replay gives the live cache's state, and skips no fact.

tests/conftest.py checks this after every test, on each store that has a cache under the test's
folder. A test that leaves a store damaged on purpose is marked `leaves_damage`.
"""

import sqlite3
from contextlib import ExitStack, closing
from functools import cache
from itertools import takewhile

from journal import reader
from journal.store import find_store
from projections import replay
from projections.cache import database
from projections.state import State
from projections.systems import incidents

_NOT_FROM_THE_LOG = {"lost"}
_WAY_OUT = "If the test damages this store on purpose, mark it `leaves_damage`."


def check_stores(folder, databases=()):
    """Checks each cache below the folder, and returns how many there were.

    A cache with no log beside it must be that of a log in one of the PostgreSQL `databases`.
    """
    cache_folders = {path.parent for path in folder.glob("**/cache/*/state-*.db")}
    paths = sorted(filter(None, map(database.newest, cache_folders)))
    with ExitStack() as stack:
        shared_logs = [
            stack.enter_context(closing(find_store(url).log))
            for db in (databases if paths else ())
            for url in db.log_urls()
        ]
        for path in paths:
            try:
                _check_cache(path, shared_logs)
            except Exception as error:
                error.add_note(f"The cache is {path}. {_WAY_OUT}")
                raise
    return len(paths)


def _check_cache(path, shared_logs):
    with (
        closing(find_store(path.parents[2]).log) as own_log,
        closing(sqlite3.connect(path, isolation_level=None)) as db,
    ):
        db.execute("BEGIN")  # A server may still be running.
        tip = State(db, None).tip()
        logs = [own_log] if own_log.exists() else shared_logs
        log = next((log for log in logs if log.holds(tip)), None)
        if tip.seq:
            assert log, f"No log holds event {tip.seq}, the last that the cache has."
            _compare(State(db, log))


def _compare(live):
    with closing(State(_empty_tables(), live.log)) as fresh:
        last = live.tip().seq
        events = reader.whole_events(live.log)
        replay.apply(fresh, takewhile(lambda event: event.head.seq <= last, events))
        fresh_digest, differences = replay.digest(fresh), _differences(live, fresh)
        # The cache may be behind the log, as after a large import.
        rest = reader.whole_events(live.log, fresh.tip(), inside_batch=fresh.inside_batch())
        replay.apply(fresh, rest)

        # A repair can give up a fact's subject, and then the live state skips that fact too.
        if not any(kind == "repaired" for _, kind in incidents.incidents(fresh)):
            assert not incidents.orphans(fresh), f"A replay skips {incidents.orphans(fresh)}."
        # A cache that has read a text before it was masked is rebuilt at its next use.
        if incidents.built_after(live) >= incidents.last_redaction(fresh):
            assert not differences, f"A replay changes these tables: {differences}."
        assert replay.digest(live) == fresh_digest, "A replay changes the digest."


def _differences(live, fresh):
    """By table, the rows that only one of them has. The digest leaves some tables out."""
    differences = {}
    for table in _table_names():
        live_rows, fresh_rows = _rows(live, table), _rows(fresh, table)
        if live_rows != fresh_rows:
            differences[table] = {
                "live": live_rows - fresh_rows,
                "replayed": fresh_rows - live_rows,
            }
    return differences


def _rows(state, table):
    return set(state.run(f"SELECT * FROM {table}"))


@cache
def _template():
    """An empty state as bytes, which load much faster than the tables are made."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        replay.create_tables(db)
        return db.serialize()


def _empty_tables():
    db = sqlite3.connect(":memory:")
    db.deserialize(_template())
    return db


@cache
def _table_names():
    with closing(_empty_tables()) as db:
        names = [
            name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type='table'")
        ]
    return [name for name in names if name not in _NOT_FROM_THE_LOG]
