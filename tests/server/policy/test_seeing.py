"""What is private is its user's alone, and a saved page holds only its own project."""

import json
from unittest.mock import patch

import pytest

from server.callers import identity
from server.policy.leaving import RAW_LOG_IS_READABLE
from tests.support import postgres
from tests.support.calls import WORKSPACE
from tests.support.conversations import Conversations, ScriptedModel
from tests.support.inline import run_inline
from tests.support.repository import Repository
from tests.support.session import Session

SECRET = "Ann keeps her walrus notes in a drawer"
RULE = {"learning": "Run the linter after each edit.", "rule": True, "quotes": ["run the linter"]}


class Team:
    """Users of one PostgreSQL log, in one checkout."""

    def __init__(self, tmp_path, home, monkeypatch, new_agent):
        self.url, self._monkeypatch, self._new_agent = (
            postgres.database().url(),
            monkeypatch,
            new_agent,
        )
        repository = Repository(tmp_path / "shop", {"README": "shop"})
        repository.git("remote", "add", "origin", "https://example.com/acme/shop")
        self.folder = repository.path
        self.said, self.model = Conversations(home, self.folder), ScriptedModel(tmp_path / "model")
        monkeypatch.chdir(self.folder)

    def be(self, user):
        self._monkeypatch.setenv("REASONING_USER", user)
        return self

    def agent(self):
        return self._new_agent(self.url)

    def run(self, *arguments, code=0):
        return run_inline(*arguments, store=self.url, code=code)

    def add(self, text, *flags):
        return self.run("learnings", "add", text, "--json", *flags).json["learning_id"]

    def listed(self, *flags):
        return [row["learning"] for row in self.run("learnings", "--json", *flags).json]

    def learn(self, session, *entries):
        self.said.add(session, "please run the linter, and mind the walrus drawer")
        self.model.will_answer(*entries)
        return self.run("learn", "--yes", "--json", "--with", self.model.command).json


@pytest.fixture
def team(tmp_path, home, monkeypatch, new_agent):
    return Team(tmp_path, home, monkeypatch, new_agent)


def everything_shown(team, id_, name, tmp_path):
    """By where it comes from, the output of each tool, hook and command that shows learnings."""
    agent, here = team.agent(), {"workspace_path": team.folder}
    session, page = Session(team.url, name, team.folder), tmp_path / f"{name}.html"
    team.said.add(name, "where are the walrus notes and the drawer?")
    team.run("audit", "--html", page, "--private")
    commands = {
        "learnings": ["--all", "--all-projects"],
        "learnings export": ["--private"],
        "search": ["walrus", "--all"],
        "show": [id_],
        "impact": [id_],
        "stats": [],
        "log": ["--json"],
        "export": ["--format", "csv"],
        "learn": ["--dry-run", "--with", "model"],
    }
    return {
        "briefing": session.start(),
        "prompt": Session(team.url, f"{name}2", team.folder).prompt("walrus notes drawer"),
        "status": agent.call("journal_status", **here).text,
        "search_learnings": json.dumps(agent.search("walrus", scope="all", **here)),
        "get": agent.call("journal_get", id=id_).text,
        "ticket": agent.call("set_reasoning_budget", task_description=SECRET[4:], **here).text,
        "page": page.read_text(encoding="utf-8"),
        **{each: team.run(*each.split(), *rest).out for each, rest in commands.items()},
    }


def test_a_private_learning_is_in_its_users_outputs_and_in_nobody_elses(team, tmp_path):
    id_ = team.be("ann").add(SECRET, "--private")
    bobs = everything_shown(team.be("bob"), id_, "bob", tmp_path)
    anns = everything_shown(team.be("ann"), id_, "ann", tmp_path)
    assert [where for where, text in bobs.items() if SECRET in text] == []
    assert [where for where, text in anns.items() if SECRET not in text] == []


def test_a_correction_of_a_private_learning_is_private_too_until_it_is_shared(team):
    old = team.be("ann").add(SECRET, "--private")
    new = team.agent().remember("The walrus moved", supersedes=[old], workspace_path=team.folder)
    assert team.be("bob").listed("--all") == []
    team.be("ann").run("learnings", "share", new)
    assert team.be("bob").listed("--all") == ["The walrus moved"]


def test_two_users_can_have_one_rule_and_what_one_forgot_is_not_held_against_the_other(team):
    [anns] = team.be("ann").learn("monday", RULE)["saved"]
    [bobs] = team.be("bob").learn("tuesday", RULE)["saved"]
    assert not bobs["again"]
    team.be("ann").run("learnings", "forget", anns["learning_id"])
    assert team.be("bob").listed("--rules") == [RULE["learning"]]
    assert len(team.be("cy").learn("wednesday", RULE)["saved"]) == 1


def test_sharing_a_rule_does_not_share_the_words_behind_it(team):
    [rule] = team.be("ann").learn("monday", RULE | {"quotes": ["linter, and mind"]})["saved"]
    team.run("learnings", "share", id_ := rule["learning_id"])

    def outputs():
        shown = [team.run("show", id_).out, team.run("log", "--json").out]
        return [*shown, team.agent().call("journal_get", id=id_).text]

    assert all("and mind" in text for text in outputs())
    team.be("bob")
    assert all(RULE["learning"] in text and "and mind" not in text for text in outputs())


