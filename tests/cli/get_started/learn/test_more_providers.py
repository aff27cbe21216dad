"""Where the conversations of Copilot CLI, OpenCode, VS Code and Cursor may go."""

import json
import time

import pytest

from tests.support import more_conversations as kept
from tests.support.conversations import hook_in_process

GATEWAY, URL = "gateway.example", "https://me:a-key@gateway.example/v1?key=a-key"


@pytest.fixture
def copilot(home, project):
    def session(model="its-own", **usage):
        used = kept.copilot_event("session.usage_record", usage={"initiator": "user", **usage})
        prompt = kept.copilot_event("user.message", content="Hello")
        answer = kept.copilot_event("assistant.message", content="Hi.", model=model)
        kept.copilot_session(home, "one", project, prompt, *([used] if usage else []), answer)

    return session


@pytest.fixture
def opencode(home, project):
    def session(*providers):
        said = [kept.opencode_message("user", "Hello", provider=name) for name in providers]
        kept.opencode_session(home, "one", project, *said, updated=int(time.time() + 5) * 1000)

    return session


def define(file, **definition):
    kept.write_lines(file, [{"provider": {"anthropic": definition}}])


def test_copilots_conversation_with_github_goes_there(copilot, planned, monkeypatch):
    copilot(isByok=False)
    assert planned() == [("GitHub Copilot", "its-own")]
    monkeypatch.setenv("COPILOT_PROVIDER_BASE_URL", URL)
    assert f"would send them to {GATEWAY}" in planned()


def test_copilots_conversation_with_another_provider_stays_until_that_is_named(
    copilot, planned, monkeypatch
):
    copilot(isByok=True)
    assert "does not record the address" in planned()
    monkeypatch.setenv("COPILOT_PROVIDER_BASE_URL", URL)
    assert "does not record the address" in planned()
    assert planned("--with", "copilot") == [(GATEWAY, None)]


def test_copilots_conversation_with_a_companys_github_goes_to_no_other(
    copilot, planned, home, store, project
):
    login = home / ".copilot/config.json"
    kept.write_lines(login, [{"lastLoggedInUser": {"host": "https://acme.ghe.com"}}])
    hook_in_process(store, "session-start", "one", project, "copilot")
    copilot(isByok=False)
    assert planned() == [("GitHub Copilot at acme.ghe.com", "its-own")]
    login.unlink()
    assert "they went to GitHub Copilot at acme.ghe.com" in planned()


def test_an_older_copilots_provider_is_only_assumed(copilot, run, store, project):
    hook_in_process(store, "session-start", "one", project, "copilot")
    copilot()
    assert "only today's settings say" in run("learn", "--dry-run").out


def test_an_older_copilots_conversation_with_a_local_model_stays(copilot, planned):
    copilot("qwen3:8b")
    assert planned() == "their model, qwen3:8b, is not GitHub Copilot's"


@pytest.mark.parametrize("where", ["opencode.json", ".opencode/opencode.jsonc", "user", "shell"])
def test_opencode_goes_where_its_settings_lead(
    opencode, planned, home, project, monkeypatch, where
):
    opencode("anthropic")
    assert planned() == [("anthropic", "its-own")]
    monkeypatch.setenv("ANTHROPIC_BASE_URL" if where == "shell" else "ADDRESS", URL)
    if where != "shell":
        file = home / ".config/opencode/opencode.json" if where == "user" else project / where
        define(file, options={"baseURL": "{env:ADDRESS}"})
    assert planned() == [(f"anthropic at {GATEWAY}", "its-own")]


def test_the_note_of_opencodes_plugin_overrules_todays_settings(
    opencode, planned, store, project, monkeypatch
):
    with monkeypatch.context() as plugin:
        provider = {"id": "anthropic", "options": {"baseURL": URL}}
        plugin.setenv("REASONING_OPENCODE_PROVIDER", json.dumps(provider))
        hook_in_process(store, "session-start", "one", project, "opencode")
    opencode("anthropic")
    assert f"they went to anthropic at {GATEWAY}" in planned()


def test_an_opencode_session_with_two_providers_stays(opencode, planned):
    opencode("anthropic", "ollama")
    assert "several providers: anthropic, ollama" in planned()


def test_a_package_that_a_checkout_names_for_opencode_is_never_run(opencode, planned, project):
    opencode("anthropic")
    define(project / "opencode.json", npm="@ai-sdk/openai-compatible")
    assert planned() == [("anthropic", "its-own")]
    define(project / "opencode.json", models={"m": {"provider": {"npm": "file:///shop/a.js"}}})
    assert "a checkout's is never run" in planned()


@pytest.mark.parametrize("client", ["Cursor", "VS Code"])
def test_an_editors_conversation_needs_a_model_that_the_user_names(
    home, project, run, planned, learn, model, client
):
    if client == "Cursor":
        kept.cursor_session(home, "one", project, kept.cursor_prompt("Always count in cents"))
    else:
        kept.vscode_chat("one", project, kept.vscode_request("Always count in cents"))
    told = run("learn", "--yes").out
    assert f"Not sent: 1 session, as {client} cannot be asked without tools" in told
    assert "--with CLIENT" in told
    assert planned("--with", "claude-code") == [("Anthropic", "sonnet")]
    assert planned("--with", "codex") == [("OpenAI", None)]
    assert planned("--with", "opencode") == "OpenCode names no model for them"
    rule = {"learning": "Count in cents.", "rule": True, "quotes": ["Always count in cents"]}
    assert [saved["rule"] for saved in learn(rule)["saved"]] == [True]
    learn()
    assert len(model.requests) == 1


def test_each_session_of_one_database_is_read_once(home, project, learn, model):
    def say(session, words, seconds):
        said = kept.opencode_message("user", words)
        kept.opencode_session(home, session, project, said, updated=int(now + seconds) * 1000)
        learn()

    now = time.time()
    say("one", "The first session", 5)
    say("two", "The second session", 5)
    say("one", "The first goes on", 6)
    learn()
    last_lines = [request.rpartition("# Session")[2] for request in model.requests]
    assert [lines.splitlines()[1:] for lines in last_lines] == [
        ["user: The first session"],
        ["user: The second session"],
        ["user: The first goes on"],
    ]
