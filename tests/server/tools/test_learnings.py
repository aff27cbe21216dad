import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import journal
from server.learnings import changes as owner
from server.tools.revert import REVERT_COMMAND
from server.tools.toolsets import Menu
from tests.support.calls import PLAN, UUID, WORKSPACE
from tests.support.repository import Repository


def add(agent, text, **more):
    answer = agent.command(owner.ADD, learning=text, workspace_path=WORKSPACE, **more)
    assert not answer.failed, answer.text
    return answer.value["learning_id"]


def test_one_call_and_one_event_save_a_learning_without_a_ticket(agent, store):
    reply = agent.cycle("remember", learning="The pool holds 20", files=["./db/pool.py:12"])
    assert journal.verify(store).events == 1
    assert reply["reasoning_ticket_id"] is None
    (row,) = agent.search("pool")
    assert (row["learning_id"], row["files"]) == (reply["learning_id"], ["db/pool.py"])
    assert (row["author"], row["outcome"], row["workspace"]) == ("agent (test)", None, WORKSPACE)


def test_a_ticket_holds_many_learnings_which_take_its_outcome_and_go_with_its_revert(agent):
    ticket = agent.start("Tune the pool", agent="tuner")
    for text in ("Pool one", "Pool two"):
        agent.remember(text)
    agent.cycle("log_reasoning_reflection", reasoning_ticket_id=ticket[:8], outcome="failure")
    rows = agent.search("pool", outcome="failure")
    assert {(r["under_ticket"], r["task"], r["author"]) for r in rows} == {
        (ticket, "Tune the pool", "agent (tuner, test)")
    }
    assert "2 learnings" in agent.revert(ticket)
    assert agent.found("pool") == []
    agent.restore(ticket)
    assert sorted(agent.found("pool")) == ["Pool one", "Pool two"]


def test_a_ticket_of_another_project_does_not_take_the_learning(agent):
    ticket = agent.open(workspace_path="/srv/other")
    assert agent.cycle("remember", learning="Here")["reasoning_ticket_id"] is None
    given = {"workspace_path": WORKSPACE, "learning": "Here", "reasoning_ticket_id": ticket}
    assert "/srv/other" in agent.refused("not_found", "remember", **given)


@pytest.mark.parametrize("length", [8, 36])
@pytest.mark.parametrize("kind", ["reflection", "under a ticket", "alone", "a person's"])
def test_a_rows_ticket_id_gets_reverts_and_supersedes_that_learning_alone(agent, kind, length):
    ticket = agent.start() if kind in ("reflection", "under a ticket") else None
    if kind == "reflection":
        agent.reflect(ticket, "Wrong advice")
    else:
        add(agent, "Wrong advice") if kind == "a person's" else agent.remember("Wrong advice")
    agent.remember("Sound advice")
    id_ = agent.search("wrong")[0]["reasoning_ticket_id"][:length]
    assert agent.ok("journal_get", id=id_)["learning"] == "Wrong advice"
    agent.revert(id_)
    assert agent.found("advice") == ["Sound advice"]
    assert "Wrong" not in agent.call("journal_get", id=id_).text
    agent.restore(id_)
    newer = agent.remember("Better advice", supersedes=[id_])
    assert sorted(agent.found("advice")) == ["Better advice", "Sound advice"]
    agent.revert(newer)
    assert sorted(agent.found("advice")) == ["Sound advice", "Wrong advice"]


def test_a_ticket_with_several_learnings_is_ambiguous_to_supersede(agent):
    ticket = agent.start()
    ids = [agent.remember("One"), agent.remember("Two")]
    given = {"workspace_path": WORKSPACE, "learning": "Three", "supersedes": [ticket]}
    message = agent.refused("ambiguous", "remember", **given)
    assert all(each in message for each in ids)


def test_a_similar_learning_is_named_with_a_nudge(agent):
    old = agent.remember("The staging database listens on port 5433")
    reply = agent.cycle("remember", learning="The staging database listens on port 5434")
    assert [each["learning_id"] for each in reply["similar"]] == [old]
    assert "supersedes" in reply["message"]