def test_making_a_rule_of_a_teammates_note_leaves_it_to_them(team):
    id_ = team.be("ann").add("Use tabs")
    team.be("bob").run("learnings", "rule", id_)
    assert team.listed() == team.listed("--rules") == ["Use tabs"]
    assert team.be("ann").listed() == ["Use tabs"]
    assert team.listed("--rules") == []


def test_a_private_correction_takes_nothing_from_the_team(team):
    old = team.be("ann").agent().remember("Lint weekly", workspace_path=team.folder)
    rule = (
        team.be("bob")
        .agent()
        .remember(RULE["learning"], rule=True, supersedes=[old], workspace_path=team.folder)
    )
    team.run("learnings", "confirm", rule)
    assert team.listed() == [RULE["learning"]]
    assert team.be("ann").listed() == ["Lint weekly"]


def test_an_import_does_not_make_a_teammates_learning_private(team, tmp_path):
    repository = Repository(tmp_path / "other", {"lessons.md": f"- {SECRET}\n"})
    repository.git("remote", "add", "origin", "https://example.com/acme/shop")
    team.be("ann").run("import", repository.folder / "lessons.md", "--workspace", repository.path)
    (tmp_path / "shop/lessons.md").write_text(f"- {SECRET}\n")
    team.be("bob").run("import", "lessons.md")
    assert team.be("ann").listed() == [SECRET]


def test_a_user_is_told_who_can_read_the_log_before_their_first_private_learning(team):
    assert RAW_LOG_IS_READABLE not in team.be("ann").run("learnings", "add", "Public").err
    assert RAW_LOG_IS_READABLE in team.run("learnings", "add", "One", "--private").err
    assert RAW_LOG_IS_READABLE not in team.run("learnings", "add", "Two", "--rule").err


def test_a_copy_to_a_shared_log_stays_its_owners_and_comes_back(team, store, tmp_path, monkeypatch):
    run_inline("learnings", "add", SECRET, "--rule", store=store)
    assert RAW_LOG_IS_READABLE in run_inline("copy", team.url, store=store).err
    team.be("ann").add("Use tabs", "--rule")
    assert team.listed("--rules") == ["Use tabs", SECRET]
    team.run("copy", back := tmp_path / "back")
    assert len(run_inline("learnings", "--rules", "--json", store=back).json) == 2
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "bobs"))
    assert team.be("bob").listed() == []


def test_a_token_does_not_find_the_owners_private_notes(store, agent, new_agent):
    run_inline("learnings", "add", SECRET, "--private", "--workspace", WORKSPACE, store=store)
    token = new_agent()
    token.client.identity = identity.remote("ci")
    assert agent.found("walrus") == [SECRET]
    assert token.found("walrus") == token.found("walrus", scope="all") == []


def saved_page(store, tmp_path, *flags):
    run_inline("audit", "--html", tmp_path / "page.html", *flags, store=store)
    return (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_saved_page_has_placeholders_for_private_learnings(store, agent, tmp_path):
    run_inline("learnings", "add", SECRET, "--rule", "--workspace", WORKSPACE, store=store)
    assert SECRET in Session(store).start()
    assert SECRET not in (page := saved_page(store, tmp_path))
    assert "[private]" in page
    assert SECRET in saved_page(store, tmp_path, "--private")


def test_a_saved_page_of_one_project_holds_no_text_of_another(store, agent, tmp_path):
    there = {"workspace_path": "/srv/other"}
    run_inline(
        "learnings", "add", "Their walrus pin", "--pin", "--workspace", "/srv/other", store=store
    )
    session = Session(store)
    session.start()
    ours = session.open(agent, "Our task")
    assert "walrus pin" in Session(store, at="/srv/other").hook("tool", elsewhere=True)
    theirs = agent.start("Their walrus task", **there)
    Session(store, at="/srv/other").hook("tool", ticket=theirs)
    agent.think("Their walrus thought", reasoning_ticket_id=theirs)
    agent.reflect(theirs, "Their walrus lesson", **there)
    assert len(agent.search("their", scope="all", reasoning_ticket_id=ours)) == 2
    page = saved_page(store, tmp_path, "--workspace", WORKSPACE, "--private")
    assert "Our task" in page
    assert "walrus" not in page
    assert "/srv/other" not in page
    whole = saved_page(store, tmp_path)
    assert all(f"Their walrus {what}" in whole for what in ("pin", "task", "thought", "lesson"))


def test_the_preview_of_a_redaction_shows_only_ones_own_words_around_the_secret(team):
    team.be("ann").add(f"{SECRET} at hunter2zebra9", "--private")
    team.be("bob").add("My own words at hunter2zebra9")
    with patch("cli.undo.redact._read_secret", return_value="hunter2zebra9"):
        preview = team.run("redact", code=1).out
    assert "own words" in preview
    assert "drawer" not in preview


@pytest.mark.parametrize("command", [["learnings"], ["search", "walrus"]])
def test_an_agents_shell_does_not_list_what_waits_even_with_the_withdrawn(
    store, agent, monkeypatch, command
):
    agent.remember(SECRET, rule=True)
    given = (*command, "--all", "--workspace", WORKSPACE)
    assert "drawer" in run_inline(*given, store=store).out
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    assert "drawer" not in run_inline(*given, store=store, code=None).out
