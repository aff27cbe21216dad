import json

import pytest

from journal.facts.cycle import TicketClosed, TicketOpened
from journal.facts.items import ItemImported
from server.arguments.shapes import Arguments
from server.callers.identity import Identity
from server.pipeline.call import Command, Decision, Row
from tests.support.calls import PLAN


def found(run, kind=None, *options):
    listed = run("audit", "--json", *options).json["findings"]
    return [(each["ticket"], each["seqs"]) for each in listed if kind in (None, each["kind"])]


def careful(agent, task="A task", confidence=0.5, outcome="success", learning=None, **more):
    ticket = agent.start(task, **more)
    agent.reason(session_id=None, confidence=confidence, nextThoughtNeeded=False)
    agent.ok("verify", concern="A concern")
    agent.reflect(ticket, learning or ticket, outcome, **more)
    return ticket


def test_careful_work_has_no_findings(agent, run):
    careful(agent)
    assert "0 findings" in run("audit", "--strict").out


def test_a_finding_fails_only_a_strict_audit_and_a_revert_clears_it(agent, run):
    ticket = agent.open()
    assert found(run) == found(run, "left_open") == [(ticket, [1])]
    run("audit", "--strict", code=1)
    agent.revert(ticket)
    run("audit", "--strict")


def test_skipped_research_is_found(agent, run):
    ticket = agent.open()
    agent.reflect(ticket, outcome="failure")
    assert found(run, "research_skipped") == [(ticket, [2])]


def test_a_missing_thought_is_found_only_for_a_client_that_thinks_elsewhere(agent, run):
    ticket = agent.open()
    agent.reflect(ticket, outcome="failure")
    name, agent.client.name = agent.client.name, "another client"
    agent.think("Theirs")
    assert found(run, "no_thought") == []
    agent.client.name = name
    agent.think("Its own")
    assert found(run, "no_thought") == [(ticket, [1, 2])]


def test_an_overrun_is_found_at_the_thought_that_crossed_the_budget(agent, run):
    ticket = agent.start(token_budget=3)
    for _ in range(3):
        agent.think("12345678")
    assert found(run, "over_budget") == [(ticket, [4])]


def _plan(agent, **ending):
    plan = agent.ok(f"{PLAN}start", problem="P", steps=["S"])["sessionId"]
    agent.ok(f"{PLAN}submit_step", sessionId=plan, summary="Done")
    agent.ok(f"{PLAN}finalize", sessionId=plan, finalAnswer="A", **ending)


_MOVES = {
    "muse": lambda agent: agent.think(),
    "conclude": lambda agent: agent.think(nextThoughtNeeded=False),
    "verify": lambda agent: agent.ok("verify", concern="C"),
    "test": lambda agent: agent.reason(test_result="It held"),
    "plan": _plan,
    "checked-plan": lambda agent: _plan(agent, verification="Ran it"),
}


@pytest.mark.parametrize(
    ("moves", "seq"),
    [
        ("conclude", 3),
        ("verify conclude", 4),
        ("muse", 4),
        ("plan", 5),
        ("conclude verify", None),
        ("conclude test", None),
        ("checked-plan", None),
    ],
)
def test_a_conclusion_needs_a_check_after_it(agent, run, moves, seq):
    ticket = agent.start()
    for move in moves.split():
        _MOVES[move](agent)
    agent.reflect(ticket)
    assert found(run, "unverified") == ([(ticket, [seq])] if seq else [])


def test_a_conclusion_outside_any_ticket_is_checked_by_its_own_client(new_agent, run):
    first, second = new_agent(), new_agent()
    first.think(nextThoughtNeeded=False)
    second.ok("verify", concern="Something else")
    assert found(run) == [(None, [1])]
    first.ok("verify", concern="This")
    assert found(run) == []


def test_a_live_learning_that_followed_a_withdrawn_one_is_found(agent, run, spread):
    assert found(run, "after_withdrawn") == []
    correction = agent.learn("Fix leaks", "timeout", supersedes=[spread.wrong])
    agent.revert(spread.wrong)
    assert found(run, "after_withdrawn") == [(spread.heir, [4, 9])]
    agent.revert(spread.heir)
    agent.revert(correction)
    assert found(run, "after_withdrawn") == [(spread.failed, [10, 12])]


def test_failures_repeat_by_task_or_by_learning_within_a_project(agent, run):
    def fail(task, learning, **more):
        return agent.learn(learning, task, outcome="failure", **more)

    fail("Deploy", "Alpha")
    fail("Deploy", "Alpha", workspace_path="/srv/other")
    agent.learn("Beta", "Deploy")
    fail("Migrate", "The orders table was locked by vacuum")
    again = fail("deploy", "Gamma")
    near = fail("Reindex", "The orders table was locked by a vacuum")
    assert found(run, "repeated_failure") == [(near, [12, 18]), (again, [3, 15])]


