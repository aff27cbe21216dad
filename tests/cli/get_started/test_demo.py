from tests.support.command import run_journal

FIVE_SYSTEMS = {
    "log_reasoning_reflection",
    "think",
    "advanced_reasoning",
    "containerized_reasoning_mcp_finalize",
    "seed_search",
}


def test_the_demo_uses_all_five_systems_and_leaves_its_lesson_reverted(cli, store):
    told = cli("demo").out
    assert "The answer below is scripted" in told
    assert "Add a regression test" in told.partition("The next session starts")[2]
    assert "database conect error" in told
    assert '"change": "renamed"' in " ".join(told.split())
    assert "which you were shown" in " ".join(told.split())
    assert "billing.py:4-5" in told.partition("Lines to review")[2]
    assert {event["tool"] for event in cli("log", "--json").json} >= FIVE_SYSTEMS
    assert cli("tickets", "--status", "reverted", "--json").json
    assert "not empty" in run_journal("demo", store=store, code=1).err


def test_the_demo_runs_without_git_and_leaves_no_record_of_its_store(cli, monkeypatch, home):
    monkeypatch.setenv("PATH", "")
    assert "This part needs git" in cli("demo").out
    assert not list(home.rglob("known-logs/*"))
