"""A log that is deleted or replaced while no server runs."""

import json
import shutil
from contextlib import closing

import pytest

from journal import known_logs
from journal.postgres.sql import TABLE
from journal.store import find_store
from tests.support import postgres
from tests.support.agent import Agent
from tests.support.inline import run_inline

GONE = "is gone: it was deleted"


def write(store, calls=1):
    with closing(Agent(store)) as agent:
        for _ in range(calls):
            agent.think()


def warning(store, code=0):
    return run_inline("learnings", "add", "A lesson", "--global", store=store, code=code).err


def store_check(store, *flags, code):
    return run_inline("doctor", "--json", *flags, store=store, code=code).json["checks"][0]


def records(home):
    return list(home.rglob("known-logs/*"))


def replace_log(store):
    write(store.with_name("other"))
    shutil.rmtree(store / "log")
    shutil.copytree(store.with_name("other") / "log", store / "log")


@pytest.fixture
def lost(store):
    write(store)
    store.rename(store.with_name("elsewhere"))


@pytest.mark.parametrize(
    "lose",
    [
        shutil.rmtree,
        lambda store: shutil.rmtree(store / "log"),
        lambda store: next(store.glob("log/*.jsonl")).unlink(),
        replace_log,
    ],
    ids=["store", "log folder", "segment", "another log"],
)
def test_a_command_warns_once_and_the_doctor_goes_on_reporting(store, lose):
    write(store)
    lose(store)
    assert GONE in store_check(store, code=1)["detail"]
    assert GONE in warning(store)
    assert GONE not in warning(store)
    assert "--accept-loss" in store_check(store, code=1)["mend"]


@pytest.mark.parametrize(("statement", "code"), [("DROP TABLE", 1), ("TRUNCATE", 0)])
@pytest.mark.leaves_damage
def test_a_shared_log_that_was_emptied_is_noticed_too(statement, code):
    database = postgres.database()
    write(database.url())
    database.sql(f"{statement} {TABLE}")
    assert GONE in store_check(database.url(), code=1)["detail"]
    assert GONE in warning(database.url(), code)
    assert GONE not in warning(database.url(), code)


def test_a_server_warns_in_its_first_reply_only(lost, new_server):
    server = new_server()
    assert GONE in server.think().text
    assert GONE not in server.think().text


def test_a_hook_warns_at_each_start_and_makes_no_store(lost, store, cli):
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(store.parent)})
    assert not cli("hook", "session-start", "--dry-run", stdin=payload).out
    assert GONE in cli("hook", "session-start", stdin=payload).json["systemMessage"]
    assert GONE in cli("hook", "session-start", stdin=payload).json["systemMessage"]
    assert not cli("hook", "prompt", stdin=payload).out
    assert not store.exists()


def test_a_writer_that_shows_no_warning_leaves_it_for_one_that_does(lost, store):
    write(store)
    assert GONE in warning(store)


def test_an_accepted_loss_is_forgotten_and_the_next_is_noticed(lost, store):
    write(store)
    assert store_check(store, "--accept-loss", code=0)["status"] == "ok"
    assert not warning(store)
    shutil.rmtree(store)
    assert GONE in warning(store)


def test_a_second_loss_is_warned_of_too(lost, store):
    warning(store)
    shutil.rmtree(store)
    assert GONE in warning(store)


def test_an_older_backup_in_place_of_the_new_log_ends_the_alarm(store):
    write(store)
    run_inline("backup", store.with_name("backup"), store=store)
    write(store)
    shutil.rmtree(store)
    assert GONE in warning(store)
    shutil.rmtree(store)
    run_inline("backup", store, store=store.with_name("backup"))
    assert store_check(store, code=0)["status"] == "ok"
    assert not warning(store)


def test_a_moved_store_is_known_at_its_new_path_alone(lost, store, home):
    assert not warning(store.with_name("elsewhere"))
    assert len(records(home)) == 1
    assert not warning(store)


def test_a_repair_that_gives_up_the_first_event_is_no_loss(store):
    write(store, calls=3)
    (segment,) = store.glob("log/*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b"A thought", b"A thougxt", 1))
    assert GONE not in run_inline("repair", "--yes", store=store).err
    assert GONE not in warning(store)
    assert known_logs.loss(find_store(store)) is None


def test_an_installation_that_only_read_a_store_remembers_nothing(store, home):
    write(store)
    records(home)[0].unlink()
    assert "1 event," in run_inline("verify", store=store).out
    assert not records(home)


def test_a_rollback_that_a_hook_finds_is_shown_to_the_user_once(store, cli):
    write(store, calls=2)
    (segment,) = store.glob("log/*.jsonl")
    warning(store)
    kept = segment.read_bytes()
    write(store)
    segment.write_bytes(kept)
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(store.parent)})
    assert "rolled back" in cli("hook", "session-start", stdin=payload).json["systemMessage"]
    assert not warning(store)