def test_plans_and_theories_take_the_start_of_their_id(agent):
    agent.ingest({"id": "retry-storms-hurt"})
    assert agent.ok("seed_get", theory_id="retry-st")["id"] == "retry-storms-hurt"
    assert agent.ok("seed_get", theory_id="retry")["error"] == "not_found"
    plan = agent.ok(f"{PLAN}start", problem="P", steps=["S"])["sessionId"]
    assert agent.ok(f"{PLAN}submit_step", sessionId=plan[:8], summary="S")["sessionId"] == plan
    node = agent.reason()["nodeId"]
    edges = agent.reason(builds_on=[node[:8]])["edges"]
    assert (edges["builds_on"], edges["missing"]) == ([node], [])


def test_files_are_kept_relative_to_the_checkout_whether_or_not_they_exist(agent, tmp_path):
    root = Path(Repository(tmp_path / "shop", {"api/app.py": "", "README.md": ""}).path)
    (tmp_path / "link").symlink_to(root)
    given = ["app.py", "README.md", "new.py", "../docs/", f"{tmp_path}/link/web/ui.ts"]
    reply = agent.cycle("remember", learning="L", files=given, workspace_path=str(root / "api"))
    assert reply["files"] == ["api/app.py", "README.md", "api/new.py", "docs", "web/ui.ts"]


@pytest.mark.parametrize("files", [["/etc/passwd"], ["../x"], ["a\nb"], list(map(str, range(101)))])
def test_a_path_outside_the_project_is_refused_and_changes_nothing(agent, files):
    given = {"workspace_path": WORKSPACE, "learning": "L", "files": files}
    assert "`files`" in agent.refused("invalid_arguments", "remember", **given)
    assert agent.counts() == {}


def test_a_reflection_needs_a_learning_unless_one_was_remembered_or_it_is_abandoned(agent, cli):
    opened = agent.cycle("set_reasoning_budget", task_description="Dropped")
    assert "udget:" not in opened
    given = {"workspace_path": WORKSPACE, "reasoning_ticket_id": UUID.search(opened)[0]}
    reflect = ("invalid_arguments", "log_reasoning_reflection")
    assert "`learning`" in agent.refused(*reflect, outcome="failure", **given)
    for _ in range(2):
        agent.ok("log_reasoning_reflection", outcome="abandoned", **given)
    assert agent.cycle("journal_status")["latest_learnings"] == []
    report = cli("audit", "--json", "--strict").json
    assert (report["tickets"]["abandoned"], report["tickets"]["failure"]) == (1, 0)


def test_the_freeze_message_suggests_abandoning(agent, new_agent):
    agent.open("First")
    given = {"workspace_path": WORKSPACE, "task_description": "Second"}
    assert "abandoned" in new_agent().refused("ticket_open", "set_reasoning_budget", **given)


def test_an_outcome_is_plainly_the_tasks(agent):
    agent.learn("Zebra crossings need paint", "Zebra crossings", outcome="failure")
    opened = agent.cycle("set_reasoning_budget", task_description="Paint the zebra crossings")
    assert "from a task that failed" in opened


def test_a_pin_is_in_the_status_and_in_a_clients_first_ticket_only(agent):
    pin = add(agent, "Never push to main", pin=True)
    (row,) = agent.cycle("journal_status")["pinned_learnings"]
    assert row["learning_id"] == pin
    assert row["owners_rule"] is True
    assert row["author"] == "person"
    first, second = (
        agent.cycle("set_reasoning_budget", task_description="Fonts", agent=name) for name in "ab"
    )
    assert "Never push" in first.partition("The owner pinned")[2]
    assert "Never push" not in second


def test_a_client_that_lasts_is_shown_the_pins_again_when_one_is_new_or_an_hour_has_passed(
    new_agent,
):
    now = [datetime(2030, 1, 1, tzinfo=UTC)]
    agent = new_agent(clock=lambda: now[0])

    def has_rules(name):
        return "The owner pinned" in agent.cycle(
            "set_reasoning_budget", task_description="F", agent=name
        )

    id_ = agent.remember("Never push to main")
    agent.start("push to main")
    agent.command(owner.PIN, id=id_)
    assert has_rules("a") is True
    assert has_rules("b") is False
    now[0] += timedelta(minutes=61)
    assert has_rules("c") is True
    assert has_rules("d") is False


