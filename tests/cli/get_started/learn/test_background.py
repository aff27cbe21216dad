"""Learning by itself: only when asked for, once enough is new, and within the day's cap."""

import errno
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from filelock import FileLock

from journal import JournalError, disk
from journal.store import find_store
from server.clients import launch
from server.learn import background, planning, settings
from server.learn.run import AnotherRun, alone

RULE = {"learning": "Keep commits small.", "rule": True, "quotes": ["keep commits small"]}


def add_sessions(said, count, name="day"):
    for number in range(count):
        said.add(f"{name}{number}", "Please keep commits small")


def has_ended():
    try:
        with alone():
            return True
    except AnotherRun:
        return False


def test_a_sessions_end_starts_it_and_the_next_start_says_so(said, model, run, hooked, store):
    add_sessions(said, background.ENOUGH_SESSIONS)
    model.will_answer(RULE)
    assert "--no-learn" in run("setup", "--learn", "--with", model.command).out
    end = launch.command("hook", "session-end", "--store", str(store))
    subprocess.run(end, input=json.dumps({"cwd": str(said.project)}), text=True, check=True)
    wait_until(lambda: model.requests and has_ended())
    run("setup", "--no-learn")
    told = hooked("session-start")["systemMessage"]
    assert RULE["learning"] in told
    assert "journal learn --undo" in told
    assert hooked("session-start") == {}


def test_nothing_is_started_unasked(said, run, hooked, monkeypatch, home):
    add_sessions(said, background.ENOUGH_SESSIONS)
    run("setup", "--yes", code=None)
    monkeypatch.setattr(
        "server.learn.in_hooks.Child", lambda *_, **__: pytest.fail("It was started.")
    )
    hooked("session-end")
    assert settings.consent() is None


def test_it_waits_until_enough_is_new(said, model, in_background):
    add_sessions(said, background.ENOUGH_SESSIONS - 1)
    in_background()
    assert model.requests == []
    add_sessions(said, 1, "last")
    in_background()
    assert len(model.requests) == 1


def test_it_stops_at_the_days_cap(said, model, in_background, monkeypatch):
    monkeypatch.setattr(settings, "DAY_TOKENS", background.ENOUGH_TOKENS + 100)
    for name in ("first", "second"):
        add_sessions(said, background.ENOUGH_SESSIONS, name)
        in_background()
    assert len(model.requests) == 1


def test_a_failure_shows_in_the_doctor_and_is_not_retried_at_once(said, model, run, in_background):
    add_sessions(said, background.ENOUGH_SESSIONS)
    run("setup", "--learn", "--with", model.command)
    model.will_answer(text="Not JSON")
    in_background()
    in_background()
    assert len(model.requests) == 1
    assert "is not JSON" in run("doctor", code=None).out


def test_the_notice_says_what_waits_for_the_user(said, model, in_background, hooked):
    add_sessions(said, background.ENOUGH_SESSIONS)
    model.will_answer(
        RULE | {"learning": "Keep commits small, and push each one.", "permits": True}
    )
    in_background()
    assert "journal learnings review" in hooked("session-start")["systemMessage"]


KILLED = """
import sys
from server.learn import settings as learn_settings
from server.learn import background, planning
from journal.store import find_store
planning.BATCH_TOKENS = 30
background.learn(find_store(sys.argv[1]), sys.argv[2], learn_settings.Consent(sys.argv[3]))
"""
HANGS_THE_SECOND_TIME = """
if number:
    import filelock, os, time
    with filelock.FileLock(folder / "running"):
        (folder / "started").write_text(os.getcwd())
        time.sleep(120)
"""


def test_killed_between_batches_it_still_tells_and_leaves_no_model(
    said, model, hooked, in_background, store, project
):
    add_sessions(said, background.ENOUGH_SESSIONS)
    model.will_answer(RULE)
    script, started = model.folder / "model.py", model.folder / "started"
    script.write_text(script.read_text() + HANGS_THE_SECOND_TIME)
    with subprocess.Popen([sys.executable, "-c", KILLED, store, project, model.command]) as run:
        wait_until(lambda: started.exists() and started.read_text())
        run.kill()
    with FileLock(model.folder / "running", timeout=30):
        wait_until(lambda: not os.path.exists(started.read_text()))
    assert RULE["learning"] in hooked("session-start")["systemMessage"]
    in_background()
    assert len(model.requests) == 2


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(("what", "requests"), [("write", 0), ("append", 1)])
def test_on_a_full_disk_the_cap_and_the_pause_hold(
    said, model, in_background, hooked, monkeypatch, what, requests
):
    """The whole disk is full, or only the one with the store."""
    write = disk.write

    def full(descriptor, data):
        if what == "write" or b"conversations.read" in bytes(data):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(descriptor, data)

    add_sessions(said, background.ENOUGH_SESSIONS)
    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(disk, "write", full)
        for _ in range(3):
            with suppress(OSError, JournalError):
                in_background()
    assert len(model.requests) == requests
    assert (settings.spending().tokens > 0) == bool(requests)


def test_it_starts_no_new_store_in_place_of_a_lost_one(said, model, run, in_background, store):
    run("learnings", "add", "Something")
    shutil.rmtree(store)
    add_sessions(said, background.ENOUGH_SESSIONS)
    with pytest.raises(JournalError, match="is gone"):
        in_background()
    assert "--accept-loss" in run("learn", "--yes", "--with", model.command, code=1).err
    assert model.requests == []
    assert not (store / "log").exists()


CLAUDE = """
usage = {'input_tokens': 30000, 'output_tokens': 19000}
print(json.dumps({'type': 'result', 'result': '{"learnings": []}', 'usage': usage}))
"""


@pytest.mark.skipif(os.name == "nt", reason="Needs a script that starts with #!")
def test_the_cap_counts_what_the_client_reports(said, run, program, store, project, monkeypatch):
    program(CLAUDE, "claude")
    monkeypatch.setattr(planning, "BATCH_TOKENS", 30)
    add_sessions(said, background.ENOUGH_SESSIONS)
    for number in range(background.ENOUGH_SESSIONS):
        said.answered(f"day{number}", id="msg_01", model="claude-opus")
    background.learn(find_store(store), str(project), settings.Consent())
    assert settings.spending().tokens == 49_000
    report = run("learn", "--yes", "--json", "--max-tokens", 50_000).json
    assert (report["requests"], report["tokens"]) == (1, 49_000)
    assert report["sessions_left"] > 0


def test_set_up_says_that_a_token_in_the_shell_will_not_reach_it(run, monkeypatch):
    assert "OAUTH" not in run("setup", "--learn").out
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "made-up")
    assert "settings.json" in run("setup", "--learn").out
