"""On a Python whose SQLite is too old, every way in names the version that is needed."""

import io
import json

import pytest

from journal import JournalError
from server.answering import hook
from tests.support.inline import contents, run_inline

CAUSE = "This Python has SQLite 3.32.3, and reasoning-journal needs 3.34 or later."


@pytest.fixture(autouse=True)
def old_sqlite(agent, monkeypatch):
    """The store was written with a newer one."""
    agent.learn("The pool is small")
    monkeypatch.setattr("sqlite3.sqlite_version", "3.32.3")
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 32, 3))


@pytest.mark.parametrize("command", ["search pool", "learnings add Lesson", "audit", "replay"])
def test_a_command_that_needs_sqlite_says_so(store, command):
    assert CAUSE in run_inline(*command.split(), store=store, code=1).err


def test_the_log_can_still_be_verified(store):
    assert run_inline("verify", store=store).out.startswith("OK")


def test_setup_writes_no_config_for_an_installation_that_cannot_work(store, home):
    before = contents(home)
    assert CAUSE in run_inline("setup", "cursor", store=store, code=1).err
    assert contents(home) == before


def test_the_doctor_finds_it_before_there_is_a_store(tmp_path):
    report = run_inline("doctor", "--json", store=tmp_path / "new", code=1).json
    assert [(check["check"], check["detail"]) for check in report["checks"]] == [("sqlite", CAUSE)]


@pytest.mark.parametrize(
    ("tool", "arguments"), [("journal_status", {}), ("verify", {"concern": "x"})]
)
def test_a_server_gives_it_in_each_reply(new_agent, tool, arguments):
    reply = json.loads(new_agent().send(tool, arguments).blocks[0])
    assert reply["code"] == "sqlite_too_old"
    assert CAUSE in reply["error"]


def test_a_hook_gives_it_as_its_failure(store, tmp_path, monkeypatch):
    payload = {"session_id": "one", "cwd": str(tmp_path), "hook_event_name": "SessionStart"}
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())))
    with pytest.raises(JournalError, match=CAUSE):
        hook.Hook().answer(["session-start", "--store", str(store)])
