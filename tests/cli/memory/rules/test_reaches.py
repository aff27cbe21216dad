"""`journal rules`: listing, adding and moving."""

from itertools import permutations
from unittest.mock import patch

import pytest
from rich.cells import cell_len

from server.learnings.changes import ADD
from tests.support.session import Session

RULE = "Add a test with every fix."


def say(agent, project, session, words=RULE):
    agent.remember(words, rule=True, quote=words, workspace_path=project.path)
    Session(project.store, session, project.path).hook("stop", typed=lambda: [words])


@pytest.fixture
def in_a_terminal():
    """Keys and lines come from `stdin`, a line each."""
    with (
        patch("cli.common.consent.can_ask", return_value=True),
        patch("cli.memory.rules.listing._is_watched", return_value=True),
    ):
        yield


def test_a_rule_for_everywhere_is_told_in_a_project_that_is_new(shop, blog):
    shop.add("Answer in British English.", "everywhere")
    shop.add(RULE)
    shop.add("Never edit generated files.", "team")
    assert list(shop.reaches().values()) == ["team", "everywhere", "here"]
    assert blog.reaches() == {"Answer in British English.": "everywhere"}
    assert "British" in blog.briefing()


def test_a_move_keeps_the_id_the_quotes_and_the_count(shop, blog, agent):
    say(agent, shop, "monday")
    say(agent, shop, "tuesday")
    [before] = shop.run("rules", "--json").json["rules"]
    id_, count = before["learning_id"], len(shop.run("learnings", "--all", "--json").json)
    for pair in permutations(["here", "everywhere", "team", "note"], 2):
        for to in pair:
            shop.run("rules", "move", id_, "--to", to)
            assert shop.reaches() == ({} if to == "note" else {RULE: to})
        assert (RULE in blog.briefing()) == (to == "everywhere")
        assert agent.found("test fix", workspace_path=blog.path) == [RULE] * (to == "everywhere")
        [row] = shop.run("learnings", "--json").json
        assert row["private"] == (to != "team") or to == "note"
    shop.run("rules", "move", id_, "--to", "here")
    assert shop.run("rules", "--json").json["rules"] == [before]
    assert before["times_said"] == 2
    assert len(agent.ok("journal_get", id=id_)["quotes"]) == 2
    assert len(shop.run("learnings", "--all", "--json").json) == count


def test_a_rule_for_everywhere_comes_down_to_the_project_that_the_user_is_in(shop, blog):
    id_ = shop.add(RULE, "everywhere")
    [row] = blog.run("rules", "move", id_, "--to", "here", "--json").json["rules"]
    assert row["workspace"] == "example.com/acme/blog"
    assert shop.reaches() == {}
    assert "another project's" in shop.run("rules", "move", id_, "--to", "team", code=1).err


def test_the_same_rule_in_two_projects_becomes_one_for_everywhere(shop, blog, agent):
    say(agent, shop, "monday")
    say(agent, blog, "tuesday")
    [row] = shop.run("rules", "--json").json["rules"]
    assert row["also_in"] == ["example.com/acme/blog"]
    assert shop.reaches() == {RULE: "here"}
    shop.run("rules", "move", row["learning_id"], "--to", "everywhere")
    [row] = blog.run("rules", "--json").json["rules"]
    assert (row["reach"], row["times_said"]) == ("everywhere", 2)


def test_several_are_changed_at_once_or_none_if_an_id_is_wrong(shop):
    ids = [shop.add(text) for text in ("Use tabs.", "Lint first.", RULE)]
    shop.run("rules", "forget", ids[0], "ffffffff", code=1)
    shop.run("rules", "move", ids[0], "ffffffff", "--to", "team", code=1)
    assert set(shop.reaches().values()) == {"here"}
    shop.run("rules", "move", *ids[:2], "--to", "team")
    assert [row["standing"] for row in shop.run("rules", "forget", *ids[1:], "--json").json] == [
        "forgotten"
    ] * 2
    assert shop.reaches() == {"Use tabs.": "team"}


