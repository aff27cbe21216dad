"""An import is worked out without the lock, and a large one is never held in memory whole."""

import json
import os

import pytest

import journal
from journal import disk
from journal.errors import LockBusy
from journal.files import log as file_log
from journal.files.lock import FairLock
from projections import replay
from server.importing import command, spool
from server.pipeline import recorder
from tests.support import postgres
from tests.support.inline import run_inline


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(command, "_ROWS_APPLIED_AT_ONCE", 10)
    monkeypatch.setattr(recorder, "_EVENTS_UNDER_THE_LOCK", 10)
    monkeypatch.setattr(spool, "_AT_ONCE", 7)
    monkeypatch.setattr(file_log, "_WRITE_BYTES", 2000)


@pytest.fixture
def source(tmp_path):
    entity = {"type": "entity", "entityType": "host"}
    rows = [entity | {"name": f"e{n}", "observations": [f"runs job{n}"]} for n in range(20)]
    path = tmp_path / "memory.jsonl"
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def meanwhile(monkeypatch, act):
    """Once, after the import has been worked out and before it is appended."""
    prepare, acts = command._prepare, [act]

    def then_act(*arguments):
        prepared = prepare(*arguments)
        if acts:
            acts.pop()()
        return prepared

    monkeypatch.setattr(command, "_prepare", then_act)


@pytest.mark.parametrize("kind", ["files", "postgres"])
def test_calls_go_on_while_it_is_worked_out(kind, source, store, new_agent, monkeypatch):
    where = store if kind == "files" else postgres.database().url()
    agent = new_agent(where, lock_seconds=0.01)
    meanwhile(monkeypatch, lambda: agent.reason("meanwhile"))
    run_inline("import", source, store=where)
    assert agent.counts()["node"] == 41
    assert {event.head.outcome for event in journal.read(where)} == {"ok"}
    assert run_inline("replay", "--check", "--json", store=where).json["cache"] == "matches"


def test_the_same_import_finishing_first_adds_nothing_twice(source, store, agent, monkeypatch):
    meanwhile(monkeypatch, lambda: run_inline("import", source, store=store))
    assert run_inline("import", source, "--json", store=store).json["added"] == {}
    assert agent.counts() == {"node": 40}


def test_a_name_that_is_taken_meanwhile_is_not_overwritten(tmp_path, store, agent, monkeypatch):
    path = tmp_path / "hosts.json"
    path.write_text(json.dumps({"name": "hosts", "domain": "ops", "data": {"a": 1}}))
    meanwhile(monkeypatch, lambda: agent.document("hosts", {"a": 2}))
    assert "Another document" in run_inline("import", path, store=store, code=1).err
    assert agent.counts() == {"document": 1}


def test_a_write_that_fails_halfway_leaves_nothing(source, store, agent, monkeypatch):
    agent.think()
    write, writes = disk.write, []

    def fills_up(descriptor, data):
        writes.append(data)
        if len(writes) > 3:
            raise OSError(28, "No space left on device")
        write(descriptor, data)

    monkeypatch.setattr(disk, "write", fills_up)
    assert "No space left" in run_inline("import", source, store=store, code=1).err
    assert journal.verify(store).ok is True
    assert journal.verify(store).events == 1


def test_a_batch_that_cannot_be_applied_is_not_appended(source, store, agent, monkeypatch):
    def faulty(state, event, facts):
        raise ZeroDivisionError

    agent.think()
    monkeypatch.setattr(replay, "apply_facts", faulty)
    with pytest.raises(ZeroDivisionError):
        run_inline("import", source, store=store)
    assert journal.verify(store).events == 1


def test_a_call_waits_longer_for_a_holder_that_is_still_writing(agent, store, monkeypatch):
    agent.think()
    attempts = []

    def taken(self, seconds):
        attempts.append(seconds)
        if len(attempts) < 3:
            raise LockBusy(seconds)
        return real(self, seconds)

    real = FairLock.taken
    monkeypatch.setattr(FairLock, "taken", taken)
    assert not agent.think().failed
    attempts.clear()
    os.utime(next(store.glob("log/*")), (1, 1))
    assert agent.think().value["code"] == "busy"
