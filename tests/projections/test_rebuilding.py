"""Rebuilds that are interrupted, suspended, or have nowhere to go."""

import os
import shutil
import time
from contextlib import closing

import pytest

import journal
from cli.get_started.doctor import store_checks
from journal import limits
from journal.files.log import FileLog
from journal.files.work_lock import work_lock
from journal.repair.rewrite import plan, repair
from journal.store import find_store
from projections.cache import lifecycle
from projections.cache.lifecycle import Cache
from tests.support.inline import run_inline


@pytest.fixture(autouse=True)
def short_steps(monkeypatch):
    monkeypatch.setattr(lifecycle, "_EVENTS_A_STEP", 10)


@pytest.fixture
def uncached(agent, store):
    """A store of one batch of 60 events, whose cache is gone. Gives its digest."""
    agent.ingest(*({"id": f"t{n}"} for n in range(59)))
    digest = agent.digest()
    agent.close()
    for path in store.glob("cache/*/state-*"):
        path.unlink()
    return digest


def rebuild(store, after_each_step=lambda done: None):
    """Returns how many events it applied."""
    done = []
    with closing(Cache(find_store(store))) as cache:
        cache.rebuild(lambda count: (done.append(count), after_each_step(sum(done))))
        assert cache.shared
    return sum(done)


def interrupt(store):
    def stop(done):
        if done == 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rebuild(store, stop)


def test_an_interrupted_rebuild_goes_on_from_its_last_commit(uncached, store, new_agent):
    interrupt(store)
    assert rebuild(store) == 30
    assert new_agent().digest() == uncached
    assert not list(store.glob("cache/*/*draft*"))


def test_a_draft_from_before_a_repair_is_not_used(uncached, store, new_agent):
    interrupt(store)
    (segment,) = store.glob("log/*")
    segment.write_bytes(segment.read_bytes().replace(b'"title":"t3"', b'"title":"tX"'))
    repair(FileLog(store), plan(FileLog(store)))
    assert new_agent().counts() == {"theory": 58}


def test_a_draft_that_is_garbage_is_not_used(uncached, store):
    interrupt(store)
    for path in store.glob("cache/*/*draft*"):
        path.write_bytes(os.urandom(9000))
    assert rebuild(store) == 60


def test_a_batch_that_is_cut_after_part_of_it_was_applied_is_set_aside(agent, store, new_agent):
    agent.think()
    other = store.with_name("other")
    shutil.copytree(store / "log", other / "log")
    new_agent(other).ingest(*({"id": f"t{n}"} for n in range(9)))
    lines = [event.line for event in journal.read(other)]
    (segment,) = store.glob("log/*")
    segment.write_bytes(b"".join(lines))
    state = agent.pipeline.recorder.cache.state()
    lifecycle.follow(state, lifecycle.past(5))
    assert state.inside_batch()
    segment.write_bytes(b"".join(lines[:7]))
    assert not agent.think().failed
    assert agent.counts() == {"thought": 2}


def test_a_suspended_rebuild_is_seen_and_taken_over(uncached, store, new_agent):
    def suspended(done):
        if done == 20:
            (lock,) = store.glob("cache/*/build.lock")
            assert "rebuild" not in checks(store)
            long_ago = time.time() - limits.STALL_SECONDS - 1
            os.utime(lock, (long_ago, long_ago))
            assert "makes no progress" in checks(store)["rebuild"]
            assert not new_agent().think().failed

    rebuild(store, suspended)
    assert new_agent().counts() == {"theory": 59, "thought": 1}


def test_a_lock_whose_holder_makes_progress_is_left_to_it(tmp_path):
    path = tmp_path / "work.lock"
    with work_lock(path) as turn:
        os.utime(path, (1, 1))
        turn.beat()
        with pytest.raises(BlockingIOError), work_lock(path, wait=False):
            pass


def checks(store):
    return {each.check: each.detail for each in store_checks.findings(find_store(store))}


def test_other_caches_are_reported_and_deleted_once_idle(agent, store):
    agent.think()
    (own,) = (store / "cache").iterdir()
    own.with_name("hook-failures.json").write_text("[]")
    assert "old caches" not in checks(store)
    idle, recent, release = own.with_name("a" * 24), own.with_name("b" * 24), own / "state-0-1.db"
    for path in (idle / "state-1-1.db", recent / "state-1-1.db", release):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(500_000))
    assert "3 items" in checks(store)["old caches"]
    assert "1.5 MB" in checks(store)["old caches"]
    for path in (idle / "state-1-1.db", idle, release):
        os.utime(path, (1, 1))
    run_inline("replay", store=store)
    assert not idle.exists()
    assert recent.exists()
    assert not release.exists()
