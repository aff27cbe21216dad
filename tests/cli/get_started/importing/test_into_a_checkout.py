"""What an import takes from git: which learnings are private, and the code that each names."""

import subprocess

import pytest

from server.importing import citing
from tests.support.inline import SAMPLES
from tests.support.repository import Repository

CODE = {"src/jobs.py": "def next_job():\n    return RETRY_LIMIT\n", "docs/g.md": "gone_name"}
CODE["src/价格.py"] = "pass"


@pytest.fixture
def listed(run):
    return lambda *more: {row["learning"]: row for row in run("learnings", "--json", *more).json}


@pytest.fixture
def private(listed):
    return lambda: {text for text, row in listed().items() if row["private"]}


def test_what_git_does_not_track_is_private_and_the_report_says_so(run, project, private):
    repository = Repository(project, {"CLAUDE.md": "- tracked", ".gitignore": "*.local.md"})
    repository.write({"CLAUDE.local.md": "- ignored", "lessons.md": "- untracked"})
    planned = run("import", ".", "--dry-run").out
    assert "lessons.md, line 1, private" in planned
    assert "CLAUDE.md, line 1, search only\n" in planned
    assert "2 from files that git does not track" in run("import", ".").out
    assert private() == {"ignored", "untracked"}


def test_what_another_repository_or_no_repository_holds_is_private(run, project, private):
    Repository(project, {"lessons.md": "- ours"})
    other = Repository(project.parent / "other", {"lessons.md": "- theirs"})
    (project.parent / "loose.md").write_text("- loose")
    run("import", other.folder, "--workspace", ".")
    run("import", "../loose.md")
    assert private() == {"theirs", "loose"}


def test_a_tracked_link_to_an_ignored_file_is_private(run, project, private):
    (project / "CLAUDE.md").symlink_to("mine.md")
    Repository(project, {"mine.md": "- mine", ".gitignore": "mine.md"})
    run("import", ".")
    assert private() == {"mine"}


def test_a_tracked_text_takes_no_words_from_a_private_file(run, project, listed):
    repository = Repository(project, {"api/lessons.md": "- Pin Node", "notes/a.md": "- Ship"})
    repository.write({"lessons.md": "---\nname: Acme\n---\n- Pin Node"})
    repository.write({"notes/MEMORY.md": "- [Acme](a.md)"})
    run("import", ".")
    shared = [row for row in listed().values() if not row["private"]]
    assert {row["learning"] for row in shared} == {"Pin Node", "Ship"}
    assert "Acme" not in str(shared)


def test_another_programs_learnings_are_private(run):
    report = run("import", SAMPLES / "reasoning_storage", "--json").json
    rows = run("learnings", "--all-projects", "--json").json
    assert [row["private"] for row in rows] == [True] * report["added"]["learnings"]


@pytest.mark.parametrize(
    ("named", "change"),
    [
        ("src/jobs.py", {"src/jobs.py": None}),
        ("修改src/价格.py之前", {"src/价格.py": None}),
        ("jobs.py", {"src/jobs.py": None}),
        ("`next_job`", {"src/jobs.py": "RETRY_LIMIT"}),
        ("RETRY_LIMIT", {"src/jobs.py": "def next_job(): ..."}),
    ],
)
def test_an_imported_learning_goes_stale_with_its_code(run, project, listed, named, change):
    notes = f"- Mind {named} here\n- Mind docs/g.md, gone_name and src/never.py"
    repository = Repository(project, CODE | {"lessons.md": notes})
    run("import", ".")
    assert not listed("--stale")
    repository.commit(change)
    assert list(listed("--stale")) == [f"Mind {named} here"]


def test_git_is_not_asked_about_each_learning(run, project, monkeypatch):
    many = "".join(f"- Call `next_job` in src/jobs.py {n} times\n" for n in range(100))
    Repository(project, CODE | {"lessons.md": many})
    started, start = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: started.append(a) or start(*a, **k))
    run("import", ".")
    assert 0 < len(started) < 30


def test_a_search_that_runs_out_of_time_is_named_and_loses_no_learning(run, project, monkeypatch):
    Repository(project, CODE | {"lessons.md": "- Call `next_job`"})
    monkeypatch.setattr(citing, "SECONDS", 0)
    report = run("import", ".", "--json").json
    assert report["added"] == {"learnings": 1}
    assert "not cited" in str(report["notes"])
