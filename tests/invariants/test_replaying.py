"""The check that follows every test can fail."""

import sqlite3
from contextlib import closing

import pytest

from journal.facts.learnings import LearningPinned
from tests.invariants.replaying import check_stores
from tests.support import postgres
from tests.support.machine import Machine
from tests.support.scribe import Scribe


def edit_cache(folder, statement):
    (path,) = folder.glob("**/state-*.db")
    with closing(sqlite3.connect(path)) as db, db:
        assert db.execute(statement).rowcount


def test_it_finds_the_stores_of_other_machines_and_of_databases(tmp_path, agent, new_agent):
    database = postgres.database()
    with closing(Machine(tmp_path / "laptop")) as laptop:
        for writer in (agent, laptop, new_agent(database.url())):
            writer.learn("A lesson")
    assert check_stores(tmp_path, [database]) == 3


@pytest.mark.leaves_damage
@pytest.mark.parametrize(
    ("statement", "table"),
    [("UPDATE items SET live = 0", "items"), ("DELETE FROM fingerprints", "fingerprints")],
    ids=["in the digest", "outside the digest"],
)
def test_it_fails_on_a_cache_that_differs(tmp_path, agent, statement, table):
    agent.learn("A lesson")
    edit_cache(tmp_path, statement)
    with pytest.raises(AssertionError, match=f"changes these tables: {{'{table}'"):
        check_stores(tmp_path)


@pytest.mark.leaves_damage
def test_it_fails_on_the_cache_of_a_database_too(tmp_path, new_agent):
    database = postgres.database()
    new_agent(database.url()).learn("A lesson")
    edit_cache(tmp_path, "UPDATE items SET live = 0")
    with pytest.raises(AssertionError, match="changes these tables"):
        check_stores(tmp_path, [database])


@pytest.mark.leaves_damage
def test_it_fails_on_a_skipped_fact_that_the_cache_has_not_reached(tmp_path, agent, store):
    agent.learn("A lesson")
    Scribe(store).batch("A pin of nothing", facts=[LearningPinned("no-such-learning")])
    with pytest.raises(AssertionError, match=r"skips \[\(4, 'learning.pinned'\)\]"):
        check_stores(tmp_path)
