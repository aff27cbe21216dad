"""Logs that a release wrote, with the answers it gave. Never regenerate one: add another."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import journal
from journal import reader
from journal.facts import KNOWN
from journal.store import find_store
from projections import replay
from projections.cache import database
from projections.state import State
from projections.systems import incidents
from tests.support.verifier import documented_verifier

GOLDEN = sorted((Path(__file__).parents[1] / "fixtures" / "golden").iterdir())
LOST_IN_A_REPAIR = {"format-1-imports-and-incidents": {35, 36, 37}}
"""The events of a ticket whose opening the log's repair gave up."""


def narrowed(value, like):
    """`value` without the fields that `like` lacks, since a later release may add some."""
    if isinstance(value, dict) and isinstance(like, dict):
        return {key: narrowed(value[key], like[key]) for key in like if key in value}
    if isinstance(value, list) and isinstance(like, list) and len(value) == len(like):
        return [narrowed(*pair) for pair in zip(value, like, strict=True)]
    return value


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda path: path.name)
def test_a_golden_log_replays_to_its_answers_and_can_be_written_to(golden, store, agent, cli):
    shutil.copytree(golden / "log", store / "log")
    answers = json.loads((golden / "answers.json").read_bytes())
    assert documented_verifier(store).stdout.split()[1] == answers["replay"]["head"]
    assert narrowed(cli("replay", "--json").json, answers["replay"]) == answers["replay"]
    for call in answers["calls"]:
        assert narrowed(agent.ok(call["tool"], **call["arguments"]), call["reply"]) == call["reply"]
    report = journal.verify(store)
    assert report.ok is True
    assert report.events == answers["replay"]["events"] + len(answers["calls"])


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda path: path.name)
def test_a_golden_log_replays_with_no_fact_skipped(golden):
    with closing(State(database.private(), find_store(golden).log)) as state:
        replay.apply(state, reader.events(state.log))
        skipped = {seq for seq, _ in incidents.orphans(state)}
    assert skipped == LOST_IN_A_REPAIR.get(golden.name, set())


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda path: path.name)
def test_no_applier_reads_the_tip_which_depends_on_where_a_batch_began(golden):
    def refuse_the_tip(action, table, *_):
        is_the_tip = action == sqlite3.SQLITE_READ and table == "checkpoint"
        return sqlite3.SQLITE_DENY if is_the_tip else sqlite3.SQLITE_OK

    with closing(State(database.private(), find_store(golden).log)) as state:
        state.db.set_authorizer(refuse_the_tip)
        assert replay.apply(state, reader.events(state.log))
        with pytest.raises(sqlite3.DatabaseError, match="prohibited"):
            state.now()


def test_the_golden_logs_hold_every_fact():
    held = {fact["type"] for path in GOLDEN for event in journal.read(path) for fact in event.facts}
    assert held == {fact.__struct_config__.tag for fact in KNOWN}
