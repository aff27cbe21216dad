import os
import subprocess
import sys
from contextlib import suppress

import pytest

from server.clients import launch
from tests.support.repository import Repository

OLD, COPY = "The changelog is CHANGES.md", "Changelog entries go in CHANGES.md, the changelog"
NEW = "Release notes live in docs/history.md"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop", {"CHANGES.md": "# Changes\n", "docs/a.md": ""})
    monkeypatch.chdir(repository.path)
    return repository


def rename(shop):
    shop.git("mv", "CHANGES.md", "docs/history.md")
    shop.commit()


def doubts(run):
    rows = run("learnings", "review", "--json").json
    return {row["learning"]: {each["kind"] for each in row["doubts"]} for row in rows}


def test_the_renamed_changelog_ends_well(shop, agent, new_agent, run):
    here = {"workspace_path": shop.path}
    old = agent.remember(OLD, **here)
    rename(shop)
    worker, bystander = new_agent(), new_agent()
    ticket = worker.start("Add a changelog entry", **here)
    watching = bystander.start("Check the changelog", agent="b", **here)
    (row,) = worker.search("changelog", **here)
    assert row["stale"] == [{"what": "CHANGES.md", "change": "moved", "to": "docs/history.md"}]
    # It pays no heed to the warning: it makes the file again, and copies the lesson.
    shop.write({"CHANGES.md": "# Changes\n"})
    worker.reflect(ticket, COPY, helped=[old], **here)
    glimpse = bystander.remember("Fonts are cached", **here)
    new = run("learnings", "correct", old, NEW, "--reason", "Renamed", "--json").json["learning_id"]

    notice = bystander.think().text
    assert (old in notice) == 1
    assert (NEW in notice) == 1
    assert ("Renamed" in notice) == 1
    assert (OLD in notice) == 0
    rows = new_agent().search("changelog", **here)
    first, second = (row for row in rows if row["learning_id"] != glimpse)
    assert first["learning_id"] == new
    assert second["learning_id"] == ticket
    assert second["original_withdrawn"] is True
    assert second["correction"] == new
    assert COPY not in new_agent().cycle("set_reasoning_budget", task_description=COPY, **here)
    assert "CHANGES.md was moved" in run("why", ticket).out
    assert f"told withdrawn: {old}" in run("why", watching).out
    run("learnings", "forget", old)
    found = [f for f in run("audit", "--json").json["findings"] if f["kind"] == "after_withdrawn"]
    assert [each["learning"] for each in found] == [ticket, glimpse]
    assert doubts(run) == {COPY: {"echo"}}
    run("learnings", "review", stdin="f\n")
    assert sorted(agent.found("changelog notes", **here)) == ["Fonts are cached", NEW]


def test_the_audit_puts_a_learning_that_was_helped_before_one_that_only_glimpsed(agent, run):
    wrong = agent.remember("Zebra queues need 50 retries")
    helped, glimpsed = (agent.start("zebra", agent=name) for name in "ab")
    agent.reflect(helped, "Workers are patient", helped=[wrong])
    agent.reflect(glimpsed, "Fonts are cached")
    agent.revert(wrong)
    found = [f for f in run("audit", "--json").json["findings"] if f["kind"] == "after_withdrawn"]
    assert [(f["ticket"], "helped" in f["message"]) for f in found] == [(helped, 1), (glimpsed, 0)]


def test_review_names_each_kind_of_doubt_and_keeping_clears_it(shop, agent, new_agent, run):
    here = {"workspace_path": shop.path}
    for text in (OLD, "Run the linter before every commit", "Run the linter before each commit"):
        new_agent().remember(text, **here)
    zebra, first = agent.remember("Zebras bite", **here), agent.remember("Port 1", **here)
    for text in ("The port is 2", "It listens on 3"):
        agent.remember(text, supersedes=[first], **here)
    for text in ("Stripes", "Hooves"):
        agent.reflect(agent.start("zebras", **here), text, misled=[zebra], **here)
    rename(shop)
    assert doubts(run) == {
        OLD: {"stale"},
        "Zebras bite": {"disputed"},
        "It listens on 3": {"rival"},
        "Run the linter before each commit": {"duplicate"},
    }
    for flag, text in (("--stale", OLD), ("--disputed", "Zebras bite")):
        assert [row["learning"] for row in run("learnings", flag, "--json").json] == [text]
    assert "4 of 4" in run("learnings", "review").out
    run("learnings", "review", stdin="s\nx\nk\nq\n")
    assert len(doubts(run)) == 3
    run("learnings", "review", stdin="k\n" * 3)
    assert "Nothing to review" in run("learnings", "review").out


def test_confirming_gives_an_older_learning_its_first_citations(shop, agent, run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        id_ = agent.remember(OLD, workspace_path=shop.path)
    rename(shop)
    assert doubts(run) == {}
    shop.git("revert", "--no-edit", "HEAD")
    run("learnings", "confirm", id_[:8])
    rename(shop)
    assert doubts(run) == {OLD: {"stale"}}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_at_a_terminal_one_key_is_enough(shop, agent, store, run):
    agent.remember(OLD, workspace_path=shop.path)
    rename(shop)
    ours, theirs = os.openpty()
    command = launch.command("learnings", "review", "--store", str(store))
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL) as review:
        for _ in range(600):  # A key that comes before the prompt is dropped.
            os.write(ours, b"f")
            with suppress(subprocess.TimeoutExpired):
                review.wait(0.1)
                break
        review.kill()
    os.close(ours)
    os.close(theirs)
    assert run("learnings", "--json").json == []


def test_two_instruction_files_that_say_much_the_same_need_no_review(shop, run):
    line = "Always run the linter before you commit any changes"
    shop.write({"CLAUDE.md": f"- {line}\n", "GEMINI.md": f"- {line} here\n"})
    assert run("import", shop.path, "--json").json["learnings"]
    assert doubts(run) == {}
    run("learnings", "add", f"{line} at all")
    assert doubts(run) == {f"{line} at all": {"duplicate"}}
