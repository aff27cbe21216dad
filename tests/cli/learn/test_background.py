"""Learning by itself: only when asked for, once enough is new, and within the day's cap."""

import io
import json
import subprocess
import time

import pytest

from cli import hook, launch, learn_settings
from cli.common.terminal import Failure
from cli.learn import background
from cli.learn.run import alone
from journal.store import find_store

RULE = {"learning": "Keep commits small.", "rule": True, "quotes": ["keep commits small"]}


@pytest.fixture
def hooked(store, project, agent, monkeypatch):
    agent.search("so that the store exists")

    def answer(event):
        payload = json.dumps({"cwd": str(project), "session_id": "now"}).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(payload)))
        return hook.Hook().answer([event, "--store", str(store)]) or {}

    return answer


@pytest.fixture
def in_background(store, project, model):
    consent = learn_settings.Consent(model.command)
    return lambda: background.learn(find_store(store), str(project), consent)


def add_sessions(said, count, name="day"):
    for number in range(count):
        said.add(f"{name}{number}", "Please keep commits small")


def has_ended():
    try:
        with alone():
            return True
    except Failure:
        return False


def test_a_sessions_end_starts_it_and_the_next_start_says_so(said, model, run, hooked, store):
    add_sessions(said, background.ENOUGH_SESSIONS)
    model.will_answer(RULE)
    assert "--no-learn" in run("setup", "--learn", "--with", model.command).out
    end = launch.command("hook", "session-end", "--store", str(store))
    subprocess.run(end, input=json.dumps({"cwd": str(said.project)}), text=True, check=True)
    deadline = time.monotonic() + 120
    while not any(learn_settings.folder().glob("learned-*")) or not has_ended():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    run("setup", "--no-learn")
    told = hooked("session-start")["systemMessage"]
    assert (RULE["learning"] in told, "journal learn --undo" in told) == (True, True)
    assert hooked("session-start") == {}


def test_nothing_is_started_unasked(said, run, hooked, monkeypatch, home):
    add_sessions(said, background.ENOUGH_SESSIONS)
    run("setup", "--yes", code=None)
    monkeypatch.setattr("journal.child.Child", lambda *_, **__: pytest.fail("It was started."))
    hooked("session-end")
    assert learn_settings.consent() is None


def test_it_waits_until_enough_is_new(said, model, in_background):
    add_sessions(said, background.ENOUGH_SESSIONS - 1)
    in_background()
    assert model.requests == []
    add_sessions(said, 1, "last")
    in_background()
    assert len(model.requests) == 1


def test_it_stops_at_the_days_cap(said, model, in_background, monkeypatch):
    monkeypatch.setattr(learn_settings, "DAY_TOKENS", background.ENOUGH_TOKENS + 100)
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
    assert (len(model.requests), "is not JSON" in run("doctor", code=None).out) == (1, True)
