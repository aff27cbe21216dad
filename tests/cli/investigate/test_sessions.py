"""The audit of agent sessions that open no ticket."""

import json
from pathlib import Path

import pytest

from server.hooks.input import digest
from tests.support.calls import WORKSPACE
from tests.support.inline import run_inline
from tests.support.session import Session

LESSON = "Give every background worker fifty attempts"
FIRST, SECOND = digest("first"), digest("second")


@pytest.fixture
def run(store):
    return lambda *words, **options: run_inline(*words, store=store, **options)


@pytest.fixture
def lesson(agent):
    return agent.remember(LESSON)


def begun(store, name, **more):
    session = Session(store, name, **more)
    session.start()
    return session


def saved(agent, session, text):
    id_ = agent.remember(text)
    session.hook("tool", learnings=(id_,))
    return id_


def test_sessions_are_listed_newest_first_with_subagents_under_their_parent(store, lesson, run):
    begun(store, "first")
    begun(store, "first", agent_id="helper")
    begun(store, "second")
    listed = run("sessions", "--json").json
    assert [(each["session"], each["subagents"]) for each in listed] == [(SECOND, 0), (FIRST, 1)]
    assert FIRST[:8] in run("sessions", "--workspace", WORKSPACE).out
    assert run("sessions", "--until", "2020-01-01", "--json").json == []


def test_a_story_tells_what_was_shown_and_saved(store, agent, lesson, run):
    own = saved(agent, begun(store, "first"), "Invoices are rounded to cents")
    story = run("why", FIRST[:6], "--json").json
    assert [step["kind"] for step in story["steps"]] == ["briefing", "learned"]
    assert [each["id"] for each in story["steps"][0]["shown"]] == [lesson]
    assert [each["id"] for each in story["learnings"]] == [own]
    assert LESSON in run("why", FIRST[:6], "--full").out


def test_a_briefing_is_one_line_but_for_what_has_been_withdrawn(store, agent, lesson, run):
    agent.remember("Zebras have stripes")
    begun(store, "first")
    told = run("why", FIRST).out
    assert "shown 2 items (--full lists them)" in told
    assert LESSON not in told
    run("learnings", "forget", lesson)
    told = run("why", FIRST).out
    assert LESSON in told
    assert "Zebras" not in told


def test_each_hooks_step_is_named_for_its_moment(store, agent, lesson, run):
    session = begun(store, "first")
    agent.remember("The pool is behind pgbouncer")
    agent.remember("The queue loses jobs", files=["queue.py"])
    assert session.prompt("Why is the pool behind pgbouncer?")
    assert session.read("queue.py")
    session.open(agent)
    assert session.stop()
    steps = run("why", FIRST, "--json").json["steps"]
    assert {(step["tool"], step["kind"]) for step in steps if "hook" in step["tool"]} == {
        ("hook session-start", "briefing"),
        ("hook prompt", "prompt"),
        ("hook tool", "tool"),
        ("hook stop", "reminder"),
    }


@pytest.mark.parametrize("command", ["audit", "sessions", "tickets", "stats", "log", "export"])
def test_a_mistyped_absolute_workspace_is_refused(agent, lesson, run, command):
    agent.search("nothing", workspace_path="/srv/only-searched")
    run(command, "--workspace", WORKSPACE)
    run(command, "--workspace", "/srv/only-searched")
    assert "No folder or project is called" in run(command, "--workspace", "/srv/ap", code=1).err


@pytest.mark.parametrize("by", ["the client's id", "its learning"])
def test_a_session_is_found_by(store, agent, lesson, run, by):
    own = saved(agent, begun(store, "first"), "Invoices are rounded to cents")
    assert run("why", own if by == "its learning" else "first", "--json").json["session"] == FIRST


def test_a_learning_that_a_session_searched_for_is_not_its_own(store, agent, lesson, run):
    agent.search("background worker")
    Session(store, "first").hook("tool", learnings=(lesson,))
    story = run("why", FIRST, "--json").json
    assert story["learnings"] == []
    assert [(s["kind"], s["shown"][0]["id"]) for s in story["steps"]] == [("found", lesson)]


def test_a_story_names_the_transcript_while_it_exists(store, lesson, run, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    file = tmp_path / "claude/projects/shop/first.jsonl"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"type": "user", "cwd": WORKSPACE, "sessionId": "first"}) + "\n")
    begun(store, "first")
    assert Path(run("why", FIRST, "--json").json["transcript"]) == file
    file.unlink()
    assert run("why", FIRST, "--json").json["transcript"] is None


def test_the_trail_of_a_lesson_goes_through_sessions(store, agent, lesson, run):
    heir = saved(agent, begun(store, "first"), "Invoices retry without a pause")
    agent.search("invoices retry")
    Session(store, "second").hook("tool", learnings=(heir,))
    found = run("impact", lesson, "--json").json
    trail = [(each["session"], each["depth"], each["via"]) for each in found["sessions"]]
    assert trail == [(FIRST, 1, lesson), (SECOND, 2, heir)]
    assert found["live_learnings"] == 1
    assert "Shown to 1 session, and 1 more" in run("impact", lesson).out


def test_a_session_is_listed_although_its_ticket_is(store, agent, lesson, run):
    ticket = begun(store, "first").open(agent)
    found = run("impact", lesson, "--json").json
    assert [each["tickets"] for each in found["sessions"]] == [[ticket]]
    told = run("impact", lesson).out
    assert "Shown to 1 ticket" in told
    assert f"{FIRST[:8]} session of ticket {ticket[:8]}" in told
    assert "Shown to 1 session, and 0 more through their learnings: 1 of them" in told


def test_the_writer_of_a_lesson_is_not_among_those_it_reached(store, agent, lesson, run):
    own = saved(agent, Session(store, "first"), "Invoices are rounded to cents")
    Session(store, "first").start(reset=True)
    assert run("impact", own, "--json").json["sessions"] == []


def test_what_a_session_saved_after_a_withdrawn_lesson_is_a_finding(store, agent, lesson, run):
    heir = saved(agent, begun(store, "first"), "Invoices retry without a pause")
    run("revert", lesson)
    findings = [
        e for e in run("audit", "--json").json["findings"] if e["kind"] == "after_withdrawn"
    ]
    assert [(each["learning"], each["session"]) for each in findings] == [(heir, FIRST)]
