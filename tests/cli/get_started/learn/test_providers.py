"""A conversation goes to the provider that it went to, or stays. `make clients` tries real ones."""

import json
import shutil

import pytest

from journal.store import find_store
from server.learn import background, settings
from tests.support.conversations import codex_session, gemini_session, hook_in_process
from tests.support.repository import Repository

GATEWAY, URL = "gateway.example", "https://me:a-key@gateway.example/v1?key=a-key"
ANTHROPICS = {"id": "msg_01", "model": "claude-opus"}
LOCAL = {"id": "chat-1", "model": "qwen"}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def use_gateway(folder, name="settings.local.json", **more):
    write(folder / ".claude" / name, {"env": {"ANTHROPIC_BASE_URL": URL}, **more})


@pytest.mark.parametrize("where", ["settings.local.json", "settings.json", "user", "shell"])
def test_claude_code_goes_where_its_settings_lead(said, planned, project, home, monkeypatch, where):
    if where == "shell":
        monkeypatch.setenv("ANTHROPIC_BASE_URL", URL)
    else:
        use_gateway(*((home, "settings.json") if where == "user" else (project, where)))
    said.add("one", "Hello")
    said.answered("one", **LOCAL)
    assert planned() == [(GATEWAY, "qwen")]


def test_anthropic_is_asked_with_an_ordinary_model_and_the_question_names_both(said, run):
    said.add("one", "Hello")
    said.answered("one", **ANTHROPICS)
    assert "to Anthropic (sonnet, through claude-code)" in run("learn", stdin="n\n", code=1).err


@pytest.mark.parametrize(
    "answer",
    [
        LOCAL,
        ANTHROPICS | {"id": "msg_bdrk_01"},
        ANTHROPICS | {"id": "msg_1767355200000"},
        ANTHROPICS | {"id": "msg_5828ec1a-0b7c-4f6e-9d21-3f2a9c1e7b44"},
    ],
)
def test_what_another_provider_answered_stays_unless_the_user_names_a_model(
    said, run, planned, model, answer
):
    said.add("one", "Hello")
    said.answered("one", **answer)
    told = run("learn", "--yes").out
    assert "Not sent: 1 session, as they went to a provider that no settings here lead to" in told
    assert "Nothing new" not in told
    assert planned("--with", model.command) == [(None, None)]


