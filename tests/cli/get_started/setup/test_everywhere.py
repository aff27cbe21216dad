"""`journal setup` without a client."""

import io
import json

import pytest

from cli.common import consent
from cli.get_started.doctor import hook_checks
from journal import __version__
from server.clients.known.claude_code.memory import project_name
from server.clients.setup import handshake
from tests.cli.get_started.setup.test_setup import servers, write
from tests.support.inline import contents
from tests.support.past import Codex
from tests.support.repository import Repository

MINE = '{"theme": "dark"}'
NOTE = "The staging database is wiped every Sunday night"


@pytest.fixture(autouse=True)
def installed(home, monkeypatch):
    """Claude Code and Codex. The doctor's own tests cover the checks that start processes."""
    monkeypatch.setattr(handshake, "shake", lambda *_: (__version__, 20))
    monkeypatch.setattr(hook_checks, "_complaint", lambda *_: "")
    write(home / ".claude.json", MINE)
    write(home / ".claude/settings.json", MINE)
    write(home / ".codex/config.toml", 'model = "x"\n')


@pytest.fixture
def typed(monkeypatch):
    """Gives the command a terminal, at which the user types these lines."""
    monkeypatch.setattr(consent, "can_ask", lambda: True)
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("\n".join([*lines, ""])))


def learnings(run):
    return [each["learning"] for each in run("learnings", "--json").json]


def test_each_client_that_is_here_gets_the_server_and_hooks_and_no_other(run, home):
    ran = run("setup", "--yes")
    assert "journal" in servers(home / ".claude.json")
    assert "journal" in servers(home / ".codex/config.toml", "mcp_servers")
    for path in (".claude/settings.json", ".codex/hooks.json"):
        assert "SessionStart" in servers(home / path, "hooks")
    assert not (home / ".cursor").exists()
    assert "open /hooks in Codex" in ran.err
    assert ran.out.endswith("`journal doctor` finds nothing wrong.\nRestart Claude Code, Codex.\n")


def test_a_second_run_asks_nothing_and_changes_nothing(run, home):
    run("setup", "--yes")
    before = contents(home)
    assert "already has the hooks" in run("setup").out
    assert contents(home) == before


def test_without_a_terminal_the_changes_are_only_listed(run, home):
    before = contents(home)
    ran = run("setup", code=1)
    assert str(home / ".codex/hooks.json") in ran.out
    assert "--yes" in ran.err
    assert contents(home) == before


def test_no_at_the_question_changes_nothing(run, home, typed):
    before = contents(home)
    typed("n")
    run("setup", code=1)
    assert contents(home) == before


@pytest.mark.parametrize("flags", [(), ("--remove",)])
def test_an_agent_cannot_say_yes_for_the_user(run, home, monkeypatch, flags):
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    run("setup", "codex", "--hooks")
    before = contents(home)
    assert "is for the user" in run("setup", "--yes", *flags, code=1).err
    assert contents(home) == before


def test_a_machine_without_clients_is_told_to_name_one(run, home, tmp_path, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "absent"))
    assert "journal setup CLIENT" in run("setup", "--yes", code=1).err


def test_a_config_that_cannot_be_edited_does_not_hold_up_the_others(run, home):
    broken = write(home / ".cursor/mcp.json", "{")
    ran = run("setup", "--yes", code=1)
    assert f"{broken} was left alone" in ran.err
    assert "`journal doctor` finds 1 problem" in ran.out
    assert "journal" in servers(home / ".claude.json")


def test_a_new_client_joins_the_store_that_another_has(run, home, store):
    run("setup", "codex")
    report = run("setup", "--yes", "--json", store=None).json
    assert [each["store"] for each in report["clients"]] == [str(store.resolve())] * 2


def test_the_chosen_tools_replace_an_earlier_choice_and_outlast_a_plain_run(run, home):
    run("setup", "claude-code", "--tools", "graph")
    run("setup", "--yes", "--tools", "cycle")
    run("setup", "--yes")
    assert servers(home / ".claude.json")["journal"]["args"][6:] == ["--tools", "cycle"]
    assert "not 'bicycle'" in run("setup", "--yes", "--tools", "bicycle", code=2).err


