"""The recovery table of docs/reference/durability.md, row by row."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass, field
from hashlib import sha256

import pytest

import journal
from journal import disk
from journal.facts.log import BodyRedacted
from journal.files.log import FileLog
from journal.line import new_salt
from journal.redaction import mask
from journal.repair.rewrite import plan, repair
from tests.support.calls import step
from tests.support.scribe import Scribe

ALL = ["one", "two", "three"]
# With so small a cache, the transaction's pages reach the write-ahead log before its commit does.
KILLED_WHILE_WRITING = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.executescript('''
    PRAGMA cache_size = 1; BEGIN; UPDATE items SET live = 0;
    INSERT INTO orphans VALUES (1, zeroblob(200000));''')
os._exit(9)
"""


def segment(store):
    return store / "log" / "000000000001.jsonl"


def edit(change):
    return lambda store: segment(store).write_bytes(change(segment(store).read_bytes()))


def without_line(number):
    def change(data):
        lines = data.splitlines(keepends=True)
        return b"".join(lines[: number - 1] + lines[number:])

    return edit(change)


def unfinished_batch(store):
    Scribe(store).batch("row", "end")
    without_line(5)(store)


def state_file(store):
    return next(store.glob("cache/*/state-*.db"))


def dropped_table(store):
    with closing(sqlite3.connect(state_file(store))) as db, db:
        db.execute("DROP TABLE items")


def other_version(store):
    path = state_file(store)
    path.rename(path.with_name("state-0-1.db"))


def swapped(store):
    segment(store).unlink()
    Scribe(store).write(*"abcd")


def announced_redaction(store):
    event, salt = list(journal.read(store))[1], new_salt()
    start = event.raw_body.index(b'"two"') + 1
    body = mask.masked_body(event.raw_body, salt, [(start, start + 3)])
    fact = BodyRedacted(2, sha256(body).hexdigest(), salt, [(start, start + 3)])
    Scribe(store).batch("redact", facts=[fact])


@dataclass
class Row:
    found: object
    thoughts: list = field(default_factory=lambda: ALL)
    records: tuple = ()
    says: str = ""
    refuses: bool = False


TABLE = {
    "no last newline": Row(edit(lambda data: data[:-1])),
    "last line cut short": Row(edit(lambda data: data + data[:90]), records=("log.recovered",)),
    "last line with NUL bytes": Row(
        edit(lambda data: data + data[:90] + bytes(200) + b"}\n"), records=("log.recovered",)
    ),
    "batch unfinished": Row(unfinished_batch, records=("log.recovered",)),
    "line fails its hash": Row(
        edit(lambda data: data.replace(b'"two"', b'"owt"')),
        says="log/000000000001.jsonl, line 2 (seq 2): the body does not match",
        refuses=True,
    ),
    "zeros before an answered line": Row(
        edit(lambda data: b"\0".join(data.rsplit(b"\n", 2)[:2]) + b"\n"),
        says="line 2 (seq 2): the line holds NUL bytes",
        refuses=True,
    ),
    "gap": Row(without_line(2), says="line 2 (seq 2): event 2 is missing", refuses=True),
    "segment missing": Row(
        lambda store: Scribe(store, segment_bytes=1).write("four") and segment(store).unlink(),
        says="log/000000000004.jsonl, line 1 (seq 1): events 1 to 3 are missing",
        refuses=True,
    ),
    "cache missing": Row(lambda store: shutil.rmtree(store / "cache")),
    "cache corrupt": Row(lambda store: state_file(store).write_bytes(os.urandom(9000))),
    "cache without a table": Row(dropped_table),
    "cache of another version": Row(other_version),
    "log rolled back": Row(without_line(3), ALL[:2], ("log.rewound",), "no longer holds event 3"),
    "log swapped": Row(swapped, [], ("log.rewound",), "no longer holds event 3"),
    "redaction unfinished": Row(announced_redaction, ["one", "***", "three"]),
}


def thoughts(store):
    return [each.body["args"]["thought"] for each in journal.read(store) if "args" in each.body]


def recorded(store):
    events = (event for event in journal.read(store) if event.head.tool == "recover")
    return tuple(fact["type"] for event in events for fact in event.facts)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.leaves_damage] if row.refuses else [])
        for name, row in TABLE.items()
    ],
)
def test_what_is_found_at_a_start_is_dealt_with_by_the_table(new_agent, store, name):
    row, writer = TABLE[name], new_agent()
    for thought in ALL:
        writer.reason(thought)
    writer.close()
    row.found(store)
    before = Scribe(store).stored()
    agent = new_agent()
    answer = agent.think("next")
    assert row.says in answer.text
    assert answer.failed == row.refuses
    if row.refuses:
        assert "journal repair" in answer.value["error"]
        read = agent.call("query_reasoning_memory", query="one three")
        assert not read.failed
        assert "Unrecorded" in read.text
        assert '"three"' not in read.text
        assert Scribe(store).stored() == before
        return
    assert journal.verify(store).ok
    assert thoughts(store) == [*row.thoughts, "next"]
    assert recorded(store) == row.records
    assert len(list(store.glob("quarantine/*"))) == len(row.records)
    assert agent.recall("one")[:1] == [each for each in row.thoughts if each == "one"]