def test_a_hooks_note_overrules_todays_settings(said, planned, project, store, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("ANTHROPIC_BASE_URL", URL)
        hook_in_process(store, "session-start", "through-an-alias", project)
    said.add("through-an-alias", "Hello")
    said.answered("through-an-alias", **ANTHROPICS)
    assert f"they went to {GATEWAY}" in planned()
    hook_in_process(store, "session-start", "direct", project)
    said.add("direct", "Hello again")
    use_gateway(project)
    assert planned() == [(GATEWAY, "claude-opus"), ("Anthropic", "sonnet")]
    hook_in_process(store, "session-start", "through-an-alias", project)
    assert planned() == [("Anthropic", "sonnet")]


@pytest.mark.parametrize("other", [(), ("--with", "claude-code"), ("--with", "llm -m cloud")])
def test_earlier_messages_are_shown_only_to_the_model_that_read_them(
    said, run, learn, model, other
):
    said.add("local", "A short private remark")
    learn()
    said.add("cloud", "Hello")
    assert "private remark" in run("learn", "--dry-run", "--with", model.command).out
    request = run("learn", "--dry-run", *other).out
    assert "user: Hello" in request
    assert "private remark" not in request


def test_a_commands_arguments_make_it_another_model(said, run, learn, model):
    said.add("local", "A short private remark")
    learn()
    said.add("cloud", "Hello")
    learn(flags=("--with", f"{model.command} -m cloud"))
    assert ["private remark" in request for request in model.requests] == [True, False]


def test_a_gone_folders_session_stays_if_it_could_have_gone_either_way(
    said, planned, project, tmp_path
):
    use_gateway(project)
    said.add("one", "Hello", cwd=tmp_path / "gone")
    said.answered("one", **ANTHROPICS)
    assert f"Anthropic or {GATEWAY}" in planned("--from", tmp_path / "gone")
    said.answered("one", **LOCAL)
    assert planned("--from", tmp_path / "gone") == [(GATEWAY, "qwen")]


def test_the_background_sends_nothing_on_a_guess_and_the_doctor_says_so(
    said, run, project, store, monkeypatch, tmp_path
):
    def failure_in_background():
        background.learn(find_store(store), str(project), settings.Consent())
        return run("doctor", code=None).out

    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    run("setup", "--learn")
    use_gateway(project)
    sessions = [f"day{number}" for number in range(background.ENOUGH_SESSIONS)]
    for session in sessions:
        said.add(session, "Hello")
    assert "had nowhere to send 5" in failure_in_background()
    assert "only today's settings" in run("learn", "--dry-run").out
    monkeypatch.setenv("ANTHROPIC_BASE_URL", URL)
    monkeypatch.setattr("server.learn.in_hooks.Child", lambda *_, **__: None)
    for session in sessions:
        hook_in_process(store, "session-start", session, project)
    assert "`claude` was not found" in failure_in_background()


@pytest.mark.parametrize("is_tracked", [True, False])
def test_a_command_for_the_key_is_not_taken_from_a_clone(said, planned, tmp_path, is_tracked):
    shop = Repository(tmp_path / "shop", {"README": "shop"})
    use_gateway(shop.folder, apiKeyHelper="get-key")
    if is_tracked:
        shop.commit()
    said.add("one", "Hello", cwd=shop.path)
    plan = planned("--workspace", shop.path)
    if is_tracked:
        assert "is never run" in plan
    else:
        assert plan == [(GATEWAY, "sonnet")]


def test_settings_that_cannot_be_read_are_not_taken_for_none(said, planned, project):
    write(project / ".claude/settings.local.json", '{"env": {')
    said.add("one", "Hello")
    assert "settings.local.json, which could name their provider, cannot be read" in planned()


WORK = f'model_provider = "work"\n[model_providers.work]\nbase_url = "{URL}"\n'
AT_WORK = [(f"work at {GATEWAY}", "its-own")]


@pytest.mark.parametrize(
    ("files", "provider", "plan"),
    [
        ({}, "openai", [("OpenAI", "its-own")]),
        ({"config.toml": WORK}, "openai", [("OpenAI", "its-own")]),
        ({"config.toml": WORK}, "work", AT_WORK),
        ({"job.config.toml": WORK}, "work", AT_WORK),
        ({}, "ollama", [("Ollama", "its-own")]),
        ({}, "work", "they went to “work”, which Codex's config does not define"),
        ({"job.config.toml": WORK}, None, f"they may have gone to OpenAI or work at {GATEWAY}"),
        (
            {"job.config.toml": f'openai_base_url = "{URL}"'},
            "openai",
            f"they may have gone to OpenAI or openai at {GATEWAY}",
        ),
    ],
)
def test_codex_goes_to_the_provider_that_its_transcript_names(
    home, project, planned, files, provider, plan
):
    for name, content in files.items():
        write(home / ".codex" / name, content)
    codex_session(home, "one", project, "Hello", model_provider=provider)
    assert planned() == plan


def test_codex_stays_once_its_provider_has_another_address(home, project, planned, store):
    write(home / ".codex/config.toml", WORK)
    hook_in_process(store, "session-start", "one", project, "codex")
    codex_session(home, "one", project, "Hello", model_provider="work")
    assert planned() == AT_WORK
    write(home / ".codex/config.toml", WORK.replace(GATEWAY, "other.example"))
    assert "has another address now" in planned()


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_codex_stays_once_a_built_in_provider_has_been_given_an_address(
    home, project, planned, store, monkeypatch, provider
):
    write(home / ".codex/config.toml", f'model_provider = "{provider}"')
    hook_in_process(store, "session-start", "one", project, "codex")
    codex_session(home, "one", project, "Hello", model_provider=provider)
    [(name, _)] = planned()
    write(home / ".codex/config.toml", f'model_provider = "{provider}"\nopenai_base_url = "{URL}"')
    monkeypatch.setenv("CODEX_OSS_BASE_URL", URL)
    assert planned() == f"they went to {name}, which has another address now"


@pytest.mark.parametrize("name", ["qwen3-coder", "gpt-oss-20b", "acme/own", "claude-opus"])
def test_a_model_that_openai_does_not_serve_shows_that_codex_went_elsewhere(
    home, project, planned, name
):
    codex_session(home, "one", project, "Hello", model=name, model_provider="openai")
    assert planned() == f"their model, {name}, is not OpenAI's"
    write(home / ".codex/config.toml", f'openai_base_url = "{URL}"')
    assert planned() == [(f"openai at {GATEWAY}", name)]


def test_a_model_that_google_does_not_serve_shows_that_gemini_went_elsewhere(
    home, project, planned
):
    transcript = gemini_session(home, "one", project, "Hello")
    transcript.write_text(transcript.read_text().replace("its-own", "llama3"))
    assert planned() == "their model, llama3, is not Google's"


def test_openai_is_asked_with_the_newest_sessions_model(home, project, planned):
    for day, name in enumerate(("retired", "current"), 1):
        codex_session(home, name, project, name, day=day, model=name, model_provider="openai")
    assert planned() == [("OpenAI", "current")]


@pytest.mark.parametrize(
    "line",
    [f"GOOGLE_GEMINI_BASE_URL={URL}", f'\ufeffexport GOOGLE_GEMINI_BASE_URL="{URL}" # a\r\n'],
)
@pytest.mark.parametrize("name", [".gemini/.env", ".env"])
def test_gemini_goes_where_a_trusted_folders_env_file_leads(home, project, planned, name, line):
    gemini_session(home, "one", project, "Hello")
    assert planned() == [("Google", "its-own")]
    write(project / name, line)
    assert f"Google or {GATEWAY}" in planned()
    write(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
    assert planned() == [(GATEWAY, "its-own")]


def test_gemini_stays_when_the_env_file_that_it_used_has_gone(
    home, project, planned, store, monkeypatch
):
    write(project / ".gemini/.env", f"GOOGLE_GEMINI_BASE_URL={URL}")
    with monkeypatch.context() as session:
        session.setenv("GOOGLE_GEMINI_BASE_URL", URL)
        hook_in_process(store, "session-start", "one", project, "gemini")
    gemini_session(home, "one", project, "Hello")
    assert planned() == [(GATEWAY, "its-own")]
    shutil.rmtree(project / ".gemini")
    assert f"they went to {GATEWAY}" in planned()


@pytest.mark.parametrize(
    ("add_session", "file"),
    [(codex_session, ".codex/AGENTS.md"), (gemini_session, ".gemini/GEMINI.md")],
)
def test_a_dry_run_shows_the_file_that_a_client_adds(home, project, run, add_session, file):
    add_session(home, "one", project, "Hello")
    [alone] = run("learn", "--dry-run", "--json").json["requests"]
    write(home / file, "My own instructions. " * 50)
    [request] = run("learn", "--dry-run", "--json").json["requests"]
    assert request["tokens"] > alone["tokens"] + 200
    assert "My own instructions." in run("learn", "--dry-run").out
    assert f"adds {home / file}" in run("learn", stdin="n\n", code=1).err


def test_a_clients_bare_program_is_asked_as_that_client_without_tools(said, run, planned):
    said.add("one", "Hello")
    assert planned("--with", "claude") == [("Anthropic", "sonnet")]
    run("setup", "--learn", "--with", "claude")
    assert settings.consent() == settings.Consent("claude-code")


@pytest.mark.parametrize("command", [("learn", "--yes"), ("setup", "--learn")])
def test_an_editor_is_not_started_as_a_model(said, run, command):
    said.add("one", "Hello")
    assert "cursor cannot be asked without tools" in run(*command, "--with", "cursor", code=1).err


def test_a_dry_run_shows_an_agent_no_conversation(said, run, monkeypatch):
    said.add("one", "A private remark")
    assert "private remark" in run("learn", "--dry-run").out
    monkeypatch.setenv("OPENCODE", "1")
    refused = run("learn", "--dry-run", code=1)
    assert "is for the user" in refused.err
    assert "private remark" not in refused.out