def test_stated_confidence_is_set_against_outcomes(agent, run):
    careful(agent, "A", 0.9)
    rash = careful(agent, "B", 0.9, "failure")
    agent.revert(careful(agent, "C", 1.0))
    careful(agent, "D", 0, "failure")
    careful(agent, "Unstated")
    report = run("audit", "--json").json["calibration"]
    assert (report["tickets"], report["brier"]) == (4, 0.455)
    assert [(b["low"], b["tickets"], b["succeeded"]) for b in report["bands"]] == [
        (0, 1, 0),
        (0.8, 3, 0.333),
    ]
    assert found(run) == [(rash, [8, 10])]


def test_imported_tickets_are_counted_and_not_judged(agent, run):
    facts = [ItemImported("elsewhere"), TicketOpened("p"), TicketClosed()]
    rows = [Row(facts[:size], {}, f"old-{size}") for size in (2, 3)]
    agent.command(Command("import", Arguments, lambda *_: Decision(rows=rows)))
    report = run("audit", "--json", "--strict").json
    assert (report["tickets"]["imported"], report["findings"]) == (2, [])
    assert [report["tickets"][name] for name in ("total", "open", "closed")] == [2, 1, 1]
    assert [(each["client"], each["events"]) for each in report["participants"]] == [("test", 3)]


def test_it_says_who_did_what(new_agent, run):
    opener, reverter = new_agent(), new_agent()
    reverter.client.identity = Identity(user="ops")
    ticket = opener.open()
    opener.think()
    reverter.revert(ticket)
    report = run("audit", "--json").json
    assert [
        (each["user"], each["actors"], each["tickets"], each["refused"], each["reverts"])
        for each in report["participants"]
    ] == [(None, [opener.client.actor], 1, 1, 0), ("ops", [reverter.client.actor], 0, 0, 1)]
    assert report["interventions"][0]["by"] == "ops (test)"
    for command in (("why", ticket), ("log",), ("export", "--format", "csv")):
        assert "ops" in run(*command).out


def test_filters_choose_the_tickets(agent, run):
    here, there = agent.open(), agent.open(workspace_path="/srv/other")
    assert found(run, None, "--workspace", "/srv/other") == [(there, [2])]
    assert found(run, None, "--ticket", here[:8]) == [(here, [1])]
    assert (
        found(run, None, "--until", "2020-01-01") == found(run, None, "--outcome", "success") == []
    )


@pytest.mark.leaves_damage
def test_a_damaged_log_is_audited_up_to_the_damage(agent, run, spread, store, tmp_path):
    for _ in range(210):  # Past what a cache checks when it is opened.
        agent.ok("list_system_json")
    [segment] = (store / "log").iterdir()
    segment.write_bytes(segment.read_bytes().replace(b"Or a leak", b"Or a LEAK"))
    report = run("audit", "--json", "--html", tmp_path / "page.html", code=1).json
    assert (report["integrity"]["seq"], report["tickets"]["total"]) == (7, 2)
    assert (report["tickets"]["open"], report["participants"][0]["events"]) == (1, 6)
    for text in (run("audit", code=1).out, (tmp_path / "page.html").read_text(encoding="utf-8")):
        assert "covers the events up to seq 6" in text
    assert "No checkpoint is taken" in run("checkpoint", code=1).err


@pytest.mark.leaves_damage
def test_a_checkpoint_shows_a_removed_tail(agent, run, spread, store, tmp_path):
    kept = tmp_path / "checkpoints"
    first = run("checkpoint").out
    agent.search()
    kept.write_text(first + run("checkpoint").out, encoding="utf-16")
    assert (
        "Every checkpoint holds. The newest is of event 13."
        in run("verify", "--checkpoint", kept).out
    )
    [segment] = (store / "log").iterdir()
    segment.write_bytes(b"".join(segment.read_bytes().splitlines(keepends=True)[:-1]))
    assert "Without a checkpoint" in run("verify").out
    assert "rolled back" in run("audit", "--strict", code=1).out
    for command in ("verify", "audit"):
        assert "tail was removed" in run(command, "--checkpoint", kept, code=1).out
    kept.write_text(json.dumps(json.loads(first), indent=2))
    run("verify", "--checkpoint", kept)


@pytest.mark.parametrize("text", ["", "words", "[]", '{"seq": 1}', '{"seq": 1, "hash": "ab"}'])
def test_a_file_that_is_no_checkpoint_proves_nothing(agent, run, tmp_path, text):
    agent.open()
    (tmp_path / "file").write_text(text)
    assert "journal checkpoint" in run("verify", "--checkpoint", tmp_path / "file", code=1).err
