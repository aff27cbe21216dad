import os
import shutil
import subprocess

import pytest

import journal
from server.clients import launch
from tests.support import postgres
from tests.support.command import run_journal
from tests.support.scribe import Scribe


@pytest.fixture
def damaged(agent, store):
    """The event that opened the second of three tickets is lost."""
    for lesson in ("alpha", "beta", "gamma"):
        agent.learn(f"lesson {lesson}", task=f"task {lesson}")
    path = store / "log" / "000000000001.jsonl"
    path.write_bytes(path.read_bytes().replace(b"task beta", b"task bets", 1))
    return path


def test_repair_shows_its_plan_and_changes_nothing_until_confirmed(cli, damaged, agent, store):
    before = damaged.read_bytes()
    shown = cli("repair", code=1).out
    assert "log/000000000001.jsonl, line 4: the body does not match its sum" in shown
    assert "give up seq 4" in shown
    assert cli("repair", "--json", code=1).json["status"] == "damaged"
    assert damaged.read_bytes() == before

    done = cli("repair", "--yes", "--json").json
    assert (done["status"], done["salvaged"], done["lost"]) == ("repaired", 8, [[4, 4]])
    assert (store / "quarantine" / done["kept"][0]).read_bytes() == before
    assert {each["seq"] for each in done["skipped"]} == {5, 6}
    assert sorted(agent.found("lesson")) == ["lesson alpha", "lesson gamma"]
    assert cli("replay", "--check", "--json").json["digest"] == agent.digest()
    assert "Nothing to repair" in cli("repair").out


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("typed", "code"), [(b"y\n", 0), pytest.param(b"\n", 1, marks=pytest.mark.leaves_damage)]
)
def test_repair_asks_on_a_terminal(damaged, store, typed, code):
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, typed)
        command = launch.command("repair", "--store", str(store))
        done = subprocess.run(command, stdin=terminal, capture_output=True, timeout=120)
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert done.returncode == code
    assert journal.verify(store).ok == (code == 0)


def test_a_backup_is_incremental_and_is_itself_a_store(cli, agent, new_agent, store, tmp_path):
    copy = tmp_path / "backups" / "journal"
    agent.learn("first lesson")
    assert "3 verified events (3 new)" in cli("backup", copy).out
    agent.learn("second lesson")
    done = cli("backup", copy, "--json").json
    assert (done["events"], done["copied"], done["head"]) == (6, 3, journal.verify(store).head)
    assert new_agent(copy).digest() == agent.digest()

    agent.close()
    shutil.rmtree(store / "log")
    run_journal("backup", store, store=copy)
    assert len(new_agent().found("lesson")) == 2


def test_a_redaction_leaves_nothing_of_the_secret_in_a_backup(cli, store, tmp_path):
    scribe, copy = Scribe(store), tmp_path / "copy"
    scribe.write("it is hunter2")
    cli("backup", copy)
    (copy / "cache").mkdir()
    (copy / "cache" / "index").write_text("hunter2")
    scribe.redact(1, "hunter2")
    assert cli("backup", copy, "--json").json["masked"] == 1
    assert not any(b"hunter2" in path.read_bytes() for path in copy.rglob("*") if path.is_file())


def test_a_backup_does_not_go_where_it_would_do_harm(cli, agent, store, tmp_path):
    agent.think()
    Scribe(tmp_path / "other").write("another history")
    (tmp_path / "file").touch()
    for destination, words in [
        (store / "log", "inside it"),
        (tmp_path, "holds other files"),
        (tmp_path / "file", "cannot hold a backup"),
        (tmp_path / "other", "another history"),
    ]:
        assert words in cli("backup", destination, code=1).err


@pytest.mark.leaves_damage
def test_a_database_can_be_backed_up_but_not_repaired(new_agent, tmp_path):
    database = postgres.database()
    agent = new_agent(database.url())
    agent.learn("a lesson")
    assert (
        run_journal("backup", tmp_path / "copy", "--json", store=database.url()).json["events"] == 3
    )
    database.sql("DELETE FROM journal_events WHERE seq = 2")
    refusal = run_journal("repair", "--yes", store=database.url(), code=1).err
    assert "damaged at seq 2" in refusal
    assert "restore the database" in refusal