def test_the_owner_is_told_when_pins_pass_the_budget_that_global_ones_share(agent):
    def notes_on_a_pin(number, **where):
        text = f"Pin {number}: " + "word " * 700
        return agent.command(owner.ADD, learning=text, pin=True, **where).value.get("notes", [])

    assert notes_on_a_pin(0, everywhere=True) == []
    for number in (1, 2, 3):
        assert notes_on_a_pin(number, workspace_path=WORKSPACE) == []
    assert "not told 1 of them" in notes_on_a_pin(4, workspace_path=WORKSPACE)[0]
    assert notes_on_a_pin(5, workspace_path="/srv/other") == []


@pytest.mark.parametrize("mark", ["pin", "everywhere"])
def test_an_agent_cannot_take_away_what_the_owner_pinned_or_made_global(agent, mark):
    id_ = add(agent, "Tabs, always", **{mark: True})
    reply = agent.cycle("remember", learning="Spaces, not tabs", supersedes=[id_], pin=True)
    assert reply["superseded"] == []
    assert "learnings correct" in str(reply["notes"])
    given = {"workspace_path": WORKSPACE, "reasoning_ticket_id": id_}
    agent.refused("owner_only", "revert_reasoning_transaction", **given)
    assert [row.get("pinned") or row.get("global") for row in agent.search("always")] == [True]
    assert "pinned" not in agent.search("spaces")[0]


def refused_to(agent, verb, id_):
    given = {"workspace_path": WORKSPACE, "reasoning_ticket_id": id_}
    return agent.refused("owner_only", f"{verb}_reasoning_transaction", **given)


def test_an_agent_cannot_bring_back_what_a_person_corrected(agent):
    agent.command(owner.CORRECT, id=agent.remember("Indent with tabs"), learning="Indent by two")
    (fixed,) = (row["learning_id"] for row in agent.search("indent"))
    assert "a person's correction" in refused_to(agent, "revert", fixed)
    agent.remember("Indent by four", supersedes=[fixed])
    assert agent.found("indent") == ["Indent by four"]


@pytest.mark.parametrize("remembered", [False, True])
def test_an_agent_cannot_revert_a_pin_with_its_ticket_and_a_person_can(agent, remembered):
    ticket = agent.start()
    pin = agent.remember("Tabs") if remembered else ticket
    agent.reflect(ticket, None if remembered else "Tabs")
    agent.command(owner.PIN, id=pin)
    assert pin in refused_to(agent, "revert", ticket)
    assert agent.found("tabs") == ["Tabs"]
    assert not agent.command(REVERT_COMMAND, reasoning_ticket_id=ticket).failed
    assert agent.found("tabs") == []


@pytest.mark.parametrize("write", ["remember", "learn"])
def test_an_agent_cannot_hide_a_pin_through_a_correction_that_was_reverted(agent, write):
    pin = agent.remember("Tabs")
    wrong = getattr(agent, write)("Spaces", supersedes=[pin])
    agent.revert(wrong)
    agent.command(owner.PIN, id=pin)
    assert pin in refused_to(agent, "restore", wrong)
    assert agent.cycle("remember", learning="Both", supersedes=[wrong])["superseded"] == []
    assert agent.found("tabs") == ["Tabs"]


def test_a_learnings_id_where_a_ticket_is_needed_is_named_as_such(agent):
    ticket = agent.start()
    id_ = agent.remember("Tabs")
    given = {"workspace_path": WORKSPACE, "learning": "Spaces", "reasoning_ticket_id": id_}
    assert "`supersedes`" in agent.refused("not_found", "remember", **given)
    agent.revert(ticket)
    assert f"only with its ticket, {ticket}" in agent.restore(id_)


def test_a_restore_names_only_a_few_of_the_learnings_that_stay_hidden(agent):
    ticket, ids = agent.start(), [agent.remember(f"Fact {n}") for n in range(14)]
    agent.revert(ticket)
    agent.remember("All wrong", supersedes=ids)
    reply = agent.restore(ticket)
    assert reply.count("stays hidden") == 10
    assert "So do 4 more." in reply


def test_the_four_everyday_tools_are_always_loaded(new_server):
    listed = new_server().request("tools/list")["result"]["tools"]
    assert {t["name"] for t in listed if t.get("_meta") == {"anthropic/alwaysLoad": True}} == {
        "set_reasoning_budget",
        "search_learnings",
        "remember",
        "log_reasoning_reflection",
    }
    assert "remember" in Menu().instructions[:200]
    assert len(json.dumps(listed)) < 18_000
