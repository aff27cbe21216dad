"""`journal stats`, and how often `journal learnings` says that each was shown."""

import json
import time
from datetime import UTC, datetime

import pytest

from journal import reader
from journal.facts.agent_sessions import SessionAddressed
from journal.facts.learnings import LearningRemembered
from journal.facts.rules import LearningQuoted
from journal.line import Draft, encode_body, frame, timestamp
from journal.store import find_store
from server.callers import workspace
from server.hooks import hook_failures
from server.hooks.input import digest
from tests.support.calls import WORKSPACE
from tests.support.hostile import ACTIVE, HOSTILE
from tests.support.session import Session

POOL, ZOO = "The pool is behind pgbouncer", "/srv/zoo"
RULE, WORDS = "Add a test with every fix.", "always add a test when you fix something"
DAY = 24 * 3600


@pytest.fixture
def stats(run):
    return lambda *flags: run("stats", "--workspace", WORKSPACE, "--json", *flags).json


@pytest.fixture
def append(store):
    """An event as another release or command would write it."""

    def write(tool, *facts, actor="another", **body):
        log = find_store(store).log
        draft = Draft(actor, tool, "ok", encode_body({"project": WORKSPACE} | body), facts)
        with log.locked(10):
            tip = next(reader.newest_first(log)).position
            log.append(tip, frame([draft], tip, timestamp(datetime.now(UTC))))

    return write


@pytest.fixture
def say(agent, store):
    """The user says the rule in a session, and the agent saves it. Returns its id."""

    def state(name):
        id_ = agent.remember(RULE, rule=True, quote=WORDS)
        Session(store, name).hook("tool", learnings=(id_,), typed=lambda: [WORDS])
        return agent.cycle("journal_status")["rules"][0]["learning_id"]

    return state


def counts(ranking):
    return [(each["learning_id"], each["count"]) for each in ranking["learnings"]]


def test_what_hooks_pushed_is_counted_by_project(agent, store, stats, run):
    agent.remember(POOL)
    agent.remember("Zebras have stripes", workspace_path=ZOO)
    said = [Session(store, "one").start(), Session(store, "one", agent_id="helper").start()]
    Session(store, "two", ZOO).start()
    here = stats()
    assert here["sessions"] == 1
    assert here["pushed"] == {
        "messages": 2,
        "notes": 2,
        "tokens": pytest.approx(len("".join(said).encode()) / 4, abs=2),
        "uncounted_messages": 0,
    }
    assert run("stats", "--all-projects", "--json").json["pushed"]["notes"] == 3


def test_a_hook_that_recorded_no_tokens_is_said_to_be_uncounted(agent, append, stats, run):
    agent.remember(POOL)
    append("hook prompt", SessionAddressed("old", "checkout"), actor="old")
    assert stats()["pushed"] == {"messages": 1, "notes": 0, "tokens": 0, "uncounted_messages": 1}
    assert "leaves out 1 message with no count" in run("stats", "--workspace", WORKSPACE).out


def test_learnings_are_counted_by_source_with_what_learning_cost(
    agent, append, stats, run, tmp_path
):
    agent.remember(POOL)
    agent.learn("Retry twice")
    agent.remember("Zebras have stripes", workspace_path=ZOO)
    run("learnings", "add", "Never deploy on Friday", "--global")
    notes = tmp_path / "notes.md"
    notes.write_text("# Notes\n\n- Run the migrations with make migrate, never by hand.\n")
    run("import", notes, "--workspace", WORKSPACE)
    learned = LearningRemembered("0" * 32, workspace.digest(WORKSPACE))
    append("learn", learned, args={"learning": "Use uv"}, tokens=700)
    append("learn", tokens=50)
    append("learn", tokens=9, project=ZOO)
    found = stats()
    written = {"agent": 2, "person": 1, "learn": 1, "import": 1, "sync": 0}
    assert found["learnings_written"] == written
    assert found["tokens_spent_learning"] == 750


