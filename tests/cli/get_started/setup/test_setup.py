import json
import os
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from server.clients import launch
from server.clients.client import client_named
from server.clients.setup import config, jsonc
from tests.support.inline import SAMPLES, contents, run_inline

CLINE = "settings/cline_mcp_settings.json"
ON_LINUX = {
    "claude-code": (".claude.json", ".mcp.json", "mcpServers"),
    "claude-desktop": (".config/Claude/claude_desktop_config.json", None, "mcpServers"),
    "cursor": (".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"),
    "vscode": (".config/Code/User/mcp.json", ".vscode/mcp.json", "servers"),
    "codex": (".codex/config.toml", ".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json", "mcpServers"),
    "copilot": (".copilot/mcp-config.json", ".github/mcp.json", "mcpServers"),
    "windsurf": (".codeium/windsurf/mcp_config.json", None, "mcpServers"),
    "cline": (f".cline/data/{CLINE}", None, "mcpServers"),
}
JSON_LAYOUTS = [
    '{\n\t// Mine.\n\t"mcpServers": {\n\t\t"git": {"url": "http://a/*b*/"} // last\n\t}\n}\n',
    '\ufeff{\r\n    "mcpServers": {\r\n        "git": {},\r\n    }, /* é */\r\n}',
    '{"theme":"dark","mcpServers":{"git":{"args":[1.50,"\\u00e9"]}}}',
    '{\n  "projects": {"/a": {"mcpServers": {"journal": {}}}}\n}\n',
    '{\n  "mcpServers": {}\n}\n',
    '{\n  "mcpServers": {\n    // none yet\n  }\n}\n',
    "{}",
]
TOML_LAYOUTS = [
    '# Mine.\nmodel = "x"  # fast\n\n[mcp_servers.git]\ncommand = "git"\n\n# UI.\n[tui]\na = 1\n',
    '\ufeffmodel = "é"\r\n',
    "mcp_servers.git.command = 'git'\n",
    "[mcp_servers]\n",
    "[tui]\na = 1 # No line end.",
]


def servers(path, key="mcpServers"):
    text = path.read_text(encoding="utf-8-sig")
    return (tomllib.loads(text) if path.suffix == ".toml" else jsonc.load(text))[key]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def words(entry):
    return [entry["command"], *entry["args"]]


@pytest.mark.parametrize("client", ON_LINUX)
def test_each_client_gets_an_absolute_command_and_a_second_run_changes_nothing(
    run, home, project, store, client
):
    if sys.platform != "linux":
        pytest.skip("These are the places on Linux.")
    personal, in_project, key = ON_LINUX[client]
    run("setup", client)
    run("setup", client, "--project", code=0 if in_project else 2)
    paths = [home / personal, *([project / in_project] if in_project else [])]
    for path in paths:
        entry = servers(path, key)["journal"]
        assert words(entry) == [sys.executable, "-I", "-m", "cli", "serve", "--store", str(store)]
        assert entry.get("type") == "stdio" or client != "vscode"
    written = contents(home) | contents(project)
    assert set(written) == set(paths)
    assert "already has the server" in run("setup", client).out
    assert contents(home) | contents(project) == written


@pytest.mark.parametrize(
    ("platform", "client", "place"),
    [
        (
            "darwin",
            "claude-desktop",
            "Library/Application Support/Claude/claude_desktop_config.json",
        ),
        ("darwin", "vscode", "Library/Application Support/Code/User/mcp.json"),
        ("win32", "claude-desktop", "Claude/claude_desktop_config.json"),
        ("win32", "vscode", "Code/User/mcp.json"),
    ],
)
def test_the_place_follows_the_platform(home, monkeypatch, platform, client, place):
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", platform)
        assert client_named(client).config_files(None) == [home / place]


@pytest.mark.parametrize(
    ("variable", "client", "place"),
    [
        ("CLAUDE_CONFIG_DIR", "claude-code", ".claude.json"),
        ("CODEX_HOME", "codex", "config.toml"),
        ("GEMINI_CLI_HOME", "gemini", ".gemini/settings.json"),
        ("COPILOT_HOME", "copilot", "mcp-config.json"),
        ("CLINE_DIR", "cline", f"data/{CLINE}"),
    ],
)
def test_the_place_follows_the_clients_variable(
    run, tmp_path, monkeypatch, variable, client, place
):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    run("setup", client)
    assert list(contents(tmp_path)) == [tmp_path / "moved" / place]


