import json
import shutil
import subprocess
import sys

import pytest

import journal
from cli.common import options
from server.clients import launch
from tests.support.calls import PLAN
from tests.support.command import run_journal
from tests.support.inline import run_inline


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_version_and_wrong_usage(cli):
    assert run_journal("--version").out == f"journal {journal.__version__}\n"
    assert "cycle, think" in cli("serve", "--tools", "cycles", code=2).err
    assert "not a time" in cli("tickets", "--since", "yesterday-ish", code=2).err


@pytest.mark.parametrize("command", ["log", "tickets", "verify", "replay", "search x", "revert x"])
def test_a_command_on_a_missing_store_creates_nothing(cli, store, home, command):
    assert "There is no journal" in cli(*command.split(), code=1).err
    assert not store.exists()
    assert not contents(home)


def test_the_store_comes_from_the_variable_else_from_home(new_agent, home, tmp_path, monkeypatch):
    new_agent(home / ".reasoning_storage").think()
    new_agent(tmp_path / "named").learn("A lesson")
    assert run_journal("verify", "--json").json["events"] == 1
    monkeypatch.setenv("REASONING_STORAGE", str(tmp_path / "named"))
    assert run_journal("verify", "--json").json["events"] == 3


def test_replay_gives_the_live_digest_without_the_cache_and_on_a_copy(agent, cli, store, tmp_path):
    agent.revert(agent.learn("One"))
    agent.learn("Two")
    live = agent.digest()
    shutil.rmtree(store / "cache")
    report = cli("replay", "--json").json
    assert (report["digest"], report["events"]) == (live, 7)
    assert report["counts"] == {"learning": 1, "ticket": 1}
    copy = shutil.copytree(store / "log", tmp_path / "copy")
    before = contents(copy)
    assert cli("replay", "--json", store=copy).json["digest"] == live
    assert [row["text"] for row in cli("search", "two", "--json", store=copy).json] == ["Two"]
    assert contents(copy) == before


@pytest.mark.leaves_damage
def test_check_finds_a_cache_that_has_drifted(agent, cli):
    agent.learn("A lesson")
    agent.pipeline.recorder.current().run("UPDATE tickets SET outcome = 'failure'")
    assert cli("replay", "--check", "--json", code=1).json["cache"] == "differs"


def test_a_person_reverts_and_restores_by_prefix_and_the_history_stays(agent, cli):
    ticket = agent.learn("A doubtful lesson")
    assert "1 learning" in cli("revert", ticket[:6], "--reason", "It was wrong").out
    assert agent.found("doubtful") == cli("search", "doubtful", "--json").json == []
    shown = cli("show", ticket[:6].upper()).out
    for part in ("reverted", "A doubtful lesson", "It was wrong"):
        assert part in shown
    cli("restore", ticket[:6])
    assert agent.found("doubtful") == ["A doubtful lesson"]
    assert "No ticket" in cli("revert", "zzz", code=1).err


def test_log_and_tickets_keep_to_their_filters(agent, cli):
    here = agent.start("Here")
    agent.think()
    agent.call("think")
    agent.reflect(here, outcome="failure")
    there = agent.open("There", workspace_path="/srv/other")

    def seqs(*filters):
        return [event["seq"] for event in cli("log", "--json", *filters).json]

    assert seqs("--workspace", "/srv/other") == [6]
    assert seqs("--ticket", here[:8], "--tool", "think") == [3, 4]
    assert seqs("--outcome", "invalid", "--since", "1h") == [4]
    assert seqs("-n", "2") == [5, 6]
    assert seqs("--until", "2001-01-01") == []
    assert [row["id"] for row in cli("tickets", "--json", "--status", "open").json] == [there]
    assert [row["id"] for row in cli("tickets", "--json", "--outcome", "failure").json] == [here]


@pytest.mark.parametrize(
    ("given", "last"),
    [
        ("2030-01-02", "2030-01-02T23:59:59.999999Z"),
        ("2030-01-02T07:58", "2030-01-02T07:58:59.999999Z"),
        ("2030-01-02 07:58:03+01:00", "2030-01-02T06:58:03.999999Z"),
    ],
)
def test_as_an_end_a_time_stands_for_its_last_moment(given, last):
    assert options.time_of(given, end=True) == last


def test_follow_prints_events_as_they_come(agent, store):
    assert not agent.think("Before").failed  # Else the first read below would wait for ever.
    command = launch.command("log", "--follow", "--json", "--store", str(store))
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        try:
            assert json.loads(follower.stdout.readline())["seq"] == 1
            assert not agent.think("After").failed
            assert json.loads(follower.stdout.readline())["body"]["args"]["thought"] == "After"
        finally:
            follower.kill()


def test_search_show_and_get_cover_every_kind_of_item(agent, cli):
    agent.ingest({"id": "t", "body": "zebra"})
    ticket = agent.start("zebra")
    agent.think("zebra")
    agent.ok("verify", concern="zebra")
    agent.reason("zebra", agent.ok("create_reasoning_session", goal="zebra")["sessionId"])
    agent.reason("zebra", None)
    agent.document("d", {"animal": "zebra"})
    plan = agent.ok(f"{PLAN}start", problem="zebra", steps=["One"])["sessionId"]
    agent.ok(f"{PLAN}submit_step", sessionId=plan, summary="zebra")
    agent.ok(f"{PLAN}finalize", sessionId=plan, finalAnswer="zebra")
    agent.ok("seed_propose", title="zebra", body="zebra", tier="proven")
    agent.reflect(ticket, "zebra")
    rows = cli("search", "zebra", "-n", "99", "--json").json
    kinds = (
        "answer concern document learning node plan reasoning session step theory thought ticket"
    )
    assert sorted(row["kind"] for row in rows) == kinds.split()
    for row in rows:
        assert "zebra" in agent.call("journal_get", id=row["id"]).text
    assert cli("show", plan[:-2], "--json").json["finalAnswer"] == "zebra"


def test_a_person_curates_theories(agent, cli):
    proposal = {"title": "Retries", "body": "Keep them safe", "tier": "speculative"}
    kept, dropped = (agent.ok("seed_propose", **proposal)["proposal_id"] for _ in range(2))
    assert [row["id"] for row in cli("theories", "proposals", "--json").json] == [kept, dropped]
    theory = cli("theories", "approve", kept, "--json").json["theory_id"]
    cli("theories", "reject", dropped)
    assert "already rejected" in cli("theories", "approve", dropped, code=1).err
    cli("theories", "promote", theory, "Proven", "--reason", "It held")
    history = cli("theories", "history", theory, "--json").json
    assert [(row["tier"], row["reason"]) for row in history] == [
        ("speculative", None),
        ("proven", "It held"),
    ]


@pytest.mark.parametrize("group", [[], ["learnings"], ["sync"], ["theories"], ["projects"]])
def test_help_cuts_no_summary_off(group):
    listed = run_inline(*group, "--help").out.partition("Show this message and exit.")[2]
    assert listed.strip().endswith(".")
    assert "..." not in listed


def test_help_loads_no_command():
    script = "import sys, cli.main as m; m.app(['-h'], standalone_mode=False); print(*sys.modules)"
    said = subprocess.check_output([sys.executable, "-I", "-c", script], text=True)
    assert "Get started:" in said
    assert "projections" not in said.splitlines()[-1]
