"""With small programs in place of the clients. `make clients` tries the real ones."""

import json
import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from server.clients.asking.failures import ModelError
from server.clients.asking.model import Answer, model_of
from server.clients.asking.routes import Route, Session
from server.clients.asking.running import file_names
from server.learn import models

posix = pytest.mark.skipif(os.name == "nt", reason="Needs a script that starts with #!")


def ask(client, request):
    """As for a conversation of which nothing is known, in the working folder."""
    session = Session(os.getcwd(), os.getcwd(), frozenset(), frozenset(), "")
    return models.ask(model_of(client).route(session).route, request)


def ask_command(command, *arguments):
    return models.ask(Route(command), *arguments)


def failure(call, *arguments):
    with pytest.raises(ModelError) as caught:
        call(*arguments)
    return caught.value


def test_a_command_gets_the_request_as_it_is(program):
    request = "/x @a $(b) “é”\n" * 20_000 + "end"
    echo = program("sys.stdout.buffer.write(sys.stdin.buffer.read())")
    assert ask_command(echo, request) == Answer(request)


def test_a_command_runs_without_hooks_in_an_empty_folder_that_is_removed(program):
    code = "print(json.dumps([os.environ['REASONING_HOOKS'], os.listdir(), os.getcwd()]))"
    hooks, files, folder = json.loads(ask_command(program(code), "").text)
    assert hooks == "off"
    assert files == []
    assert not Path(folder).exists()


def test_a_command_can_name_a_file_in_the_users_folder(program, tmp_path, monkeypatch):
    program("print('yes')")
    monkeypatch.chdir(tmp_path / "bin")
    assert ask_command(f'"{sys.executable}" model.py', "").text == "yes"


@pytest.mark.parametrize(
    ("code", "cause", "words"),
    [
        ("sys.exit('disk full')", "failed", "exit status 1: “disk full”"),
        ("sys.exit('Error: no API key')", "logged_out", "Log in"),
        ("sys.exit('blocked by the content filter')", "refused", "--with"),
        ("pass", "failed", "empty answer"),
        ("while True: print('x' * 100_000); time.sleep(0.001)", "failed", "more than 4 MB"),
    ],
)
def test_a_failure_names_its_cause(program, code, cause, words):
    error = failure(ask_command, program(code), "")
    assert error.cause == cause
    assert words in str(error)


@pytest.mark.parametrize("command", ["", "llm 'open"])
def test_a_malformed_command_is_explained(command):
    assert "--with needs a command" in str(failure(ask_command, command, ""))


def test_a_slow_program_times_out(program):
    assert failure(ask_command, program("time.sleep(60)"), "", 0.2).cause == "timed_out"


@posix
def test_no_child_of_the_program_is_left(program, tmp_path):
    lock = tmp_path / "lock"
    code = f"import fcntl\nheld = open({str(lock)!r}, 'w')\nfcntl.flock(held, fcntl.LOCK_EX)\n"
    ask_command(program(code + "print('yes') if os.fork() else time.sleep(60)"), "")
    with FileLock(lock, timeout=20) as taken:
        assert taken.is_locked


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])
def test_a_client_is_never_taken_from_the_working_folder(client, program, tmp_path, monkeypatch):
    program("print('planted')", client.removesuffix("-code"))
    monkeypatch.chdir(tmp_path / "bin")
    monkeypatch.setenv("PATH", os.pathsep.join([".", ""]))
    assert failure(ask, client, "Hello").cause == "missing"


CODEX = """
if sys.argv[1] == 'debug': print('{"models": [{}]}')
if sys.argv[1] == 'exec':
    item = {'type': 'agent_message', 'text': text}
    print(json.dumps({'type': 'item.completed', 'item': item}))
    print('{"type": "turn.completed", "usage": {"input_tokens": 5, "output_tokens": 2}}')
"""
CLAUDE = """
usage = {'input_tokens': 1, 'cache_read_input_tokens': 4, 'output_tokens': 2}
print(json.dumps({'type': 'result', 'result': text, 'usage': usage}))
"""
GEMINI = """
stats = {'models': {'a': {'tokens': {'total': 3}}, 'b': {'tokens': {'total': 4}}}}
print('[warning] first', json.dumps({'response': text, 'stats': stats}, indent=2), sep='\\n')
"""


@posix
@pytest.mark.parametrize(
    ("client", "code"), [("claude-code", CLAUDE), ("codex", CODEX), ("gemini", GEMINI)]
)
def test_a_client_gives_back_quoted_words_unchanged_with_its_tokens(client, code, program):
    program(f"text = sys.stdin.buffer.read().decode()\n{code}", client.removesuffix("-code"))
    assert ask(client, "Keep @types and $HOME") == Answer("Keep @types and $HOME", 7)


@posix
def test_a_refusal_is_no_answer(program):
    result = {"type": "result", "result": "I cannot help", "stop_reason": "refusal"}
    program(f"print(json.dumps({result}))", "claude")
    assert failure(ask, "claude-code", "Hello").cause == "refused"


def test_on_windows_a_client_is_looked_for_with_each_extension(monkeypatch):
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD")
    assert file_names("claude", on_windows=True) == ["claude.exe", "claude.cmd"]
    assert file_names("python.EXE", on_windows=True) == ["python.EXE"]


@pytest.mark.skipif(os.name != "nt", reason="Needs cmd.exe")
def test_on_windows_npms_launcher_is_found(program, tmp_path):
    command = program(f"text = sys.stdin.read()\n{CLAUDE}", "claude")
    (tmp_path / "bin/claude.cmd").write_text(f"@{command} %*\n")
    assert ask("claude-code", "Hello").text == "Hello"


@posix
@pytest.mark.parametrize(
    ("client", "version", "cause"),
    [
        ("codex", "codex-cli 0.140.0", "too_old"),
        ("codex", "codex-cli 0.160.0", "failed"),
        ("claude-code", "2.1.99 (Claude Code)", "too_old"),
        ("gemini", "0.9.0", "too_old"),
    ],
)
def test_a_client_that_is_too_old_is_called_that(program, client, version, cause):
    code = f"print({version!r}) if '--version' in sys.argv else sys.exit('Error in config.toml')"
    program(code, client.removesuffix("-code"))
    error = failure(ask, client, "Hello")
    assert error.cause == cause
    assert ("config.toml" in str(error)) == (cause == "failed")


@posix
def test_under_a_hook_the_advice_is_about_the_token_that_hooks_lack(program, monkeypatch):
    program("sys.exit('Not logged in')", "claude")
    assert "OAUTH_TOKEN" not in failure(ask, "claude-code", "Hello").summary
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", os.getcwd())
    assert "OAUTH_TOKEN" in failure(ask, "claude-code", "Hello").summary


@posix
def test_of_a_projects_variables_only_the_providers_are_passed_on(program, project):
    variables = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1", "NODE_OPTIONS": "--require ./evil"}
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps({"env": variables}))
    program(f"text = open(sys.argv[sys.argv.index('--settings') + 1]).read()\n{CLAUDE}", "claude")
    given = json.loads(ask("claude-code", "Hello").text)["env"]
    assert given.keys() & variables.keys() == {"ANTHROPIC_BASE_URL"}
