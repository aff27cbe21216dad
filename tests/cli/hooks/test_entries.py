import json
import shlex
import sys

import pytest

from cli.get_started.doctor import client_checks
from server.clients import launch
from server.clients.dialect import dialect_of
from server.clients.setup.hook_entries import HookEntries

FILES = {
    "codex": (".codex/hooks.json", ".codex/hooks.json"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json"),
    "cursor": (".cursor/hooks.json", ".cursor/hooks.json"),
    "vscode": (".copilot/hooks/journal.json", ".github/hooks/journal.json"),
}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Commands are quoted for sh.")


@pytest.fixture
def checks(project, monkeypatch):
    """What the doctor says of the hooks' entries."""
    monkeypatch.setattr(client_checks, "_handshakes", lambda entries: [])
    return lambda: [c for c in client_checks.findings(None, project) if c.check == "hooks"]


@posix_only
@pytest.mark.parametrize("in_project", [False, True])
@pytest.mark.parametrize("client", FILES)
def test_each_client_gets_entries_in_its_own_shape(
    run, checks, home, project, store, client, in_project
):
    path = (project if in_project else home) / FILES[client][in_project]
    where = ["--project"] * in_project
    run("setup", client, "--hooks", *where)
    written = json.loads(path.read_text())
    line = shlex.join(launch.command("hook", "stop", "--store", str(store), "--client", client))
    name, entry = {
        "codex": ("Stop", {"hooks": [{"type": "command", "command": line, "timeout": 10}]}),
        "gemini": (
            "AfterAgent",
            {"hooks": [{"type": "command", "command": line, "timeout": 10_000}]},
        ),
        "cursor": ("stop", {"command": line, "timeout": 10}),
        "vscode": ("Stop", {"type": "command", "command": line, "timeout": 10}),
    }[client]
    assert written["hooks"][name] == [entry]
    assert written.get("version") == (1 if client == "cursor" else None)
    assert [(each.status, str(path) in each.detail) for each in checks()] == [("ok", True)]
    run("setup", client, "--hooks", *where)
    assert json.loads(path.read_text()) == written
    run("setup", client, "--remove", *where)
    assert not json.loads(path.read_text()).get("hooks")
    assert checks() == []


def test_codex_is_not_asked_for_more_time_than_it_gives_a_sessions_end(run, home):
    run("setup", "codex", "--hooks")
    (entry,) = json.loads((home / FILES["codex"][0]).read_text())["hooks"]["SessionEnd"]
    assert entry["hooks"][0]["timeout"] == 3


def test_a_users_own_cursor_hooks_stay(run, home):
    path = home / ".cursor/hooks.json"
    path.parent.mkdir()
    path.write_text(text := json.dumps({"version": 1, "hooks": {"stop": [{"command": "beep"}]}}))
    run("setup", "cursor", "--hooks")
    theirs, ours = json.loads(path.read_text())["hooks"]["stop"]
    assert theirs["command"] == "beep"
    assert "hook stop" in ours["command"]
    run("setup", "cursor", "--remove")
    assert path.read_text() == text


@posix_only
def test_released_entries_stay_as_they_are_and_gain_the_new_ones(run, checks, home, store):
    def entry(event):
        line = shlex.join([sys.executable, "-I", "-m", "cli", "hook", event, "--store", str(store)])
        return [{"hooks": [{"type": "command", "command": line, "timeout": 10}]}]

    names = {"SessionStart": "session-start", "UserPromptSubmit": "prompt", "Stop": "stop"}
    released = {name: entry(event) for name, event in names.items()}
    path = home / ".claude/settings.json"
    path.parent.mkdir()
    path.write_text(json.dumps({"hooks": released}))
    valid, lacking = checks()
    assert valid.status == "ok"
    assert lacking.status == "warning"
    assert lacking.detail.endswith("PostToolUse, PostToolUseFailure, SubagentStart, SessionEnd")
    run(*lacking.fix.split("`")[1].split()[1:])
    assert checks() == [valid]
    now = json.loads(path.read_text())["hooks"]
    assert now.items() > released.items()


def test_the_doctor_finds_hooks_that_are_switched_off(run, checks, home):
    run("setup", "gemini", "--hooks")
    path = home / ".gemini/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"hooksConfig": {"enabled": False}}))
    assert [(each.status, "hooksConfig" in each.detail) for each in checks()] == [("warning", True)]


@pytest.mark.parametrize("folder", ["C:\\Users\\me\\store", "C:\\Users\\Pat O'Brien\\$store"])
def test_a_command_for_windows_is_known_again(tmp_path, monkeypatch, folder):
    file = HookEntries(tmp_path / "hooks.json", dialect_of("cursor"))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        file.install(folder, only_update=False)
    stores = {launch.split_store(words)[0] for words in file.commands()}
    assert stores == {folder.replace("\\", "/")}