def test_showings_and_votes_are_those_of_the_period(new_agent, stats):
    early = new_agent(clock=lambda: datetime(2026, 1, 1, tzinfo=UTC))
    pool, cache, unused = map(early.remember, (POOL, "The cache is redis", "Zebras have stripes"))
    for _ in range(3):
        early.search("redis")
    early.learn("Fences need paint", "pgbouncer", helped=[pool])
    late = new_agent()
    late.search("pgbouncer", limit=1)
    late.revert(late.learn("Gates need oil", "pgbouncer", misled=[pool]))
    whole, lately = stats("--until", "2026-01-01"), stats("--since", "2026-01-02")
    assert counts(whole["most_shown"]) == [(cache, 3), (pool, 2)]
    assert whole["votes"] == {"helped": 1, "misled": 0}
    assert counts(whole["never_shown"])[0] == (unused, 0)
    assert lately["votes"] == {"helped": 0, "misled": 0}
    assert counts(lately["never_shown"])[:2] == [(cache, 0), (unused, 0)]
    limited = stats("--limit", "1", "--until", "2026-01-01")["most_shown"]
    assert limited["total"] == 2
    assert len(limited["learnings"]) == 1


def test_a_rule_counts_as_said_again_only_in_a_session_that_had_been_shown_it(say, store, stats):
    rule = say("first")
    say("never briefed")
    assert WORDS in Session(store, "shown by that very prompt").prompt(WORDS)
    say("shown by that very prompt")
    assert stats()["said_again"]["total"] == 0
    for name in ("briefed", "briefed too"):
        assert WORDS in Session(store, name).start()
        say(name)
        say(name)
    assert counts(stats()["said_again"]) == [(rule, 2)]


def test_words_found_later_in_a_transcript_count_by_when_they_were_typed(say, store, append, stats):
    rule, before = say("first"), timestamp(datetime.now(UTC))
    for name in ("early", "late"):
        Session(store, name).start()
    for name, at in (("early", before), ("late", timestamp(datetime.now(UTC)))):
        append("learn", LearningQuoted(rule, digest(name)), quotes=[WORDS], said_at=at)
    assert counts(stats()["said_again"]) == [(rule, 1)]


def test_cut_offs_are_counted_as_far_back_as_their_record_goes(
    agent, store, stats, run, monkeypatch
):
    agent.remember(POOL)
    old = time.time() - 10 * DAY
    failure = {"at": old, "event": "prompt", "cause": "It took too long", "cut_off": True}
    (store / "cache" / "hook-failures.json").write_text(json.dumps([failure]))
    hook_failures.record(store, "tool", "It took too long", cut_off=True)
    hook_failures.record(store, "tool", "The store is damaged")
    assert stats("--since", "30d")["hooks_cut_off"] == {"count": 2, "since": None}
    assert stats("--until", "20d")["hooks_cut_off"] == {"count": 0, "since": None}
    monkeypatch.setattr(hook_failures, "KEPT", 3)
    since = timestamp(datetime.fromtimestamp(old, UTC))
    assert stats("--since", "30d")["hooks_cut_off"] == {"count": 2, "since": since}
    assert stats("--since", "5d")["hooks_cut_off"] == {"count": 1, "since": None}
    assert stats("--until", "20d")["hooks_cut_off"] is None
    assert run("stats", "--json", at=store / "log").json["hooks_cut_off"] is None


def test_a_learnings_text_stays_on_its_line(agent, run):
    agent.remember(HOSTILE)
    agent.remember("One\nVotes 99")
    out = run("stats", "--workspace", WORKSPACE).out
    assert not set(out) & set(ACTIVE)
    assert "Votes 99" in out
    assert "\nVotes 99" not in out


def test_the_list_of_learnings_says_how_often_and_when_each_was_last_shown(new_agent, run):
    agent = new_agent(clock=lambda: datetime(2026, 1, 1, tzinfo=UTC))
    agent.remember(POOL)
    agent.remember("Zebras have stripes")
    for day in (2, 3):
        new_agent(clock=lambda day=day: datetime(2026, 1, day, tzinfo=UTC)).search("pgbouncer")
    rows = run("learnings", "--workspace", WORKSPACE, "--json").json
    shown = [(each["times_shown"], each["last_shown"]) for each in rows]
    assert shown == [(0, None), (2, "2026-01-03T00:00:00.000000Z")]
    out = run("learnings", "--workspace", WORKSPACE).out
    assert "never shown" in out
    assert "shown 2 times (last 2026-01-03)" in out
