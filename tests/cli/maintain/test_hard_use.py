"""Commands run by root, at the same time, or on a store that is partly out of reach."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.get_started.doctor import store_checks
from journal import disk
from journal.redaction.find import Secret
from journal.store import find_store
from projections.cache.lifecycle import Cache
from server.clients import launch
from server.commands import redact
from server.pipeline.call import Client
from server.pipeline.pipeline import Pipeline
from tests.support import postgres
from tests.support.command import Ran

FIRST, SECOND = "zq7hunterzq7", "xk9trapperxk9"
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
OWNER = 54321


@pytest.fixture
def leaked(agent, store, run):
    agent.think(f"The way in is {FIRST}, or else {SECOND}")
    agent.close()
    run("replay")
    (store / "quarantine").mkdir()
    (store / "quarantine" / "torn").write_text(f"{FIRST} {SECOND}")


def holders(store, secret):
    return [p for p in store.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]


def problems(store):
    found = store_checks.findings(find_store(store))
    return {each.check: f"{each.detail}. {each.fix}" for each in found if each.status != "ok"}


@pytest.mark.skipif(not IS_ROOT, reason="only root can give files away")
def test_what_root_makes_belongs_to_the_stores_owner(leaked, store, run, new_agent):
    shutil.rmtree(store / "cache")
    (store / "lock").unlink()
    for path in (store, *store.rglob("*")):
        os.chown(path, OWNER, OWNER)
    (segment,) = store.glob("log/*")
    segment.chmod(0o640)
    run("redact", "--yes", stdin=FIRST)
    run("replay")
    agent = new_agent()
    agent.pipeline.store.log.segment_bytes = 1
    agent.think()
    assert [p for p in store.rglob("*") if (p.stat().st_uid, p.stat().st_gid) != (OWNER,) * 2] == []
    assert segment.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(not IS_ROOT, reason="only root can give files away")
def test_root_gives_away_no_file_that_a_link_leads_to(tmp_path):
    theirs, own = tmp_path / "theirs", tmp_path / "own"
    theirs.mkdir()
    own.touch()
    os.chown(theirs, OWNER, OWNER)
    (theirs / "link").symlink_to(own)
    with disk.opened(theirs / "link", os.O_WRONLY | os.O_CREAT):
        assert own.stat().st_uid == 0


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
def test_an_unreadable_cache_folder_is_done_without_and_named(leaked, store):
    def journal(*arguments, stdin=""):
        # Root reads anything, unless it gives that up.
        dropped = "-dac_override,-dac_read_search"
        limited = ["setpriv", f"--bounding-set={dropped}", f"--inh-caps={dropped}"] * IS_ROOT
        words = [*limited, *launch.command(*arguments, "--store", str(store))]
        done = subprocess.run(words, input=stdin, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return Ran(done.returncode, done.stdout, done.stderr)

    (store / "cache").chmod(0)
    try:
        assert "not saved" in journal("replay").err
        assert "is not a folder that you can use" in journal("doctor").out
        redacted = journal("redact", "--yes", stdin=FIRST)
    finally:
        (store / "cache").chmod(0o700)
    assert redacted.code == 1
    assert "cannot be read: cache." in redacted.err


@pytest.mark.parametrize("step", [(Path, "read_bytes"), (Path, "unlink"), (Cache, "rebuild")])
def test_a_redaction_succeeds_though_another_runs_in_its_midst(leaked, store, run, step):
    real = getattr(*step)

    def other_run():
        monkeypatch.undo()
        found, secret = find_store(store), Secret(SECOND)
        other = redact.RedactionRun(found, secret, redact.search(found, secret))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Pipeline, "recover", lambda *_, **__: None)  # It gets no further yet.
            other.run(Client("other"), None)

    def interleaved(self, *arguments, **named):
        if isinstance(self, Path) and self.name == "torn":
            other_run()
        result = real(self, *arguments, **named)
        if isinstance(self, Cache) and not named:
            other_run()
        return result

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(*step, interleaved)
        run("redact", "--yes", stdin=FIRST)
    assert holders(store, FIRST) + holders(store, SECOND) == []


def test_the_doctor_finds_a_full_disk(agent, store, monkeypatch):
    def full(descriptor, data):
        raise OSError(28, "No space left on device")

    agent.think()
    assert problems(store) == {}
    monkeypatch.setattr(disk, "write", full)
    assert "No space left" in problems(store)["writing"]


def test_the_doctor_finds_a_database_that_takes_no_writes(new_agent):
    database = postgres.database()
    new_agent(database.url()).think()
    database.sql("GRANT SELECT ON journal_events TO agent")
    assert "GRANT INSERT" in problems(database.url("agent"))["writing"]
    database.sql("GRANT INSERT ON journal_events TO agent")
    assert problems(database.url("agent")) == {}
    database.sql(f"ALTER DATABASE {database.name} SET default_transaction_read_only = on")
    assert "is read-only" in problems(database.url("agent"))["writing"]
