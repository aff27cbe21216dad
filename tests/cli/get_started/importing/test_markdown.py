"""`journal import` of Markdown: which files, which project, and what a second import does."""

import os
import re
import shlex
import shutil

import pytest

from server.clients.known.claude_code.memory import project_name
from tests.support import postgres
from tests.support.inline import SAMPLES, contents
from tests.support.repository import Repository

TOKEN = "ghp_" + "a1B2" * 9


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


@pytest.fixture
def would_add(run):
    """Each text that an import would add, and whether it would be quiet."""

    def dry_run(*arguments, code=0):
        report = run("import", *arguments, "--dry-run", "--json", code=code).json
        return {each["learning"]: each["quiet"] for each in report["learnings"]}

    return dry_run


@pytest.fixture
def listed(run):
    return lambda *more: {row["learning"]: row for row in run("learnings", "--json", *more).json}


def test_a_second_import_adds_nothing(run, store, project):
    shutil.copytree(SAMPLES / "markdown", project / "notes")
    first = run("import", ".", "--json").json
    assert (first["added"], first["projects"]) == ({"learnings": 9}, [str(project)])
    log = contents(store / "log")
    second = run("import", ".", "--json").json
    assert (second["added"], second["already_here"]) == ({}, {"learnings": 9})
    assert contents(store / "log") == log
    assert not run("replay", "--check").err


def test_an_agent_finds_what_its_client_loads_but_is_not_told_unasked(run, project, agent):
    write(project, {"CLAUDE.md": "- Invoices round half to even", "lessons.md": "- Invoices nest"})
    run("import", ".")
    here = {"workspace_path": str(project)}
    briefing = agent.ok("set_reasoning_budget", task_description="Invoices round", **here)
    assert "Invoices nest" in str(briefing)
    assert "half to even" not in str(briefing)
    assert "half to even" in str(agent.ok("search_learnings", query="invoices", **here))


def test_what_clients_load_is_quiet_and_the_rest_is_not(project, would_add):
    write(
        project,
        {
            "CLAUDE.md": "@docs/style.md\n\n- claude\n- see `@docs/code.md`",
            "docs/style.md": "- included\n\n@../CLAUDE.md",
            "docs/code.md": "- not included",
            "docs/rules.md": "- linked",
            "api/AGENTS.md": "- nested",
            ".cursor/rules/a.mdc": "- cursor",
            ".claude/rules/a.md": "- rule",
            ".claude/memory/MEMORY.md": "- index\n" + "\n" * 200 + "- past what is loaded",
            ".claude/memory/topic.md": "- topic",
            "tasks/lessons.md": "- lesson",
            "README.md": "- readme",
            "node_modules/x/CLAUDE.md": "- a dependency's",
        },
    )
    (project / "AGENTS.md").symlink_to("docs/rules.md")
    quiet = ["claude", "see `@docs/code.md`", "included", "linked", "nested", "cursor", "rule"]
    loud = ["past what is loaded", "topic", "lesson"]
    assert would_add(".") == dict.fromkeys([*quiet, "index"], True) | dict.fromkeys(loud, False)
    assert would_add("docs/rules.md") == {"linked": True}
    assert would_add("docs/code.md") == {"not included": False}


@pytest.mark.parametrize("pointer", ["@AGENTS.md", "AGENTS.md", "See [it](AGENTS.md#top)."])
def test_a_file_that_only_points_to_another_brings_that(project, would_add, pointer):
    write(project, {"CLAUDE.md": pointer, "AGENTS.md": "- Pin Node, and see [Claude](CLAUDE.md)"})
    assert set(would_add("CLAUDE.md")) - {"See [it](AGENTS.md#top)."} == {
        "Pin Node, and see [Claude](CLAUDE.md)"
    }


def test_an_index_line_is_its_files_context_and_a_fact_is_a_learning(run, listed):
    run("import", SAMPLES / "markdown/memory/MEMORY.md", "--workspace", ".")
    rows = listed()
    topic = next(text for text in rows if text.startswith("Ask before deploying to staging\n"))
    assert topic.endswith("**How to apply:** Post in the team's channel first.")
    assert "Staging deploys — never on a Friday" in rows[topic]["task"]
    assert set(rows) == {topic, "The search index is rebuilt by `make reindex`."}


def test_nothing_outside_the_repository_is_read(run, project, listed):
    write(project.parent, {"private.md": "- private", "rules/a.mdc": "- private"})
    write(project, {"CLAUDE.md": "- ours\n\n@../private.md\n\n@gone.md", ".env": "KEY=private"})
    write(project, {"memory/MEMORY.md": "- [Plan](../../private.md) is elsewhere"})
    (project / "AGENTS.md").symlink_to(project.parent / "private.md")
    (project / "GEMINI.md").symlink_to(".env")
    (project / "linked").symlink_to(project.parent / "rules")
    said = run("import", ".", code=1).err
    assert set(listed()) == {"ours", "[Plan](../../private.md) is elsewhere"}
    assert "CLAUDE.md; memory/MEMORY.md: It points outside" in said
    assert "CLAUDE.md: It points to a file that does not exist" in said
    assert f"AGENTS.md: It links to {project.parent / 'private.md'}" in said
    assert "which is not Markdown" in said
    assert "outside" in run("import", "linked", code=1).err


