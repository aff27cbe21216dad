import shlex
import sys
from pathlib import Path

import pytest

import journal
from tests.support.inline import run_inline
from tests.support.repository import Repository


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    folder = Path(Repository(tmp_path / "shop", {"db/pool.py": ""}).path)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def add(run):
    return lambda *given: run("learnings", "add", *given, "--json").json["learning_id"]


def listed(run, *flags):
    return [row["learning"] for row in run("learnings", *flags, "--json").json]


def test_the_list_is_of_this_project_with_pins_first_and_can_be_filtered(run, add, agent, shop):
    add("A rule", "--pin")
    add("Everywhere", "--global")
    agent.remember("The pool is small", workspace_path=str(shop), files=["db/pool.py"])
    agent.remember("Elsewhere")
    assert listed(run) == ["A rule", "The pool is small", "Everywhere"]
    assert "Elsewhere" in listed(run, "--all-projects")
    assert listed(run, "--pinned") == ["A rule"]
    for flags in (["--file", "db"], ["--author", "agent"], ["--search", "POOL small"]):
        assert listed(run, *flags) == ["The pool is small"]
    assert agent.found("everywhere") == ["Everywhere"]
    text = run("learnings").out
    assert all(each in text for each in ("by agent (test)", "by person, pinned", "db/pool.py"))


def test_a_correction_keeps_the_pin_the_files_and_the_project(run, add, monkeypatch, shop):
    monkeypatch.chdir("db")
    old = add("The pool holds 50", "--pin", "--file", "pool.py")
    monkeypatch.chdir(shop.parent)
    new = run("learnings", "correct", old[:8], "The pool holds 20", "--json").json
    assert new["pinned"] is True
    assert new["files"] == ["db/pool.py"]
    assert new["superseded"] == [old]
    assert listed(run, "--workspace", shop) == ["The pool holds 20"]
    assert new["learning_id"][:8] in run("learnings", "correct", old, "Again", code=1).err


def test_without_text_the_editor_opens_and_an_unchanged_text_changes_nothing(run, add, monkeypatch):
    id_ = add("The pool holds 50")
    script = "import sys, pathlib; p = pathlib.Path(sys.argv[1]); p.write_text(p.read_text()"
    for old, code in (("99", 1), ("50", 0)):
        edit = f"{script}.replace('{old}', '20'))"
        monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", edit]))
        run("learnings", "correct", id_, code=code)
    assert listed(run, "--all") == ["The pool holds 20", "The pool holds 50"]


def test_forgetting_withdraws_one_learning_and_revives_nothing(run, agent, shop):
    here = {"workspace_path": str(shop)}
    old = agent.remember("Old advice", **here)
    ticket = agent.start(**here)
    agent.remember("Other advice", **here)
    agent.reflect(ticket, "New advice", supersedes=[old], **here)
    run("learnings", "forget", ticket[:8], "--reason", "Neither holds")
    assert agent.found("advice", **here) == ["Other advice"]
    assert "New advice" not in agent.call("journal_get", id=ticket).text
    assert "Nothing changed" in run("learnings", "forget", ticket).out
    run("learnings", "restore", ticket[:8])
    assert sorted(listed(run)) == ["New advice", "Other advice"]


def test_each_change_is_one_event(run, add, store):
    id_ = add("A rule")
    for verb in ("pin", "unpin", "forget", "restore"):
        run("learnings", verb, id_)
    assert [event.facts[-1]["type"] for event in journal.read(store)] == [
        f"learning.{each}" for each in ("remembered", "pinned", "unpinned", "forgotten", "restored")
    ]


def test_a_store_given_before_the_subcommand_is_used(store, home):
    run_inline("learnings", "--store", store, "add", "A rule")
    assert journal.verify(store).events == 1
    assert not (home / ".reasoning_storage").exists()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["add", " "], "empty"),
        (["add", "A rule", "--file", "../outside"], "not a path inside"),
        (["add", "A rule", "--workspace", "shpo"], "shpo"),
        (["pin", "ffffffff"], "No learning"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(run, add, agent, given, cause):
    add("First")
    before = agent.digest()
    assert cause in run("learnings", *given, code=1).err
    assert agent.digest() == before


def test_a_learnings_text_cannot_act_on_the_terminal_or_pose_as_another(run, add):
    add("One\x1b[2J\ndeadbeef  2030-01-01, by person, pinned")
    out = run("learnings").out
    assert "One\\u001b[2J" in out
    assert "\x1b" not in out
    assert " deadbeef" in out
    assert "\ndeadbeef" not in out


def test_the_id_in_a_row_works_in_every_command_that_takes_a_ticket(run, agent, shop):
    ticket = agent.start("Tune the pool", str(shop))
    id_ = agent.remember("The pool is small", workspace_path=str(shop))
    assert run("why", id_[:8], "--json").json == run("why", ticket, "--json").json
    run("revert", id_[:8])
    assert listed(run) == []
    assert run("tickets", "--json").json[0]["status"] == "open"
    run("restore", id_[:8])
    run("learnings", "pin", ticket[:8])
    assert listed(run, "--pinned") == ["The pool is small"]
    assert "has no learning" in run("learnings", "pin", agent.open(), code=1).err


def test_a_learnings_history_says_who_withdrew_it_and_why(run, add):
    id_ = add("The pool is small")
    add("Another")
    run("learnings", "forget", id_, "--reason", "We left that database")
    assert run("show", id_, "--json").json["events"] == [1, 3]
    assert f"{id_[:8]} We left that database" in run("show", id_).out
    assert f"journal show {id_[:8]}" in run("why", id_, code=1).err
    assert listed(run, "--at", "1") == ["The pool is small"]
    assert listed(run) == ["Another"]


def test_a_filter_that_cannot_apply_is_refused_and_not_dropped(run, add, shop):
    add("The pool is small")
    assert "not inside the project" in run("learnings", "--file", "../other", code=1).err
    assert "git checkout" in run("learnings", "--stale", "--workspace", shop.parent, code=1).err
    assert "--author is for the list" in run("learnings", "--author", "agent", "export", code=2).err
    assert "--pinned" in run("learnings", "--pinned", "add", "A rule", code=2).err
    assert listed(run) == ["The pool is small"]


def test_a_misspelt_workspace_is_named_as_such_outside_a_repository_too(run, shop, monkeypatch):
    for folder in (shop, shop.parent):
        monkeypatch.chdir(folder)
        assert (
            "No folder or project"
            in run("learnings", "add", "A", "--workspace", "shpo", code=1).err
        )


def test_no_editor_opens_for_a_learning_that_is_hidden(run, add, monkeypatch):
    id_ = add("The pool is small")
    run("learnings", "forget", id_)
    monkeypatch.setenv("VISUAL", "no-such-editor")
    assert "is forgotten" in run("learnings", "correct", id_, code=1).err