def test_a_failed_write_changes_nothing_and_reads_still_answer(agent, store, monkeypatch):
    agent.reason("one")
    before = segment(store).read_bytes()

    def full(descriptor, data):
        os.write(descriptor, data[:10])
        raise OSError(28, os.strerror(28))

    with monkeypatch.context() as patch:
        patch.setattr(disk, "write", full)
        assert "free space" in agent.refused("write_failed", "think", **step())
        read = agent.call("query_reasoning_memory", query="one")
    assert read.value["relatedMemories"][0]["content"] == "one"
    assert "Unrecorded" in read.text
    assert segment(store).read_bytes() == before
    assert not agent.think().failed


def test_a_cut_is_recorded_even_if_the_process_that_made_it_died(agent, store):
    agent.think()
    tip = list(journal.read(store))[-1].position
    for torn in (b'{"hash":"first', b'{"hash":"second try'):
        edit(lambda data, torn=torn: data + torn)(store)
        FileLog(store).set_aside(tip)
    agent.think()
    agent.think()
    facts = list(journal.read(store))[1].facts
    kept = [(store / "quarantine" / fact["kept"]).read_bytes() for fact in facts]
    assert kept == [b'{"hash":"first', b'{"hash":"second try']
    assert recorded(store) == ("log.recovered",) * 2


def test_a_line_that_is_finished_while_it_is_read_is_no_damage(store):
    scribe = Scribe(store)
    scribe.write("a", "b", "c")
    whole = scribe.stored()
    segment(store).write_bytes(whole[: len(whole) // 2])
    lines = scribe.log.lines(journal.line.START)
    assert len([next(lines), next(lines)]) == 2
    segment(store).write_bytes(whole)
    assert list(lines) == []


def test_a_lock_that_cannot_be_had_says_to_retry_and_the_next_call_works(new_agent, store):
    agent = new_agent(lock_seconds=0.05)
    agent.reason("one")
    with FileLog(store).locked(1):
        assert "retry" in agent.refused("busy", "think", **step())
        assert "Unrecorded" in agent.call("query_reasoning_memory", query="one").text
    assert not agent.think("two").failed
    assert thoughts(store) == ["one", "two"]


def test_a_server_that_started_on_a_held_lock_shares_the_cache_again(new_agent, store, monkeypatch):
    monkeypatch.setattr("projections.cache.lifecycle._SHARE_AGAIN_SECONDS", 0)
    agent = new_agent(lock_seconds=0.05)
    with FileLog(store).locked(1):
        agent.refused("busy", "think", **step())
    assert not list(store.glob("cache/*/state-*.db"))
    agent.think("one")
    agent.think("two")
    assert state_file(store).exists()
    assert thoughts(store) == ["one", "two"]


def test_a_kill_during_a_cache_commit_costs_no_rebuild(agent, new_agent, store):
    agent.reason("one")
    agent.close()
    before = state_file(store)
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, before])
    assert killed.returncode == 9
    assert before.with_name(f"{before.name}-wal").stat().st_size > 100_000
    assert new_agent().recall("one") == ["one"]
    assert state_file(store) == before


def test_a_store_that_was_copied_back_with_new_times_costs_no_rebuild(agent, new_agent, store):
    agent.reason("one")
    agent.close()
    before = state_file(store)
    shutil.copytree(store.rename(store.with_name("aside")), store, copy_function=shutil.copyfile)
    assert new_agent().recall("one") == ["one"]
    assert state_file(store) == before


def test_a_suspended_waiter_does_not_keep_others_from_a_free_lock(new_agent, store):
    from filelock import FileLock

    agent = new_agent(lock_seconds=0.05)
    agent.think()
    with FileLock(store / "lock.next"):
        assert not agent.think().failed


def test_a_running_server_forgets_what_a_repair_gave_up(agent, new_agent, store):
    agent.think("one")
    agent.think("two")
    agent.pipeline.store.log.segment_bytes = 1
    agent.think("three")
    without_line(2)(store)
    log = FileLog(store)
    repair(log, plan(log))
    agent.recall("anything")
    running = agent.digest()
    shutil.rmtree(store / "cache")
    assert running == new_agent().digest()


def test_a_last_event_that_a_repair_gave_up_is_not_also_called_a_rollback(agent, store):
    agent.think("one")
    agent.think("two")
    edit(lambda data: data.replace(b'"seq":2', b'"seq":7'))(store)
    log = FileLog(store)
    repair(log, plan(log))
    assert "rolled back" not in agent.think("three").text
    assert thoughts(store) == ["one", "three"]
    assert recorded(store) == ()
