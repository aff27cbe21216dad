"""Hooks that are no list in a JSON file: OpenCode's plugin, and Codex's config.toml."""

import json
import tomllib

import pytest

from cli.get_started.doctor import client_checks
from server.clients import launch
from tests.cli.get_started.setup.test_setup import write

THEIRS = """\
# Mine
[[hooks.Stop]]
[[hooks.Stop.hooks]]
type = "command"
command = "beep"

# Also mine
[tui]
theme = "dark"
"""
INLINE = '[hooks]\nStop = [{ hooks = [{ type = "command", command = "beep" }] }]\n'


@pytest.fixture
def warnings(project, monkeypatch):
    """What the doctor has against the hooks."""
    monkeypatch.setattr(client_checks, "_handshakes", lambda entries: [])

    def details():
        checks = client_checks.findings(None, project)
        return [check.detail for check in checks if check.check == "hooks" and check.status != "ok"]

    return details


@pytest.fixture
def plugin(home):
    return home / ".config/opencode/plugins/journal.js"


def test_opencode_gets_the_server_and_a_plugin_and_loses_them(run, home, store, plugin, warnings):
    config = write(
        home / ".config/opencode/opencode.jsonc", before := '{\n  // Mine\n  "a": 1\n}\n'
    )
    run("setup", "opencode", "--hooks")
    entry = json.loads(config.read_text().replace("// Mine", ""))["mcp"]["journal"]
    assert entry == {"type": "local", "command": launch.command("serve", "--store", str(store))}
    words = launch.command("hook", "--store", str(store), "--client", "opencode")
    assert json.dumps(words) in plugin.read_text()
    assert warnings() == []
    assert run("setup", "opencode", "--hooks").out.count("already has") == 2
    run("setup", "opencode", "--remove")
    assert config.read_text() == before
    assert not plugin.exists()


def test_opencode_gets_no_plugin_unasked(run, plugin):
    run("setup", "opencode")
    assert not plugin.exists()


def test_an_older_plugin_is_noticed_and_replaced(run, plugin, warnings):
    run("setup", "opencode", "--hooks")
    plugin.write_text(plugin.read_text().replace("session-end", "nothing"))
    assert warnings() == [f"{plugin} lacks this release's hooks"]
    run("setup", "opencode")
    assert warnings() == []


def test_another_plugin_of_that_name_is_left_alone(run, plugin):
    write(plugin, "export const Diary = () => ({});\n")
    assert "another plugin" in run("setup", "opencode", "--hooks", code=1).err
    run("setup", "opencode", "--remove")
    assert plugin.read_text() == "export const Diary = () => ({});\n"


def test_the_file_that_vs_code_was_given_lacks_hooks_only_for_copilot(run, warnings):
    run("setup", "vscode", "--hooks")
    assert warnings() == []
    run("setup", "copilot")
    [warning] = warnings()
    assert warning.endswith("lacks our hook for UserPromptSubmit, SessionEnd")


@pytest.mark.parametrize("theirs", [THEIRS, INLINE], ids=["tables", "inline"])
def test_codexs_hooks_go_beside_the_users_own(run, home, warnings, theirs, tmp_path):
    config = write(home / ".codex/config.toml", theirs)
    run("setup", "codex", "--hooks")
    assert not (home / ".codex/hooks.json").exists()
    first, second = tomllib.loads(config.read_text())["hooks"]["Stop"]
    assert first["hooks"][0]["command"] == "beep"
    assert "hook stop" in second["hooks"][0]["command"]
    assert warnings() == []
    run("setup", "codex", store=tmp_path / "moved")
    assert config.read_text().count("moved") == 7
    run("setup", "codex", "--remove")
    assert config.read_text() == theirs


def test_codexs_hooks_move_once_the_user_has_some_in_the_other_file(run, home, warnings):
    run("setup", "codex", "--hooks")
    config = home / ".codex/config.toml"
    config.write_text(f'{config.read_text()}\n[hooks.state."a hook"]\nenabled = true\n')
    assert warnings() == []
    config.write_text(THEIRS + config.read_text())
    [warning] = warnings()
    assert "hooks in both" in warning
    run("setup", "codex")
    assert warnings() == []
    assert "hook stop" in config.read_text()
    assert not json.loads((home / ".codex/hooks.json").read_text()).get("hooks")