def test_remove_restores_every_client(run, home):
    before = contents(home)
    run("setup", "--yes")
    assert "--yes" in run("setup", "--remove", code=1).err
    run("setup", "--remove", "--yes")
    assert before.items() <= contents(home).items()
    assert json.loads((home / ".codex/hooks.json").read_text()) == {}
    assert "No client has" in run("setup", "--remove").out


def test_remove_leaves_a_projects_own_entries_until_asked(run, project):
    run("setup", "--project", "--yes")
    assert "--project" in run("setup", "--remove", "--yes").err
    assert "journal" in servers(project / ".mcp.json")
    run("setup", "--remove", "--project", "--yes")
    assert not servers(project / ".mcp.json")


def test_the_checkouts_notes_and_its_memory_folder_are_imported_once(run, home, project):
    write(project / "lessons.md", f"- {NOTE}\n")
    memory = home / ".claude/projects" / project_name(project) / "memory"
    write(memory / "MEMORY.md", "- Deploys need the VPN to be up\n")
    run("setup", "--yes")
    assert sorted(learnings(run)) == ["Deploys need the VPN to be up", NOTE]
    assert "to import" not in run("setup", "--yes").out


def test_what_clients_load_is_not_offered(run, project):
    write(project / "CLAUDE.md", "- An instruction\n\n@docs/lessons.md\n")
    for name in ("GEMINI.md", "api/AGENTS.md", ".cursor/rules/a.mdc", "docs/lessons.md"):
        write(project / name, f"- A line of {name}\n")
    assert "to import" not in run("setup", "--yes").out
    write(project / "tasks/lessons.md", f"- {NOTE}\n")
    write(project / "memory/MEMORY.md", "- An index\n")
    write(project / "memory/topic.md", "- A topic\n")
    assert "3 notes to import, in tasks/lessons.md, memory." in run("setup", "--yes").out
    assert sorted(learnings(run)) == sorted([NOTE, "An index", "A topic"])


def test_the_import_can_be_declined(run, project, store, typed):
    write(project / "lessons.md", f"- {NOTE}\n")
    typed("y", "n")
    assert "To do it later: journal import" in run("setup").out
    assert not store.exists()


def test_past_sessions_are_imported_once(run, home, project):
    Repository(project)
    Codex(home, "one", project).typed("Retry").edit("new.py", "retry_the_job()\n")
    assert "1 session with 1 edit" in run("setup", "--yes").out
    assert run("blame", "new.py", "--json").json["lines"][0]["sessions"]
    assert "to import" not in run("setup", "--yes").out


def test_past_sessions_can_be_declined(run, home, project, store, typed):
    Codex(home, "one", project).typed("Retry")
    typed("y", "n", "n")
    assert "To do it later: journal import --sessions" in run("setup").out
    assert not store.exists()


def test_past_sessions_are_not_offered_while_hooks_are_off(run, home, project, monkeypatch):
    Codex(home, "one", project).typed("Retry")
    monkeypatch.setenv("REASONING_HOOKS", "off")
    assert "to import" not in run("setup", "--yes").out


def test_notes_that_cannot_be_read_do_not_fail_the_set_up(run, project):
    write(project / "lessons.md", b"\0binary\0\1")
    assert "Nothing was imported" in run("setup", "--yes").err


@pytest.mark.parametrize(
    ("rules", "trusted"),
    [
        ({}, False),
        ({".": "TRUST_FOLDER"}, True),
        ({"../other": "TRUST_PARENT"}, True),
        ({"..": "TRUST_FOLDER", ".": "DO_NOT_TRUST"}, False),
    ],
)
def test_a_folder_that_gemini_does_not_trust_is_named(run, home, project, rules, trusted):
    listed = {str((project / path).resolve()): level for path, level in rules.items()}
    write(home / ".gemini/trustedFolders.json", json.dumps(listed))
    warning = f"does not trust {project}"
    assert (warning in run("setup", "gemini").err) != trusted
    assert (warning in run("doctor").out) != trusted
