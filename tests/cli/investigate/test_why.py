import shutil
import sqlite3

import pytest

from projections import items
from server.commands import theories
from server.pipeline.call import Command, View
from server.tools.cycle import InWorkspace
from tests.support.calls import PLAN, WORKSPACE
from tests.support.hostile import ACTIVE


def steps(run, ticket, *more):
    return run("why", ticket[:8], "--json", *more).json["steps"]


def reached(run, id_):
    rows = run("impact", id_, "--json").json["tickets"]
    return [(each["ticket"], each["depth"], each["outcome"]) for each in rows]


def test_the_story_has_every_step_in_order(agent, run):
    ticket = agent.open("Fix the build")
    agent.think("Too soon")
    agent.search("build")
    agent.think("It is the cache")
    agent.ok("verify", concern="Or the clock")
    plan = agent.ok(f"{PLAN}start", problem="Which?", steps=["Look"])["sessionId"]
    agent.ok(f"{PLAN}submit_step", sessionId=plan, summary="Looked")
    agent.ok(f"{PLAN}finalize", sessionId=plan, finalAnswer="The cache")
    agent.reflect(ticket, "Clear the cache")
    agent.revert(ticket, reason="It was the clock")
    told = steps(run, ticket)
    assert told[1]["details"] == {"code": "research_required"}
    assert [(each["kind"], each["text"][:16]) for each in told] == [
        ("opened", "Fix the build"),
        ("refused", f"Ticket {ticket[:9]}"),
        ("search", "build"),
        ("thought", "It is the cache"),
        ("concern", "Or the clock"),
        ("plan", "Which?"),
        ("step", "Looked"),
        ("answer", "The cache"),
        ("closed", "Clear the cache"),
        ("reverted", "It was the clock"),
    ]
    assert "Its learning is WITHDRAWN at seq 10" in run("why", ticket).out


def test_a_search_lists_what_the_reply_held_in_its_order(agent, run):
    for text in ("pool", "pool leak cursor", "pool leak", "unrelated"):
        agent.learn(text)
    ticket = agent.open("Look")
    replied = agent.found("pool leak cursor", limit=2)
    agent.reflect(ticket)
    agent.learn("pool leak cursor, learned later")
    assert [each["text"] for each in steps(run, ticket)[1]["shown"]] == replied
    assert replied == ["pool leak cursor", "pool leak"]


def test_what_was_shown_is_marked_with_what_became_of_it(agent, run, spread):
    def standing(*more):
        item = steps(run, spread.heir, *more)[1]["shown"][0]
        return item["standing"], item["since"], item["superseded_by"]

    newer = agent.learn("Close the cursors", supersedes=[spread.wrong])
    assert standing() == ("superseded", 15, newer)
    agent.revert(spread.wrong)
    assert standing() == ("reverted", 16, None)
    assert "since WITHDRAWN at seq 16" in run("why", spread.heir).out
    assert standing("--at", 12) == ("live", None, None)


def test_a_theory_is_told_as_the_version_that_was_shown(agent, run):
    agent.ingest({"id": "storms", "title": "Old title"})
    ticket = agent.start()
    agent.ok("seed_get", theory_id="storms")
    agent.command(theories.PROMOTE, theory_id="storms", tier="proven")
    agent.ingest({"id": "storms", "title": "New title"})
    [item] = steps(run, ticket)[2]["shown"]
    assert (item["text"], item["standing"], item["since"]) == ("Old title", "superseded", 7)
    assert item["tag"] == "hypothesis"
    assert reached(run, "storms") == [(ticket, 1, None)]


def test_thoughts_say_what_they_build_on_and_challenge(run, spread):
    base, doubt, last = steps(run, spread.heir)[2:5]
    assert last["details"] == {
        "confidence": 0.9,
        "builds_on": [base["id"]],
        "challenges": [doubt["id"]],
    }
    assert doubt["details"]["challenged_by"] == [last["id"]]


def test_what_was_shown_before_the_ticket_is_marked_as_inferred(agent, run):
    lesson = agent.learn("Mind the gap")

    def brief(call, args, decision):
        return View("", [items.find(call.state, "learning", lesson)], credit=call.place.checkout)

    hook = Command("hook", InWorkspace, present=brief)
    agent.command(hook, workspace_path=WORKSPACE)
    ticket = agent.learn("Other", "Unrelated")
    first = steps(run, ticket)[0]
    assert first["kind"] == "briefing"
    assert first["inferred"] is True
    assert first["shown"][0]["id"] == lesson
    assert "inferred" in run("why", ticket).out
    assert "at seq 4, inferred" in run("impact", lesson).out


def test_impact_follows_learnings_onward(agent, run, spread):
    agent.learn("Elsewhere", "Unrelated")
    assert reached(run, spread.wrong) == [
        (spread.heir, 1, "success"),
        (spread.failed, 2, "failure"),
    ]
    assert reached(run, spread.failed) == []
    assert "Shown to 1 ticket, and 1 more" in run("impact", spread.wrong).out
    cut = run("impact", spread.wrong, "--json", "-n", 1).json
    assert [each["task"] for each in cut["tickets"]] == ["Payments timeout", None]


