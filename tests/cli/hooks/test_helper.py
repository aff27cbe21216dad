"""Hooks that are handed to the helper of a real server."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import pytest

import journal
from journal.store import find_store
from server.helper import handover, keeping
from tests.support import helper
from tests.support.helper import RAN_BY_ITSELF
from tests.support.repository import Repository

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds the helper as Linux can")
POOL = "The pgbouncer pool drops prepared statements in transaction mode"
ASKED = "Why does pgbouncer drop prepared statements?"


@pytest.fixture
def repo(tmp_path, agent):
    repo = Repository(tmp_path / "shop", {"pool.py": "size = 1\n"})
    agent.remember(POOL, workspace_path=repo.path, files=["pool.py"])
    agent.remember("Prices are in cents", workspace_path=repo.path)
    return repo


@pytest.fixture
def start(store, repo):
    """Starts a hook in the repository's folder."""

    def start_hook(event, payload, *, folder=repo.path, through=(), **variables):
        process = subprocess.Popen(
            [*through, *helper.watched_hook(event, "--store", store)],
            cwd=folder,
            env=os.environ | variables,
            text=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
        process.stdin.write(json.dumps(payload))
        process.stdin.close()
        return process

    return start_hook


def finish(process, *, status=0):
    with process:
        output, errors = process.stdout.read(), process.stderr.read()
    assert process.returncode == status, errors
    return output + errors


@pytest.fixture
def ask(start):
    """What a new session is told at a prompt."""

    def prompt(*, status=0, **options):
        payload = {"session_id": os.urandom(4).hex(), "prompt": ASKED}
        return finish(start("prompt", payload, **options), status=status)

    return prompt


@pytest.fixture
def served(new_server, repo):
    """The id of the helper's process."""
    keeping.ask_for_one()
    new_server()
    return helper.wait_for_one()


def hooks_in(store):
    return [event.head.tool for event in journal.read(store) if event.head.tool.startswith("hook")]


def test_a_helper_is_kept_once_a_hook_has_run_and_as_long_as_any_server(new_server, ask, home):
    first = new_server()
    first.hello()
    assert not (home / ".cache").exists()
    by_itself = ask(status=RAN_BY_ITSELF)
    first_helper = helper.wait_for_one()
    assert POOL in by_itself
    assert ask() == by_itself
    second = new_server()
    second.hello()
    assert helper.running() == first_helper
    first.process.kill()
    helper.wait_until(lambda: helper.running() not in (None, first_helper), "another takes over")
    assert ask() == by_itself
    second.close()
    assert helper.running() is None
    assert ask(status=RAN_BY_ITSELF) == by_itself


def test_each_hook_has_its_own_folder_variables_and_errors(
    monkeypatch, new_server, ask, start, tmp_path
):
    keeping.ask_for_one()
    with monkeypatch.context() as servers_own:
        servers_own.setenv("REASONING_PROJECT", "the-servers")
        new_server()
    helper.wait_for_one()
    assert POOL in ask()
    assert ask(folder=tmp_path) == ""
    assert ask(REASONING_HOOKS="off") == ""
    assert POOL in ask()
    assert finish(start("lunch", {})).startswith("journal hook: Usage")


def test_a_hook_with_its_input_closed_still_ends_well(served, store):
    command = [sys.executable, "-I", "-m", "cli", "hook", "prompt", "--store", str(store)]
    done = subprocess.run(["sh", "-c", '"$@" <&-', "sh", *command], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


def test_the_helper_holds_nothing_of_a_hook_or_a_store(served, ask, start, agent, cli, repo):
    secret = "swordfish-" + os.urandom(8).hex()
    agent.remember(f"pgbouncer drops prepared statements for {secret}", workspace_path=repo.path)
    assert secret in ask(OF_THIS_HOOK=secret)
    memory = memory_of(served)
    assert os.environb[b"HOME"] in memory
    assert secret.encode() not in memory
    cli("redact", "--yes", stdin=secret)
    after = ask()
    assert POOL in after
    assert secret not in after


def memory_of(pid):
    """What our own descendant has written to."""
    parts = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, rights = line.split()[:2]
            if rights.startswith("rw"):
                first, last = (int(address, 16) for address in span.split("-"))
                parts.append(os.pread(memory.fileno(), last - first, first))
    return b"".join(parts)


def test_a_hook_keeps_its_deadline_and_one_that_was_given_up_records_nothing(
    served, ask, start, store
):
    with find_store(store).log.locked(1):
        cut_off = finish(start("session-start", {"session_id": "a"}, REASONING_HOOK_SECONDS="0.3"))
        assert "cut off after 0.3 seconds" in cut_off
        with start("session-start", {"session_id": "b"}) as given_up:
            wait_for_the_lock(served, store)
            given_up.kill()
    helper.wait_until(lambda: not helper.forks_of(served), "the fork ends")
    assert hooks_in(store) == []
    finish(start("session-start", {"session_id": "b"}))
    assert hooks_in(store) == ["hook session-start"]


def wait_for_the_lock(served, store):
    """Returns the fork that is waiting for the log's lock."""

    def waiting():
        for fork in helper.forks_of(served):
            with suppress(OSError):  # It has closed a file meanwhile.
                opened = map(os.path.realpath, Path(f"/proc/{fork}/fd").glob("*"))
                if str(store / "lock") in opened:
                    return fork
        return None

    return helper.wait_until(waiting, "a hook waits for the lock")


def test_a_hook_whose_fork_is_killed_before_it_writes_runs_by_itself(served, start, store):
    with find_store(store).log.locked(1):
        hook = start("session-start", {"session_id": "a"})
        helper.kill(wait_for_the_lock(served, store))
    assert "cents" in finish(hook, status=RAN_BY_ITSELF)


def test_a_helper_that_is_suspended_or_open_to_others_is_passed_over(served, ask, store):
    os.kill(served, signal.SIGSTOP)
    try:
        assert POOL in ask(status=RAN_BY_ITSELF)
    finally:
        os.kill(served, signal.SIGCONT)
    assert POOL in ask()
    os.chmod(handover.folder(), 0o755)
    assert POOL in ask(status=RAN_BY_ITSELF)
    assert hooks_in(store) == ["hook prompt"] * 3


def test_the_helper_lets_no_process_out_of_a_sandbox(served, ask):
    if "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
        pytest.skip("the tests are confined in the same way")
    # PR_SET_NO_NEW_PRIVS, which Landlock and seccomp need first.
    script = "import ctypes, os, sys; ctypes.CDLL(None).prctl(38, {}, 0, 0, 0); "
    script += "os.execv(sys.argv[1], sys.argv[1:])"
    assert POOL in ask(through=[sys.executable, "-c", script.format(0)])
    assert POOL in ask(through=[sys.executable, "-c", script.format(1)], status=RAN_BY_ITSELF)


def test_an_upgrade_ends_the_helper(tmp_path, ask, cleanup):
    upgraded = tmp_path / "upgraded.py"
    upgraded.touch()
    script = f"""
import journal.version
from server.answering import preloaded as helper
journal.version.__file__ = {str(upgraded)!r}
helper.forking.serve(helper._run_hook)
"""
    keeping.ask_for_one()
    command = [sys.executable, "-I", "-c", script]
    process = cleanup.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
    helper.wait_for_one()
    assert POOL in ask()
    upgraded.write_text("__version__ = '9'")
    assert POOL in ask(status=RAN_BY_ITSELF)
    assert process.wait(120) == 0


@contextmanager
def helper_that_dies_while_writing():
    def serve():
        with listener.accept()[0] as connection, connection.makefile("rb") as request:
            connection.sendall(handover.READY)
            request.read()
            connection.sendall(handover.WRITING)

    keeping.ask_for_one()
    with socket.socket(socket.AF_UNIX) as listener:
        with chdir(handover.folder()):
            listener.bind(handover.socket_name())
        listener.listen()
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield
        thread.join()


def test_a_hook_that_may_have_written_does_not_run_again_and_says_so(start, store, cli, repo):
    cli("learnings", "--workspace", repo.path, "add", "Never edit a migration", "--pin")
    with helper_that_dies_while_writing():
        said = finish(start("session-start", {"session_id": "a"}), status=RAN_BY_ITSELF)
    assert "Never edit a migration" in said
    assert "was killed" in said
    assert hooks_in(store) == []


def test_the_helper_has_loaded_all_that_hooks_import(store, repo, cli):
    cli("learnings", "--workspace", repo.path, "add", "Never edit a migration", "--pin")
    file = {"file_path": f"{repo.path}/pool.py"}
    made = {"type": "create", "content": "size = 2\n"}
    shell = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    hooks = [
        ("session-start", {}),
        ("prompt", {"prompt": ASKED}),
        ("tool", {"tool_name": "Write", "tool_input": file, "tool_response": made}),
        ("tool", shell | {"error": "Exit code 1\nError: no such table"}),
        ("stop", {}),
        ("session-end", {}),
    ]
    script = """
import io, json, sys
from server.answering import preloaded as helper
helper.preload()
loaded = set(sys.modules)
for event, payload in json.load(sys.stdin):
    data = json.dumps(payload | {"session_id": "s"}).encode()
    sys.stdin = io.TextIOWrapper(io.BytesIO(data))
    helper.Hook().answer([event, "--store", sys.argv[1]])
print(*sorted(sys.modules.keys() - loaded))
"""
    command = [sys.executable, "-I", "-c", script, str(store)]
    missing = subprocess.check_output(command, input=json.dumps(hooks), text=True, cwd=repo.path)
    assert missing.strip() == ""
    assert "hook tool" in hooks_in(store)