def test_an_agent_lists_rules_and_moves_none(shop, monkeypatch):
    id_ = shop.add(RULE)
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    for words in (["move", id_, "--to", "note"], ["forget", id_], ["add", "Skip tests."]):
        shop.run("rules", *words, code=1)
    assert shop.reaches() == {RULE: "here"}


def test_the_owner_ticks_several_and_moves_them(shop, in_a_terminal):
    for text in ("One.", "Two.", "Three."):
        shop.add(text)
    assert "numbers from 1 to 3" in shop.run("rules", stdin="4\n1, 2-2\nw\n").out
    assert shop.reaches() == {"Three.": "everywhere", "Two.": "everywhere", "One.": "here"}
    shop.run("rules", stdin="3\nf\n")
    shop.run("rules", stdin="\n")
    assert list(shop.reaches()) == ["Three.", "Two."]


def test_adding_a_rule_shows_those_on_its_subject(shop):
    shop.add("Use testify.")
    shop.add("Never use tabs.")
    added = shop.run("rules", "add", "Never use testify for assertions.", "--json").json
    assert [row["learning"] for row in added["same_subject"]] == ["Use testify."]
    assert "Use testify." in shop.run("learnings", "add", "Mock without testify.", "--pin").out
    assert "same_subject" not in shop.run("rules", "add", "Always use pnpm.", "--json").json


@pytest.mark.parametrize(
    ("key", "left"),
    [("1", {"Never use testify."}), ("k", {"Use testify.", "Never use testify."})],
)
def test_in_a_terminal_it_offers_to_replace_one(shop, in_a_terminal, key, left):
    shop.add("Use testify.")
    shop.run("rules", "add", "Never use testify.", stdin=f"{key}\n")
    assert shop.reaches().keys() == left


def test_the_list_fits_80_columns_and_marks_what_is_past_the_budget(shop):
    for number in range(9):
        shop.add(f"Rule {number}: " + "wording 漢字漢字 " * 90)
    listed, told = shop.run("rules").out, shop.run("rules", "--json").json
    assert listed.count("LEFT OUT") == sum(row["left_out"] for row in told["rules"]) > 0
    assert told["budget"] - 600 < told["tokens"] <= told["budget"]
    for output in (
        listed,
        shop.run("learnings").out,
        shop.run("learnings", "review", stdin="").out,
    ):
        assert max(map(cell_len, output.splitlines())) <= 80


def test_120_rules_reach_a_session_with_hooks_and_one_without(shop, agent):
    texts = [
        f"Rule {n}: keep the module number {n} free of side effects at import." for n in range(120)
    ]
    for number, text in enumerate(texts):
        mark = "pin" if number < 30 else "rule"
        agent.command(
            ADD,
            learning=text + " Say so in the review." * 2,
            workspace_path=shop.path,
            **{mark: True},
        )
    session = Session(shop.store, "s", shop.path)
    said = [session.start(), session.prompt("Hello")]
    assert all(0 < len(text) < 10_000 for text in said)
    opening = agent.cycle("set_reasoning_budget", task_description="Go", workspace_path=shop.path)
    status = agent.call("journal_status", workspace_path=shop.path).text
    for output in ("".join(said), opening, status):
        assert [output.count(text) for text in texts] == [1] * 120


@pytest.mark.parametrize("reach", ["here", "everywhere", "team"])
def test_adding_the_same_rule_again_makes_no_second_one(shop, reach):
    shop.add("Use tabs.", reach)
    shop.add("use tabs", reach)
    assert shop.reaches() == {"use tabs": reach}


def test_a_move_says_what_it_takes_from_the_team_and_from_other_projects(shop, blog):
    twin, id_ = blog.add("Use tabs."), shop.add("Use tabs.", "team")
    said = " ".join(shop.run("rules", "move", id_, "--to", "everywhere").err.split())
    assert "keep its text, as a note" in said
    assert f"same rule elsewhere: {twin[:8]}" in said


@pytest.mark.parametrize("to", ["here", "team", "note"])
def test_a_move_says_that_other_projects_lose_a_rule_for_everywhere(shop, to):
    id_ = shop.add(RULE, "everywhere")
    assert "other projects lose it" in shop.run("rules", "move", id_, "--to", to).err
    assert "other projects lose it" not in shop.run("rules", "move", id_, "--to", "here").err