def test_impact_stops_at_a_ticket_that_had_already_learned(agent, run):
    first = agent.learn("Vacuum the orders table weekly", "One")
    late = agent.learn("Vacuum the orders table weekly, please", "Two")
    agent.revert(first)
    agent.learn("Onward", "vacuum")
    [row] = run("impact", first, "--json").json["tickets"]
    assert row["ticket"] == late
    assert row["after_learning"] is True


def test_impact_takes_a_thought_or_a_document(agent, run):
    node = agent.reason("Sharding is premature")["nodeId"]
    agent.document("runbook")
    agent.ok("get_system_json", name="runbook")
    ticket = agent.start()
    agent.recall("sharding")
    assert reached(run, node) == [(ticket, 1, None)]
    assert reached(run, "runbook") == []
    agent.ok("get_system_json", name="runbook")
    report = run("impact", "runbook", "--json").json
    assert (report["endings"], report["outside_tickets"]) == ({"open": 1}, [3])


def test_impact_names_live_copies_of_a_learning(agent, run):
    first, second = agent.learn("Same words"), agent.learn("Same  words")
    assert run("impact", first, "--json").json["same_text"] == [second]


@pytest.mark.parametrize("command", ["why", "impact"])
def test_an_unknown_id_says_where_to_find_one(run, spread, command):
    assert "journal tickets" in run(command, "nothing", code=1).err


def test_no_text_acts_on_the_terminal_or_starts_a_line(run, hostile):
    first = run("tickets", "--json").json[-1]["id"]
    commands = [("why", hostile), ("why", hostile, "--full"), ("why", hostile, "--json")]
    for command in [*commands, ("impact", first), ("diff", 0), ("audit",), ("log",)]:
        out = run(*command).out
        assert "</script>" in out
        assert not set(out) & set(ACTIVE)
        assert not any(line.startswith(("# heading", "```")) for line in out.split("\n"))


def test_a_copy_of_the_log_alone_is_enough_and_stays_as_it_is(run, spread, store, tmp_path):
    copy = shutil.copytree(store / "log", tmp_path / "handed-over")
    before = {path: path.read_bytes() for path in copy.rglob("*")}
    commands = [("why", spread.heir), ("impact", spread.wrong), ("diff", 3), ("audit",)]
    for command in [*commands, ("export",), ("checkpoint",)]:
        assert run(*command, at=copy).out == run(*command).out
    assert {path: path.read_bytes() for path in copy.rglob("*")} == before


def test_the_cache_of_a_store_from_elsewhere_is_not_opened(
    run, spread, store, tmp_path, monkeypatch
):
    run("replay")
    copy = shutil.copytree(store, tmp_path / "theirs")
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda at, *a, **k: opened.append(at) or connect(at, *a, **k)
    )
    run("why", spread.heir, at=copy)
    run("audit", at=copy)
    assert set(opened) == {""}
    run("why", spread.heir)
    assert any("state-" in each for each in opened)


def test_a_ticket_shown_it_too_late_is_still_reached_through_what_followed(agent, run):
    first = agent.learn("Vacuum the orders table weekly", "One")
    second = agent.learn("Zebras", "vacuum")
    third = agent.learn("Vacuum the orders table weekly, please", "zebras")
    rows = run("impact", first, "--json").json["tickets"]
    assert [(row["ticket"], row["depth"], row["after_learning"]) for row in rows] == [
        (second, 1, False),
        (third, 2, False),
    ]


@pytest.mark.parametrize("length", [36, 8])
def test_an_id_that_names_several_things_is_traced_as_all_of_them(agent, run, length):
    wrong = agent.start("Checkout stalls")
    name = wrong[:length]
    agent.reason("Retry more", session_id=name)
    agent.reflect(wrong, "Raise the timeout")
    heir = agent.learn("Zebras", "Payments timeout")
    agent.document(name)
    reader = agent.start("Unrelated", "/srv/other")
    agent.ok("get_system_json", name=name)
    traced = run("impact", name, "--json").json
    assert (traced["item"]["kind"], traced["namesakes"]) == ("learning", ["document", "session"])
    assert [row["ticket"] for row in traced["tickets"]] == [heir, reader]
    assert "also names a document and a session" in run("impact", name).out
    assert run("show", wrong, "--json").json["kind"] == "ticket"


def test_a_session_stands_for_its_thoughts(agent, run):
    first = agent.start()
    agent.reason("The pool leaks", session_id="pool")
    agent.reflect(first)
    second = agent.start()
    assert agent.recall("pool leaks") == ["The pool leaks"]
    assert [row["ticket"] for row in run("impact", "pool", "--json").json["tickets"]] == [second]