def test_the_project_is_the_one_that_the_source_belongs_to(run, project):
    other = project.parent / "my_shop.v2"
    memory = project.parent / "projects" / re.sub(r"\W|_", "-", str(other)) / "memory"
    write(memory, {"MEMORY.md": "- a"})
    write(project.parent, {"loose.md": "- a"})

    def project_of(*arguments):
        return run("import", *arguments, "--dry-run", "--json").json["projects"]

    assert "Give --workspace" in run("import", memory, code=1).err
    write(other, {".git/HEAD": "", "docs/lessons.md": "- a"})
    assert project_of(memory) == project_of(other / "docs/lessons.md") == [str(other)]
    assert project_of("../loose.md") == project_of(memory, "--workspace", ".") == [str(project)]
    assert "No folder" in run("import", memory, "--workspace", "typo", code=1).err
    assert "Markdown" in run("import", SAMPLES / "memory.jsonl", "--workspace", ".", code=2).err


def test_an_edited_bullet_replaces_its_learning_and_a_deleted_one_is_named(run, project, listed):
    write(project, {"lessons.md": "- Use Node 18\n- Pin it\n- Ship daily"})
    run("import", "lessons.md")
    write(project, {"lessons.md": "* Pin\n  it\n* Use Node 20"})
    report = run("import", "lessons.md", "--json").json
    assert (report["added"], report["already_here"]) == ({"learnings": 1}, {"learnings": 1})
    assert set(listed()) == {"Ship daily", "Pin it", "Use Node 20"}
    [note] = report["notes"]
    assert f"journal learnings forget {listed()['Ship daily']['learning_id'][:8]}" in note


@pytest.mark.parametrize("heading", ["Doors", "Gates"])
def test_importing_again_undoes_no_forget_correction_or_redaction(
    run, cli, store, project, listed, heading
):
    bullets = '\n- Knock twice\n- Wait a minute\n- Say open "sésame" 42'
    write(project, {"lessons.md": "## Doors" + bullets})
    run("import", "lessons.md")
    run("learnings", "forget", listed()["Doors: Knock twice"]["learning_id"])
    run("learnings", "correct", listed()["Doors: Wait a minute"]["learning_id"], "Wait an hour")
    cli("redact", "--yes", stdin='open "sésame" 42')
    write(project, {"lessons.md": f"## {heading}" + bullets})
    assert run("import", "lessons.md", "--json").json["added"] == {}
    assert "sésame".encode() not in b"".join(contents(store).values())


def test_a_secret_is_masked_and_not_added_later_in_the_clear(run, store, project):
    write(project, {"lessons.md": f"## Token {TOKEN}\n- CI signs in with {TOKEN}"})
    shown = run("import", "lessons.md", "--dry-run")
    assert TOKEN not in shown.out + shown.err
    run("import", "lessons.md")
    assert run("import", "lessons.md", "--no-secret-screening", "--json").json["added"] == {}
    assert TOKEN.encode() not in b"".join(contents(store).values())


def test_the_printed_command_withdraws_that_import_alone(run, project, listed):
    write(project, {"a.md": "- One\n- Two\n- Three", "b.md": "- Other"})
    printed = re.search(r"journal (learnings undo-import .*)", run("import", "a.md").out)[1]
    run("import", "b.md")
    run("learnings", "forget", listed()["Two"]["learning_id"])
    run("learnings", "correct", listed()["Three"]["learning_id"], "Mine now")
    assert "1 learning" in run(*shlex.split(printed)).out
    assert set(listed()) == {"Other", "Mine now"}
    assert "nothing" in run(*shlex.split(printed)).out
    assert "No import" in run("learnings", "undo-import", "0000", code=1).err
    run("import", "a.md")
    assert set(listed()) == {"Other", "Mine now", "One"}


def test_one_text_in_two_files_is_one_learning_and_quiet_if_either_is_loaded(project, would_add):
    write(project, {"lessons.md": "- Pin Node", "api/AGENTS.md": "- Pin Node"})
    assert would_add(".") == {"Pin Node": True}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "nothing to import"),
        (b"<!-- BEGIN x -->\n- a\n<!-- END x -->", "generated block"),
        (b"- caf\xe9", "Save the file as UTF-8"),
        (b"- word\n" * 200_000, "1 MiB"),
    ],
    ids=["empty", "generated", "latin-1", "huge"],
)
def test_a_file_with_nothing_to_take_names_the_cause(run, store, project, content, cause):
    (project / "CLAUDE.md").write_bytes(content)
    assert cause in run("import", "CLAUDE.md", code=1).err
    assert not store.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_holds_the_same(project, would_add, encoding):
    sample = SAMPLES / "markdown/billing.mdc"
    text = sample.read_text(encoding="utf-8").replace("\n", "\r\n")
    (project / "billing.mdc").write_bytes(text.encode(encoding))
    assert would_add("billing.mdc") == would_add(sample) != {}


