import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

import journal
from cli.get_started.doctor import hook_checks
from journal.store import find_store
from server.answering import hook
from server.clients import launch
from server.hooks import allowance, hook_failures
from tests.support.calls import WORKSPACE
from tests.support.inline import contents, run_inline

POOL = "The pgbouncer pool drops prepared statements in transaction mode"
# The real entry point, which exits with 9 if it has loaded mcp.
WATCHED = """
import os, sys
leave = os._exit
os._exit = lambda status: leave(status or 9 * ("mcp" in sys.modules))
import cli.__main__
"""
# The deadline passes just as the hook starts on the store.
LATE = """
import sys
from server.answering import hook
run = hook.Hook()
from server.hooks import command
command.notes = command.rehearse = lambda *args: run.give_up()
run.answer(sys.argv[2:])
"""


@pytest.fixture
def fire(store):
    """The hook's output, from a process that must exit with 0 and not have imported mcp."""

    def run(*arguments, **given):
        data = json.dumps({"cwd": WORKSPACE} | given).encode()
        command = [sys.executable, "-I", "-c", WATCHED, *arguments, "--store", str(store)]
        done = subprocess.run(command, input=data, capture_output=True, check=True)
        assert b"Traceback" not in done.stderr
        return json.loads(done.stdout or "null")

    return run


@pytest.fixture
def fails_open(store, monkeypatch):
    """The cause that a hook gives, which must show nothing and exit with 0. In this process."""
    monkeypatch.setattr(hook, "os", Mock(_exit=sys.exit, environ={}, path=os.path))
    monkeypatch.setattr(hook, "gc", Mock())
    monkeypatch.setattr(hook.Hook, "_keep_time", Mock())

    def run(*arguments, stdin=None, **given):
        data = json.dumps({"cwd": WORKSPACE} | given).encode() if stdin is None else stdin
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        ran = run_inline(*arguments, store=store)
        assert (ran.out, ran.err[:14]) == ("", "journal hook: ")
        return ran.err

    return run


def test_two_sets_of_hooks_at_once_speak_once(fire, agent, store):
    agent.learn(POOL)
    cursor = {"conversation_id": "c", "workspace_roots": [WORKSPACE]}
    with ThreadPoolExecutor() as pool:
        flags = ([], ["--client", "cursor"])
        said = list(pool.map(lambda each: fire("hook", "session-start", *each, **cursor), flags))
    assert str(said).count(POOL) == 1
    assert [each.head.tool for each in journal.read(store)].count("hook session-start") == 1


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["hook", "session-start"], b""),
        (["hook", "prompt"], b"\xff{not json"),
        (["hook", "prompt"], b"[" * 100_000),
        (["hook", "stop"], b'{"cwd": "relative", "session_id": 7}'),
        (["hook", "session-start", "--bogus"], None),
        (["--bogus", "hook", "session-start"], None),
        (["hook", "lunch"], None),
        (["hook", "session-start", "--client", "emacs"], None),
        (["hook"], None),
        (["hook", "prompt", "--bogus", "--help"], None),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_bad_input_fails_open(fails_open, agent, arguments, stdin):
    agent.remember(POOL)
    assert "Traceback" not in fails_open(*arguments, stdin=stdin)


def test_the_installed_script_fails_open_too():
    script = shutil.which("journal", path=sysconfig.get_path("scripts"))
    done = subprocess.run([script, "hook", "--store"], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
    assert done.stderr.startswith(b"journal hook: Usage")


def test_a_held_lock_shows_no_note_since_nothing_can_be_journalled(
    fails_open, agent, store, monkeypatch
):
    agent.learn(POOL)
    monkeypatch.setattr("server.hooks.command._LOCK_SECONDS", 0.05)
    with find_store(store).log.locked(1):
        assert "lock" in fails_open("hook", "prompt", prompt=POOL)


@pytest.mark.leaves_damage
def test_a_damaged_store_fails_open(fire, agent, store):
    agent.learn(POOL)
    [segment] = (store / "log").iterdir()
    segment.write_bytes(segment.read_bytes().replace(b"pgbouncer", b"pgBouncer"))
    damaged = segment.read_bytes()
    assert list(fire("hook", "prompt", prompt="pgbouncer")) == ["systemMessage"]
    assert segment.read_bytes() == damaged


def test_a_hook_that_is_cut_off_tells_the_user_once_and_the_doctor(agent, store, project):
    agent.learn(POOL)
    hook_failures.record(store, "stop", "An earlier failure, of which nobody was told.")
    command = [sys.executable, "-I", "-c", LATE, "hook", "prompt", "--store", str(store)]
    first, second = (subprocess.run(command, input=b"{}", capture_output=True) for _ in range(2))
    assert "journal doctor" in json.loads(first.stdout)["systemMessage"]
    assert second.returncode == 0
    assert second.stdout == b""
    assert b"cut off" in second.stderr
    assert [failure.cut_off for failure in hook_failures.kept(store)] == [False, True, True]
    log = contents(store / "log")
    timing, failures = hook_checks.findings(find_store(store), project, installed=False)
    assert "session-start" in timing.detail
    assert failures.status == "warning"
    assert "2 of `prompt`" in failures.detail
    assert contents(store / "log") == log


def test_a_deadline_that_passes_during_the_write_does_not_lose_the_note(agent, store):
    agent.learn(POOL)
    script = """
import sys, threading
from server.answering import hook
from server.hooks import allowance
from server.pipeline.recorder import Recorder
run, commit = hook.Hook(), Recorder.commit
allowance.GRACE_SECONDS = 120
def late(*args):
    commit(*args)
    allowance.seconds = lambda event="": 0
    (deadline := threading.Thread(target=run._keep_time)).start()
    deadline.join(0.3)
Recorder.commit = late
run.end(run.answer(sys.argv[1:]))
"""
    command = [sys.executable, "-I", "-c", script, "session-start", "--store", str(store)]
    assert POOL in subprocess.check_output(command, input=json.dumps({"cwd": WORKSPACE}), text=True)


def test_the_doctor_finds_a_hook_that_cannot_finish_in_time(agent, store, project, monkeypatch):
    agent.learn(POOL)
    monkeypatch.setattr(launch, "command", lambda *words: [sys.executable, "-c", LATE, *words])
    [check] = hook_checks.findings(find_store(store), project, installed=True)
    assert check.status == "problem"
    assert "journal replay" in check.fix


@pytest.mark.parametrize("heavy", ["msgspec", "sqlite3", "subprocess"])
def test_a_read_with_nothing_to_say_loads_little(agent, store, project, answer, heavy, monkeypatch):
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)  # Coverage loads sqlite3 itself.
    agent.remember(f"{POOL} in pool.py", workspace_path=str(project))
    who = {"cwd": str(project), "session_id": "s"}
    answer("prompt", who | {"prompt": "Hello"})
    read = who | {"tool_name": "Read", "tool_input": {"file_path": "other.py"}}
    script = WATCHED.replace("mcp", heavy)
    command = [sys.executable, "-I", "-c", script, "hook", "tool", "--store", str(store)]
    done = subprocess.run(command, input=json.dumps(read).encode(), capture_output=True)
    assert done.returncode == 0
    assert done.stdout + done.stderr == b""


def test_a_hook_that_would_wait_for_ever_gives_up_silently(store, monkeypatch):
    monkeypatch.setenv(allowance.SECONDS_VARIABLE, "0.2")
    command = [sys.executable, "-I", "-c", WATCHED, "hook", "prompt", "--store", str(store)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        assert process.wait(120) == 0
        assert process.stdout.read() + process.stderr.read() == b""
