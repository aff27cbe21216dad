"""An instruction file's note reaches the clients that do not load that file, and no briefing."""

from dataclasses import replace
from unittest.mock import patch

import pytest

from server.clients.known.claude_code.memory import project_name
from server.importing.sources.markdown import reader
from tests.support.repository import Repository
from tests.support.session import Session

NOTE = "In billing/invoice.py amounts are whole cents"
CLIENTS = ("Claude Code", "Codex", "Gemini CLI", "Copilot CLI", "OpenCode")


@pytest.fixture(params=["this release", "0.3.0, search only", "0.3.0, pushed"])
def imported(request, run, project):
    """Release 0.3.0 decided once, by the clients that the machine had."""

    def as_0_3_did(staging, note, *more, stage=reader._stage):
        stage(staging, replace(note, quiet=request.param.endswith("search only")), *more)

    def write_and_import(files):
        repository = Repository(project, {"billing/invoice.py": "", **files})
        with patch.object(
            reader, "_stage", as_0_3_did if "0.3" in request.param else reader._stage
        ):
            run("import", ".")
        return repository

    return write_and_import


@pytest.fixture
def told(store, project):
    """The clients that are given a text on reading the invoice."""

    def clients(text=NOTE, at=project):
        read = {"files": (str(project / "billing/invoice.py"),)}
        return [
            client
            for client in CLIENTS
            if text in Session(store, "", at).hook("tool", client=client, **read)
        ]

    return clients


@pytest.mark.parametrize(
    ("name", "others", "lacking"),
    [
        ("CLAUDE.md", {}, ["Codex", "Gemini CLI"]),
        ("CLAUDE.md", {"AGENTS.md": "- Other"}, ["Codex", "Gemini CLI", "OpenCode"]),
        ("CLAUDE.md", {"AGENTS.md": f"* {NOTE}."}, ["Gemini CLI"]),
        ("AGENTS.md", {}, ["Gemini CLI"]),
        ("AGENTS.md", {"CLAUDE.md": "- Other"}, ["Claude Code", "Gemini CLI"]),
        ("AGENTS.md", {"CLAUDE.md": "@AGENTS.md", "GEMINI.md": "@./AGENTS.md"}, []),
        ("billing/AGENTS.md", {}, ["Codex", "Gemini CLI"]),
        ("billing/AGENTS.md", {"CLAUDE.md": "- Other"}, ["Claude Code", "Codex", "Gemini CLI"]),
        (".claude/rules/money.md", {}, ["Codex", "Gemini CLI", "OpenCode"]),
        (".cursor/rules/money.mdc", {}, list(CLIENTS)),
    ],
)
def test_a_hook_gives_a_note_to_the_clients_that_lack_it(imported, told, name, others, lacking):
    imported({name: f"# Money\n\n- {NOTE}\n", **others})
    assert told() == lacking


def test_codex_has_the_files_of_the_folder_that_it_starts_in(imported, told, project):
    imported({"billing/AGENTS.md": f"- {NOTE}"})
    assert told(at=project / "billing") == ["Gemini CLI"]


def test_a_line_that_its_file_has_lost_is_pushed_to_nobody(imported, told):
    repository = imported({"GEMINI.md": f"- {NOTE}"})
    assert told()
    repository.write({"GEMINI.md": "- Other"})
    assert told() == []


def test_a_client_with_its_own_version_of_a_section_is_not_told_the_other(imported, told):
    section = "# Shop\n\n## Money\n\n- "
    imported({"GEMINI.md": section + NOTE, "CLAUDE.md": f"{section}Amounts are decimals now"})
    assert told() == ["Codex"]


def test_a_decision_that_is_withdrawn_is_pushed_to_nobody(imported, told):
    imported({"GEMINI.md": f"# Money\n\nStatus: Superseded\n\n- {NOTE}"})
    assert told() == []


def test_an_instruction_fills_no_briefing(imported, run, agent, store, project):
    imported({"GEMINI.md": "- Reviews take two days\n"})
    (project / "lessons.md").write_text("- Releases take a week\n")
    run("import", "lessons.md")
    status = str(agent.ok("journal_status", workspace_path=str(project)))
    for briefing in (Session(store, "s", project).start(), status):
        assert "Releases take" in briefing
        assert "Reviews take" not in briefing


def test_a_pinned_instruction_is_told_like_any_pin(imported, run, store, project):
    imported({"GEMINI.md": f"- {NOTE}"})
    run("learnings", "pin", run("learnings", "--json").json[0]["learning_id"])
    assert NOTE in Session(store, "s", project).start()


@pytest.mark.parametrize(("lines_before", "claude_code_lacks_it"), [(0, False), (200, True)])
def test_claude_code_has_the_start_of_its_memorys_index(
    run, home, project, told, lines_before, claude_code_lacks_it
):
    Repository(project, {"billing/invoice.py": ""})
    (memory := home / ".claude/projects" / project_name(project) / "memory").mkdir(parents=True)
    (memory / "MEMORY.md").write_text("\n" * lines_before + f"- {NOTE}\n")
    run("import", memory)
    assert told() == list(CLIENTS if claude_code_lacks_it else CLIENTS[1:])


def test_bullets_that_share_only_their_headings_are_no_duplicates(run, project):
    headings = "# Strategies for saving a session\n\n## Details of the manual strategy\n\n"
    bullets = "- Uses a shadow branch\n- Supports rewind\n- Supports a rewind\n"
    (project / "lessons.md").write_text(headings + bullets)
    run("import", "lessons.md")
    [doubted] = run("learnings", "review", "--json").json
    assert "rewind" in doubted["learning"]
