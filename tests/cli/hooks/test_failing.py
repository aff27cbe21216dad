"""A hook that fails loses no work, and the user hears of it."""

import errno
import io
import json
import os
import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest

import journal
from journal import disk
from journal.errors import WriteFailed
from journal.redaction import mask
from journal.store import find_store
from server.answering import hook
from server.hooks import kept_edits
from server.hooks.input import digest
from tests.support.inline import holding
from tests.support.repository import Repository

PIN = "Never edit a migration that has been released"
LINES = "retry_the_job(attempts)\nreport_the_result(job)\n"


@pytest.fixture
def repo(tmp_path, run, monkeypatch):
    repo = Repository(tmp_path / "shop", {"README.md": "A shop\n"})
    monkeypatch.chdir(repo.folder)
    run("learnings", "add", PIN, "--pin")
    return repo


@pytest.fixture
def fire(store, repo, monkeypatch, capsys):
    """The output of a whole hook, failures included, in this process."""
    monkeypatch.setattr(hook, "os", Mock(_exit=sys.exit, path=os.path))
    monkeypatch.setattr(hook, "gc", Mock())
    monkeypatch.setattr(hook.Hook, "_keep_time", Mock())
    monkeypatch.setattr("server.hooks.command._LOCK_SECONDS", 0.02)
    monkeypatch.setattr("server.hooks.command._BRIEFINGS_LOCK_SECONDS", 0.02)

    def run(event, session="one", *flags, **payload):
        data = json.dumps({"session_id": session, "cwd": repo.path} | payload).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        with pytest.raises(SystemExit):
            hook.Hook().run([event, "--store", str(store), *flags])
        return json.loads(capsys.readouterr().out or "{}")

    return run


def written(repo, name, text=LINES):
    """Writes a file, and returns the payload that reports it."""
    repo.write({name: text})
    return {
        "tool_name": "Write",
        "tool_input": {"file_path": f"{repo.path}/{name}"},
        "tool_response": {"type": "create", "content": text},
    }


def edits_in(store):
    """For each event that records work: its actor and its files."""
    worked = (event for event in journal.read(store) if "git" in event.body)
    return [
        (event.head.actor, [file["path"] for file in event.body["git"]["changed"]])
        for event in worked
        if event.head.tool.startswith("hook")
    ]


def to_agent(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.fixture
def fill_the_disk(monkeypatch):
    def fill():
        monkeypatch.setattr(disk, "write", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))

    return fill


def test_an_edit_made_while_the_lock_is_held_is_recorded_later_as_its_own_sessions(
    fire, repo, store, run
):
    with find_store(store).log.locked(1):
        assert fire("tool", **written(repo, "worker.py")) == {}
        fire("tool", agent_id="helper", **written(repo, "other.py", "by_the_subagent()\n"))
    assert edits_in(store) == []
    fire("prompt", "two", prompt="Hello")
    fire("stop")
    assert edits_in(store) == [
        (digest("one"), ["worker.py"]),
        (digest("one\0helper"), ["other.py"]),
    ]
    [line, _] = run("blame", "worker.py", "--json").json["lines"]
    assert line["sessions"] == [digest("one")]
    assert not line["uncertain"]


def test_an_edit_in_a_second_checkout_is_kept_too(fire, repo, store, tmp_path):
    other = Repository(tmp_path / "other", {"README.md": "Another\n"})
    with find_store(store).log.locked(1):
        fire("tool", **written(other, "worker.py"))
    fire("session-start", "two", cwd=other.path)
    assert edits_in(store) == [(digest("one"), ["worker.py"])]


def test_a_kept_edit_goes_to_the_project_that_its_own_hook_was_given(
    fire, repo, store, monkeypatch
):
    monkeypatch.setenv("REASONING_PROJECT", "billing")
    with find_store(store).log.locked(1):
        fire("tool", **written(repo, "worker.py"))
    monkeypatch.setenv("REASONING_PROJECT", "another")
    fire("session-start", "two")
    [edit] = [event for event in journal.read(store) if event.head.tool == "hook tool"]
    assert edit.body["project_name"] == "billing"


def test_a_kept_edit_outlasts_its_worktree(fire, repo, store, run, tmp_path):
    worktree = tmp_path / "worktree"
    repo.git("worktree", "add", str(worktree), "-b", "work")
    payload = written(repo, "worker.py") | {"tool_input": {"file_path": f"{worktree}/worker.py"}}
    (worktree / "worker.py").write_text(LINES)
    with find_store(store).log.locked(1):
        fire("tool", cwd=str(worktree), **payload)
    repo.git("worktree", "remove", "--force", str(worktree))
    fire("session-start", "two")
    [line, _] = run("blame", "worker.py", "--json").json["lines"]
    assert line["sessions"] == [digest("one")]