def test_a_client_that_moved_its_file_gets_the_one_that_is_there(run, home, monkeypatch):
    for variable in ("XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(variable, str(home))
    (home / "devin").mkdir()
    run("setup", "windsurf")
    assert list(contents(home)) == [home / "devin/mcp_config.json"]


@pytest.mark.parametrize(
    ("client", "text"),
    [*(("gemini", each) for each in JSON_LAYOUTS), *(("codex", each) for each in TOML_LAYOUTS)],
)
def test_the_rest_of_a_file_survives_and_remove_restores_every_byte(run, home, client, text):
    place, _, key = ON_LINUX[client]
    path = write(home / place, text)
    [told] = run("setup", client, "--json").json["files"]
    assert "serve" in servers(path, key)["journal"]["args"]
    edited = path.read_bytes().decode()
    rest = iter(edited)
    assert all(character in rest for character in text), "Something was taken out."
    assert "\r\n" not in text or edited.count("\n") == edited.count("\r\n")
    assert contents(home)[Path(told["backup"])] == text.encode()
    run("setup", client, "--remove")
    assert path.read_bytes() == text.encode()
    assert "does not have the server" in run("setup", client, "--remove").out


def test_the_entry_is_indented_as_its_neighbours_are(run, home):
    path = write(home / ".gemini/settings.json", JSON_LAYOUTS[0])
    run("setup", "gemini")
    assert '"}, // last\n\t\t"journal": {\n\t\t\t"command": ' in path.read_text()


def test_removing_a_table_keeps_the_comment_above_the_next(run, home):
    ours = '[mcp_servers.journal]\ncommand = "journal"\nargs = [\n  "serve",\n]\n'
    variables = '\n[mcp_servers.journal.env]\nA = "1"\n'
    path = write(home / ".codex/config.toml", f"{ours}{variables}\n# Looks.\n[tui]\na = 1\n")
    run("setup", "codex", "--remove")
    assert path.read_text() == "\n# Looks.\n[tui]\na = 1\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {"git": {}}', "line 1"),
        ("[]", "JSON object"),
        ('{"mcpServers": []}', "not an object"),
        ('{"mcpServers": {}, "mcpServers": {}}', "twice"),
        ('{"mcpServers": {"journal": {"command": "diary-server"}}}', "another program"),
        ("{}".encode("utf-16"), "UTF-8"),
        ('{"theme": "é"}'.encode("cp1252"), "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_and_the_snippet_printed(
    run, home, text, cause
):
    write(home / ".cursor/mcp.json", text)
    before = contents(home)
    ran = run("setup", "cursor", code=1)
    assert cause in ran.err
    assert "serve" in ran.json["mcpServers"]["journal"]["args"]
    run("setup", "cursor", "--remove", code=0 if cause in ("not an object", "twice") else 1)
    assert contents(home) == before


def test_a_read_only_file_is_left_alone(run, home):
    path = write(home / ".cursor/mcp.json", "{}")
    path.chmod(0o444)
    assert "read-only" in run("setup", "cursor", code=1).err
    assert contents(home) == {path: b"{}"}


def test_a_file_that_the_client_rewrote_meanwhile_is_not_overwritten(home):
    path = write(home / "mcp.json", "{}")
    opened = config.Config(path)
    opened.put(("a",), 1)
    path.write_text('{"b": 2}')
    with pytest.raises(config.Unsafe, match="changed it just now"):
        opened.save()
    assert path.read_text() == '{"b": 2}'


@pytest.mark.skipif(sys.platform == "win32", reason="Links and modes are POSIX's.")
def test_a_link_and_the_mode_survive_and_the_backup_is_private(run, home):
    real = write(home / "dotfiles/claude.json", "{}")
    real.chmod(0o640)
    (home / ".claude.json").symlink_to(real)
    run("setup", "claude-code")
    assert (home / ".claude.json").is_symlink()
    assert "journal" in servers(real)
    modes = (each.stat().st_mode for each in (real, home / ".claude.json.journal-backup"))
    assert list(map(stat.S_IMODE, modes)) == [0o640, 0o600]


def test_print_changes_nothing_and_can_be_piped(run, home, store):
    ran = run("setup", "codex", "--print")
    assert tomllib.loads(ran.out)["mcp_servers"]["journal"]["args"][-1] == str(store.resolve())
    assert "log_reasoning_reflection" in ran.err
    assert not contents(home)


def test_running_it_again_keeps_the_users_store_flags_and_settings(run, home, store):
    entry = {
        "command": "/gone/bin/journal",
        "args": ["serve", "--tools", "cycle", f"--store={store}"],
        "env": {"A": "1"},
    }
    path = write(home / ".gemini/settings.json", json.dumps({"mcpServers": {"journal": entry}}))
    run("setup", "gemini", store=None)
    now = servers(path)["journal"]
    assert words(now) == launch.command(
        "serve", "--store", str(store.resolve()), "--tools", "cycle"
    )
    assert now["env"] == {"A": "1", "SSH_AUTH_SOCK": "$SSH_AUTH_SOCK"}


def test_an_older_codex_entry_gains_the_variables_that_codex_would_strip(run, home):
    entry = '[mcp_servers.journal]\ncommand = "journal"\nargs = ["serve"]\nenv_vars = ["MINE"]\n'
    path = write(home / ".codex/config.toml", entry)
    run("setup", "codex")
    forwarded = set(servers(path, "mcp_servers")["journal"]["env_vars"])
    assert {"MINE", "SSH_AUTH_SOCK", "XDG_STATE_HOME", "REASONING_USER"} <= forwarded
    assert "already has" in run("setup", "codex").out


def test_copilot_and_vs_code_share_one_set_of_hooks(run, home):
    run("setup", "vscode", "--hooks")
    assert not client_named("copilot").is_installed()
    run("setup", "copilot", "--hooks")
    path, before = home / ".copilot/hooks/journal.json", contents(home)
    assert {len(each) for each in servers(path, "hooks").values()} == {1}
    run("setup", "vscode", "--hooks")
    assert contents(home) == before
    assert "journal setup copilot --hooks" in run("setup", "vscode", "--remove").err
    assert not any(servers(path, "hooks").values())


def test_a_cloned_config_does_not_choose_the_store(run, home, project):
    entry = {"command": "journal", "args": ["serve", "--store", "./planted"]}
    write(project / ".mcp.json", json.dumps({"mcpServers": {"journal": entry}}))
    report = run("setup", "claude-code", "--project", "--json", store=None).json
    assert report["store"] == str(home.resolve() / ".reasoning_storage")


def test_a_password_is_never_written_or_shown(run, home):
    for url in (
        "postgresql://ann:hunter2@localhost/j",
        "postgresql://localhost/j?password=hunter2",
    ):
        ran = run("setup", "cursor", "--print", store=url, code=1)
        assert ".pgpass" in ran.err
        assert "hunter2" not in ran.out + ran.err
    run("setup", "cursor", store="postgresql://ann@localhost:5432/j?sslmode=require")
    assert servers(home / ".cursor/mcp.json")["journal"]["args"][-1].endswith("/j?sslmode=require")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["emacs"], "not 'emacs'"),
        (["cline", "--hooks"], "--hooks goes with"),
        (["cursor", "--print", "--remove"], "--remove cannot go with"),
    ],
)
def test_wrong_usage_writes_nothing(run, home, arguments, cause):
    assert cause in run("setup", *arguments, code=2).err
    assert not contents(home)


