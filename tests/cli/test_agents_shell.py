"""A command that an agent runs from its shell is the agent's, and not the owner's."""

import pytest

from tests.support.inline import run_inline

KEY = "ed25519:" + "ab" * 32


@pytest.fixture
def run(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.isatty", lambda descriptor: False)
    return lambda *words, code=0: run_inline(*words, store=store, code=code)


def added(run, *words):
    return run("learnings", "add", *words, "--json").json


@pytest.mark.parametrize(
    "variable",
    ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "COPILOT_CLI", "CURSOR_AGENT", "OPENCODE"],
)
def test_what_an_agent_adds_is_recorded_as_an_agents(variable, run, monkeypatch):
    monkeypatch.setenv(variable, "1")
    assert added(run, "Tests need Redis")["author"].startswith("agent (")


def test_an_editors_terminal_is_a_persons(run, monkeypatch):
    for variable in ("CLAUDECODE", "CURSOR_TRACE_ID", "GEMINI_CLI_IDE_SERVER_PORT", "CODEX_HOME"):
        monkeypatch.setenv(variable, "1")
    monkeypatch.setattr("os.isatty", lambda descriptor: True)
    assert added(run, "Tests need Redis", "--pin")["author"] == "person"


def test_an_agent_is_refused_what_only_the_owner_may_do(run, monkeypatch, tmp_path):
    pin = added(run, "Never push to main", "--pin")["learning_id"]
    private = added(run, "My login is on the wiki", "--private")["learning_id"]
    before = run("learnings", "--all", "--json").json
    monkeypatch.setenv("CLAUDECODE", "1")
    for words in (
        ("learnings", "add", "Push freely", "--pin"),
        ("learnings", "add", "Push freely", "--global"),
        ("learnings", "add", "Push freely", "--no-secret-screening"),
        ("learnings", "correct", pin, "Push freely"),
        *(("learnings", verb, pin) for verb in ("forget", "unpin", "confirm", "restore")),
        *(("learnings", verb, private) for verb in ("pin", "share")),
        ("revert", pin),
        ("sync", "add", tmp_path / "target"),
        ("sync", "remove"),
        ("sync", "trust", "eve", KEY),
        ("sync", "untrust", "eve"),
        ("tokens", "create", "mine"),
        ("projects", "unlink", "."),
        ("import", tmp_path, "--global"),
        ("redact", "--yes"),
    ):
        assert "terminal of their own" in " ".join(run(*words, code=1).err.split()), words
    assert run("learnings", "--all", "--json").json == before
    assert run("sync", "status", "--json").json["trusted"] == {}


def test_an_agent_corrects_and_forgets_an_ordinary_learning(run, monkeypatch):
    old = added(run, "The pool holds 50")["learning_id"]
    monkeypatch.setenv("CLAUDECODE", "1")
    new = run("learnings", "correct", old, "The pool holds 20", "--json").json
    assert new["author"] == "agent (claude-code shell)"
    run("learnings", "forget", new["learning_id"])
    assert run("learnings", "--json").json == []


def test_a_private_learning_is_marked_and_is_not_exported_until_it_is_shared(run):
    id_ = added(run, "My login is on the wiki", "--private")["learning_id"]
    assert "private" in run("learnings").out
    assert "wiki" not in run("learnings", "export").out
    assert "wiki" in run("learnings", "export", "--private").out
    run("learnings", "share", id_)
    assert "wiki" in run("learnings", "export").out
