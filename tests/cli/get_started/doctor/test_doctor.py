import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from cli.get_started.doctor import client_checks, store_checks
from journal import __version__
from journal.store import find_store
from server.clients import launch
from server.clients.setup import handshake
from tests.support.inline import SAMPLES, contents
from tests.support.repository import Repository


@pytest.fixture
def ailments(run, monkeypatch):
    """What is not ok, by check. Without the handshake, which has tests of its own."""
    monkeypatch.setattr(client_checks, "_handshakes", lambda entries: ())
    run("setup", "cursor")

    def examine(code=1, **options):
        report = run("doctor", "--json", code=code, **options).json
        found = [each for each in report["checks"] if each["status"] != "ok"]
        assert report["ok"] == (code == 0)
        assert all(each["mend"] for each in found)
        return {each["check"]: f"{each['detail']} {each['mend']}" for each in found}

    return examine


def configure(path, **entry):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"mcpServers": {"journal": entry}}))


def test_hooks_that_a_variable_turns_off_are_found(ailments, run, agent, monkeypatch):
    agent.learn("A lesson")
    run("setup", "cursor", "--hooks")
    monkeypatch.setenv("REASONING_HOOKS", "off")
    assert "REASONING_HOOKS" in ailments(code=0)["hooks"]


def test_hooks_that_a_repository_turns_off_are_found(ailments, run, agent, tmp_path, monkeypatch):
    agent.learn("A lesson")
    run("setup", "cursor", "--hooks")
    repository = Repository(tmp_path / "shop", {"a.py": ""})
    repository.git("config", "journal.hooks", "false")
    monkeypatch.chdir(repository.folder)
    assert "--unset journal.hooks" in ailments(code=0)["hooks"]


def test_a_sound_installation_passes_every_check_and_is_not_changed(run, agent, store):
    agent.learn("A lesson")
    run("setup", "claude-code", "--hooks")
    run("setup", "codex")
    log = contents(store / "log")
    checks = {each["check"]: each for each in run("doctor", "--json").json["checks"]}
    names = "store permissions integrity cache lock writing claude-code codex hooks handshake"
    assert {name: each["status"] for name, each in checks.items()} == dict.fromkeys(
        names.split(), "ok"
    )
    assert f"30 tools from journal {__version__}" in checks["handshake"]["detail"]
    assert contents(store / "log") == log


def test_an_empty_home_is_told_to_set_up_and_a_cloned_command_is_not_run(run, store, project):
    assert "journal setup CLIENT" in next(client_checks.findings(None, project)).fix
    code = f"open({str(project / 'ran')!r}, 'w')"
    configure(project / ".mcp.json", command=sys.executable, args=["-c", code, "journal", "serve"])
    assert "as started by this installation" in run("doctor").out
    assert not (project / "ran").exists()
    assert not store.exists()


def test_a_server_that_does_not_start_is_quoted(run, home):
    program, *arguments = launch.command("serve", "--tools", "magic")
    configure(home / ".cursor/mcp.json", command=program, args=arguments)
    assert "not 'magic'" in run("doctor", store=None, code=1).out


def test_a_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(handshake, "_SECONDS", 0.2)
    with pytest.raises(handshake.NoAnswer, match="gave no answer in"):
        handshake.shake([sys.executable, "-c", "import time; time.sleep(600)"], {})


@pytest.mark.leaves_damage
def test_damage_is_found(ailments, agent, store):
    agent.learn("A lesson")
    [segment] = (store / "log").iterdir()
    segment.write_bytes(segment.read_bytes().replace(b"A lesson", b"A lessen"))
    assert all(each in ailments()["integrity"] for each in ("line 3", "journal repair"))


def test_a_cache_that_differs_is_found_and_its_fix_works(ailments, agent, run, store):
    agent.learn("A lesson")
    agent.close()
    with closing(sqlite3.connect(next(store.glob("cache/*/state-*.db")))) as db, db:
        db.execute("UPDATE items SET live = 0")
    assert "journal replay" in ailments()["cache"]
    run("replay")
    assert ailments(code=0) == {}