def test_an_edit_that_a_full_disk_has_lost_shows_as_a_gap(fire, repo, store, run, monkeypatch):
    def write_only_nothing(file, data):
        if data:
            raise OSError(errno.ENOSPC, "No space left")

    fire("session-start")
    with monkeypatch.context() as full:
        full.setattr(disk, "write", write_only_nothing)
        fire("tool", **written(repo, "worker.py"))
        fire("tool", agent_id="helper", **written(repo, "other.py"))
    fire("stop")
    fire("session-end")
    story = run("why", digest("one")).out
    assert "Its changes are not on record" in story
    assert "files:" not in story
    assert not list(store.glob("cache/sessions/*.edit*"))


def after_its_deadline(event, store, payload):
    """The output of a hook that has spent all of its time in waiting for a helper."""
    script = """
import sys, time
from server.answering import hook
from server.hooks import allowance, command
allowance.GRACE_SECONDS = 120
read = hook._payload
hook._payload = lambda: time.sleep(0.1) or read()
command.HookRun.observe = lambda *args: time.sleep(120)
hook.Hook(time.time() - 3600).run(sys.argv[1:])
"""
    command = [sys.executable, "-I", "-c", script, event, "--store", str(store)]
    return subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True).stdout


def test_a_hook_that_begins_after_its_deadline_keeps_its_edit_or_warns(fire, repo, store, run):
    session = {"session_id": "one", "cwd": repo.path}
    assert "without your pins" in after_its_deadline("session-start", store, session)
    after_its_deadline("tool", store, session | written(repo, "worker.py"))
    fire("stop")
    [line, _] = run("blame", "worker.py", "--json").json["lines"]
    assert line["sessions"] == [digest("one")]


def test_an_edit_whose_hook_is_cut_off_is_recorded_once(fire, repo, store):
    payload = {"session_id": "one", "cwd": repo.path, **written(repo, "worker.py")}
    script = """
import sys, time
from server.hooks import allowance, command, kept_edits
from server.answering import hook
allowance.GRACE_SECONDS = 120
keep = kept_edits.keep
kept_edits.keep = lambda *args: time.sleep(0.6) or keep(*args)
command.HookRun.observe = lambda *args: time.sleep(120)
hook.Hook().run(sys.argv[1:])
"""
    done = subprocess.run(
        [sys.executable, "-I", "-c", script, "tool", "--store", str(store)],
        input=json.dumps(payload).encode(),
        capture_output=True,
        env=os.environ | {"REASONING_HOOK_SECONDS": "0.5"},
    )
    assert b"cut off" in done.stderr
    assert edits_in(store) == []
    fire("stop")
    fire("session-end")
    assert edits_in(store) == [(digest("one"), ["worker.py"])]


def test_an_edit_whose_hook_died_after_the_append_is_not_recorded_again(
    fire, repo, store, monkeypatch
):
    with monkeypatch.context() as dying:
        dying.setattr(kept_edits, "discard", Mock())
        fire("tool", **written(repo, "worker.py"))
    assert list(store.glob("cache/sessions/*.edit"))
    fire("tool", **written(repo, "worker.py"))
    assert edits_in(store) == [(digest("one"), ["worker.py"])] * 2
    assert not list(store.glob("cache/sessions/*.edit"))


@pytest.mark.parametrize("is_in_the_log", [True, False])
def test_a_kept_edit_holds_no_text_and_a_redaction_masks_it_and_loses_none(
    fire, repo, store, run, cli, is_in_the_log
):
    if is_in_the_log:
        run("learnings", "add", "The vault is called swordfish_vault")
    with find_store(store).log.locked(1):
        fire("tool", **written(repo, "swordfish_vault.py"))
        fire("tool", **written(repo, "worker.py"))
    assert holding(store / "cache/sessions", "swordfish_vault")
    assert not holding(store, "retry_the_job")
    cli("redact", "--yes", stdin="swordfish_vault")
    fire("stop")
    assert not holding(store, "swordfish_vault")
    assert [paths for _, paths in edits_in(store)] == [["***************.py"], ["worker.py"]]