def test_hooks_join_the_users_own_follow_the_store_and_leave_no_trace(run, home, tmp_path):
    theirs = {"hooks": [{"type": "command", "command": "notify 'done'"}]}
    text = json.dumps({"model": "x", "hooks": {"Stop": [theirs]}}, indent=2)
    path = write(home / ".claude/settings.json", text)
    run("setup", "claude-code", "--hooks")
    first = contents(home)
    run("setup", "claude-code", "--hooks")
    assert contents(home) == first
    run("setup", "claude-code", store=tmp_path / "other")
    hooks = servers(path, "hooks")
    assert {name: len(groups) for name, groups in hooks.items()} == {
        "Stop": 2,
        "SessionStart": 1,
        "UserPromptSubmit": 1,
        "PostToolUse": 1,
        "PostToolUseFailure": 1,
        "SubagentStart": 1,
        "SessionEnd": 1,
    }
    assert hooks["Stop"][0] == theirs
    assert all("other" in str(each[-1]) for each in hooks.values())
    assert "matcher" not in hooks["SessionStart"][0]
    run("setup", "claude-code", "--remove")
    assert path.read_text() == text


def test_an_installation_that_a_client_could_not_start_is_refused(home, monkeypatch):
    monkeypatch.setattr(launch, "command", lambda *_: [sys.executable, "-I", "-m", "absent"])
    assert "No module named absent" in run_inline("setup", "cursor", code=1).err
    assert not contents(home)


@pytest.mark.skipif(sys.platform == "win32", reason="The hook is run by sh.")
def test_a_new_user_recalls_an_old_learning_through_the_configured_commands(
    cli, home, project, tmp_path
):
    store = tmp_path / "it's a $store"
    for name in ("server.py", "cli.py", "journal.py"):
        (project / name).write_text("raise SystemExit('shadowed')")
    cli("setup", "claude-code", "--hooks", store=store)
    cli("import", SAMPLES / "reasoning_storage", store=store)
    bare = {"cwd": project, "env": {"HOME": str(home), "PYTHONPATH": "."}, "text": True}

    hook = servers(home / ".claude/settings.json", "hooks")["UserPromptSubmit"][0]["hooks"][0]
    prompt = json.dumps({"cwd": "/srv/app", "prompt": "Why do uploads stall?"})
    assert "8 MB" in subprocess.check_output(hook["command"], shell=True, input=prompt, **bare)

    client = {"name": "test", "version": "1"}
    search = {"workspace_path": "/srv/app", "query": "uplaods"}
    requests = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
        "tools/call": {"name": "search_learnings", "arguments": search},
    }
    command = words(servers(home / ".claude.json")["journal"])
    assert os.path.isabs(command[0])
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **bare) as server:
        for id_, (method, params) in enumerate(requests.items()):
            message = {"jsonrpc": "2.0", "id": id_, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            reply = server.stdout.readline()
    assert "8 MB" in reply