def test_a_held_lock_is_found(ailments, agent, store, monkeypatch):
    agent.learn("A lesson")
    monkeypatch.setattr(store_checks, "_LOCK_SECONDS", 0.05)
    with find_store(store).log.locked(1):
        assert list(ailments()) == ["lock"]


@pytest.mark.skipif(sys.platform == "win32", reason="Modes are POSIX's.")
def test_an_old_store_that_others_can_enter_gets_two_warnings(ailments, store):
    shutil.copytree(SAMPLES / "reasoning_storage", store)
    store.chmod(0o755)
    found = ailments(code=0)
    assert "chmod 700" in found["permissions"]
    assert f"Run `journal import {store.resolve()}" in found["old files"]


def test_a_store_that_cannot_be_found_is_a_finding_like_any_other(ailments):
    assert "A store is a folder" in ailments(store="mysql://localhost/j")["store"]


def test_a_store_that_is_a_file_is_found(ailments, store):
    store.write_text("")
    assert "is a file" in ailments()["permissions"]


def test_clients_with_different_stores_are_found_and_the_fix_works(ailments, run, store, tmp_path):
    run("setup", "codex", store=tmp_path / "other")
    assert f"`journal setup codex --store {store.resolve()}`" in ailments()["clients"]
    run("setup", "codex")
    assert ailments(code=0) == {}
    assert f"--store {store.resolve()}" in ailments(code=0, store=None)["clients"]


def test_a_projects_own_store_is_only_a_warning(ailments, home, project):
    local = {"command": sys.executable, "args": launch.command("serve")[1:]}
    projects = {project.as_posix(): {"mcpServers": {"journal": local}}}
    (home / ".claude.json").write_text(json.dumps({"projects": projects}))
    assert "claude-code in this project" in ailments(code=0)["clients"]


@pytest.mark.parametrize(
    ("changes", "code", "cause"),
    [
        ({"command": "/gone/python"}, 1, "/gone/python is not there"),
        ({"args": launch.command("serve", "--store", "here")[1:]}, 1, "relative"),
        ({"disabled": True}, 0, "switched off"),
        ({"args": ["diary.py"]}, 0, "another program"),
    ],
)
def test_a_faulty_entry_is_found(ailments, home, changes, code, cause):
    path = home / ".cursor/mcp.json"
    configure(path, **json.loads(path.read_text())["mcpServers"]["journal"] | changes)
    assert cause in ailments(code=code)["cursor"]


def test_a_config_that_its_client_cannot_read_is_found(ailments, run, home):
    run("setup", "claude-code")
    (home / ".claude.json").write_text("// Mine.\n" + (home / ".claude.json").read_text())
    (home / ".cursor/mcp.json").write_text("{\n,")
    found = ailments()
    assert "takes neither" in found["claude-code"]
    assert "line 2" in found["cursor"]


def test_a_password_in_a_config_is_found_and_not_shown(ailments, run, home):
    arguments = launch.command("serve", "--store", "postgresql://ann:hunter2@localhost/j")[1:]
    configure(home / ".cursor/mcp.json", command=sys.executable, args=arguments)
    assert ".pgpass" in ailments(code=0)["cursor"]
    assert "hunter2" not in run("doctor").out


@pytest.mark.skipif(sys.platform == "win32", reason="The limit on a file's size is POSIX's.")
def test_a_full_disk_is_not_blamed_on_the_cache(cli, store):
    cli("learnings", "add", "A lesson", "--global")
    doctor = launch.command("doctor", "--json", "--store", str(store))
    full = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *doctor]
    report = json.loads(subprocess.run(full, capture_output=True, timeout=120).stdout)
    checks = {each["check"]: each for each in report["checks"]}
    assert checks["writing"]["status"] == "problem"
    assert checks["cache"]["status"] == "warning"
    assert "cannot be checked" in checks["cache"]["detail"]