def test_an_export_comes_back_without_duplicates_here_or_in_another_store(
    run, project, tmp_path, listed
):
    Repository(project, {"CLAUDE.md": "## Style\n- Use tabs"})
    run("import", "CLAUDE.md")
    run("learnings", "add", "Never push to main", "--pin")
    run("learnings", "add", "Vec<T> is slow:\n\n- it copies\n- it grows", "--file", "src/a.rs")
    run("learnings", "add", "Answer briefly", "--global")
    run("learnings", "add", "Wrong")
    run("learnings", "forget", listed()["Wrong"]["learning_id"])
    run("learnings", "export", "--output", "LEARNINGS.md")
    Repository(project).commit()
    exported = (project / "LEARNINGS.md").read_text(encoding="utf-8")
    assert "## Pinned\n\n- Never push to main\n" in exported
    assert "Wrong" not in exported
    assert "Answer briefly" not in exported
    assert run("import", "LEARNINGS.md", "--json").json["already_here"] == {"learnings": 3}

    other = tmp_path / "other"
    said = run("import", "LEARNINGS.md", store=other).err
    assert "## Pinned" not in run("learnings", "export", store=other).out
    run(*shlex.split(re.search(r"`journal (learnings pin \w+)`", said)[1]), store=other)
    assert run("learnings", "export", store=other).out == exported


def test_only_the_command_line_makes_an_import_global(run, project, tmp_path):
    run("learnings", "add", "Answer briefly", "--global")
    write(project, {"mine.md": run("learnings", "export", "--global").out})
    assert run("import", "mine.md", "--json").json["added"] == {}
    for name, flags in {"plain": [], "global": ["--global"]}.items():
        said = run("import", "mine.md", *flags, store=tmp_path / name).err
        everywhere = run("learnings", "export", "--global", "--private", store=tmp_path / name).out
        assert ("Answer briefly" in everywhere) == bool(flags) != ("--global" in said)


def test_an_exports_files_must_lie_in_the_project(run, project):
    run("learnings", "add", "Mind this", "--file", "a.py")
    write(project, {"l.md": run("learnings", "export").out.replace("a.py", "../a.py")})
    assert "not a path inside the project" in run("import", "l.md", code=1).err


def test_an_export_overwrites_only_an_export(run, project):
    Repository(project, {"CLAUDE.md": "- Mine"})
    run("import", "CLAUDE.md")
    assert "not an earlier export" in run("learnings", "export", "-o", "CLAUDE.md", code=1).err
    assert (project / "CLAUDE.md").read_text() == "- Mine"
    for _ in range(2):
        assert "Exported 1 learning" in run("learnings", "export", "-o", "l.md").err


def test_a_team_imports_exports_and_undoes_on_postgres(run, project):
    url = postgres.database().url()
    Repository(project, {"lessons.md": "- One\n- Two"})
    said = run("import", "lessons.md", store=url).out
    assert postgres.PASSWORD not in said
    assert run("import", "lessons.md", "--json", store=url).json["added"] == {}
    assert "- One\n- Two\n" in run("learnings", "export", store=url).out
    run(*re.search(r"learnings undo-import \w+", said)[0].split(), store=url)
    assert "One" not in run("learnings", "export", store=url).out


def test_accents_saved_as_separate_characters_are_the_same_text(run, project):
    write(project, {"a.md": "- Caf\u00e9", "b.md": "- Cafe\u0301"})
    run("import", "a.md")
    assert run("import", "b.md", "--json").json["added"] == {}


@pytest.mark.skipif(os.name == "nt", reason="The paths are too long.")
@pytest.mark.parametrize(
    "folder", ["sh😀p", "x" * 120 + "/" + "y" * 120 + "/shop"], ids=["emoji", "long"]
)
def test_the_memory_of_a_project_with_an_emoji_or_a_long_path_is_found(run, home, tmp_path, folder):
    for each in (folder, f"{folder}2"):
        (tmp_path / each).mkdir(parents=True)
    project = (tmp_path / folder).resolve()
    memory = home / ".claude/projects" / project_name(project) / "memory"
    memory.mkdir(parents=True)
    (memory / "MEMORY.md").write_text("- Deploys need the VPN to be up\n")
    assert run("import", memory, "--json").json["projects"] == [str(project)]


def test_an_index_is_pushed_from_where_claude_code_stops_reading(project, would_add):
    lines = [f"Fact {number}: {'word ' * 199}end" for number in range(30)]
    (project / "MEMORY.md").write_text("".join(f"- {each}\n" for each in lines))
    assert list(would_add("MEMORY.md").values()) == [True] * 24 + [False] * 6