@pytest.fixture(params=["damage", "a full disk", "a held lock"])
def unwritable(request, store, repo, run, fill_the_disk, cleanup):
    """Returns a part of the cause."""
    run("learnings", "add", "The last event")
    if request.param == "damage":
        [segment] = (store / "log").iterdir()
        segment.write_bytes(segment.read_bytes().replace(b"The last", b"The Last"))
        return "journal repair"
    if request.param == "a full disk":
        fill_the_disk()
        return "No space left"
    cleanup.enter_context(find_store(store).log.locked(1))
    return "lock"


@pytest.mark.leaves_damage
def test_every_session_gets_its_pins_and_a_warning_when_the_log_cannot_be_written(
    unwritable, fire, store
):
    log = [path.read_bytes() for path in (store / "log").iterdir()]
    for session in ("one", "two"):
        output = fire("session-start", session)
        assert PIN in to_agent(output)
        assert "may lack some of your pins and rules" in output["systemMessage"]
        assert unwritable in output["systemMessage"]
    assert PIN in to_agent(fire("subagent-start", agent_id="helper"))
    assert [path.read_bytes() for path in (store / "log").iterdir()] == log


@pytest.mark.leaves_damage
@pytest.mark.parametrize("damage", ["a changed letter", "a lost line", "a repeated line"])
@pytest.mark.parametrize("has_a_cache", [True, False])
def test_a_briefing_from_a_damaged_log_follows_what_came_after_the_damage(
    fire, store, run, cli, damage, has_a_cache
):
    old = run("learnings", "add", "Deploy on Fridays", "--rule", "--json").json["learning_id"]
    run("learnings", "add", "The damaged event")
    run("learnings", "forget", old)
    run("learnings", "add", "Test against swordfish first", "--rule")
    cli("redact", "--yes", stdin="swordfish")
    [segment] = (store / "log").iterdir()
    log = segment.read_bytes()
    [line] = [line for line in log.splitlines(keepends=True) if b"The damaged" in line]
    spoiled = {
        "a changed letter": line.replace(b"The damaged", b"The Damaged"),
        "a lost line": b"",
        "a repeated line": line + line,
    }
    segment.write_bytes(log.replace(line, spoiled[damage]))
    if not has_a_cache:
        shutil.rmtree(store / "cache")
    output = fire("session-start")
    assert "journal repair" in output["systemMessage"]
    assert PIN in to_agent(output)
    assert "Test against ********* first" in to_agent(output)
    assert "Fridays" not in to_agent(output)


@pytest.mark.leaves_damage
def test_a_session_without_its_pins_is_told_once_and_through_the_agent_if_need_be(fire, store):
    [segment] = (store / "log").iterdir()
    segment.write_bytes(segment.read_bytes().replace(b"migration", b"Migration"))
    output = fire("session-start")
    assert "starts without your pins and rules" in output.pop("systemMessage")
    assert output == {}
    assert fire("prompt", prompt="Hello") == {}
    assert "journal repair" in fire("prompt", "running already", prompt="Hello")["systemMessage"]
    assert fire("prompt", "running already", prompt="Hello") == {}
    in_copilot = fire("session-start", "three", "--client", "copilot")
    assert "Tell the user" in in_copilot["additionalContext"]


@pytest.mark.leaves_damage
def test_a_pin_is_not_shown_while_its_redaction_cannot_be_applied(fire, store, run, monkeypatch):
    monkeypatch.setattr("cli.undo.redact._read_secret", lambda: "migration")
    monkeypatch.setattr(mask, "finish", Mock(side_effect=WriteFailed("No space left.")))
    run("redact", "--yes", code=None)
    assert holding(store / "log", "migration")
    output = fire("session-start")
    assert "No space left" in output["systemMessage"]
    assert "migration" not in str(output)


@pytest.mark.parametrize("unseen", [("session-end", {}), ("tool", {"agent_id": "helper"})])
def test_the_warning_of_a_lost_store_waits_for_a_hook_that_shows_it(fire, store, unseen):
    shutil.rmtree(store)
    event, payload = unseen
    assert fire(event, **payload) == {}
    assert "is gone" in fire("session-start", "two")["systemMessage"]


def test_every_session_is_told_of_a_lost_store_until_the_loss_is_accepted(fire, store, run):
    shutil.rmtree(store)
    for session in ("one", "two"):
        assert "is gone" in fire("session-start", session)["systemMessage"]
        assert fire("prompt", session, prompt="Hello") == {}
    assert "is gone" in fire("session-start", "three", "--client", "copilot")["additionalContext"]
    run("doctor", "--accept-loss", code=None)
    assert fire("session-start", "four") == {}
