"""A file whose learnings are here in another wording: from 0.2.0, or under other headings."""

import shutil
from types import SimpleNamespace

import pytest

from projections.learnings import imports_of_0_2
from tests.support.inline import SAMPLES, contents

OLD = SAMPLES / "from-0.2.0"
"""Two files, and the log that 0.2.0 wrote when it imported them with --global."""
PROHIBITION = "Never do these > Database: Run migrations against production from a laptop."
FROM_OTHER_FILE = "Queue jobs in Redis > Decision: All background jobs go through Redis."


@pytest.fixture
def old(store, project):
    shutil.copytree(OLD / "log", store / "log")
    for name in ("lessons.md", "queue.md"):
        shutil.copy(OLD / name, project)


@pytest.fixture
def listed(run):
    return lambda: {row["learning"]: row for row in run("learnings", "--json").json}


@pytest.fixture
def id_of(listed):
    return lambda words: next(row["learning_id"] for text, row in listed().items() if words in text)


@pytest.fixture
def again(run):
    return lambda name="lessons.md": run("import", name, "--global", "--json").json


def test_a_prohibition_that_0_2_0_imported_is_pushed_as_one(old, agent, project):
    task = "Run migrations against production"
    briefing = agent.ok("set_reasoning_budget", task_description=task, workspace_path=str(project))
    assert str(briefing).count("Database: Run migrations") == str(briefing).count(PROHIBITION) > 0


def test_a_lone_heading_that_0_2_0_imported_keeps_its_prohibition(old, listed):
    assert "Never do these: Keep session tokens in local storage" in listed()


@pytest.mark.parametrize("published", ["Database: Drop it", "Never > Database: Drop it"])
def test_a_teammates_import_is_shown_whole_whichever_release_published_it(published):
    event = SimpleNamespace(body={"args": {"learning": published, "task": "Never > Database"}})
    assert imports_of_0_2.text(event, "feed") == "Never > Database: Drop it"


def test_what_0_2_0_imported_replays_to_its_digest(old, run):
    digest = "cfc3b9365148718c744146dc1c80fc52924f4f0d04dcdfa06f8a582cb7c875d7"
    assert run("replay", "--json").json["digest"] == digest


def test_importing_again_leaves_what_a_first_import_would(old, run, again, listed, tmp_path):
    prohibition = listed()[PROHIBITION]["learning_id"]
    report = again()
    again("queue.md")
    fresh = [
        each["learning"]
        for name in ("lessons.md", "queue.md")
        for each in run("import", name, "--json", store=tmp_path / "fresh").json["learnings"]
    ]
    [banner] = report["no_longer_said"]
    run("learnings", "forget", banner)
    fresh.append("Docs: **Guide**: docs/g.md")  # Still true, so it stays.
    assert sorted(row["learning"] for row in run("learnings", "--json").json) == sorted(fresh)
    assert listed()[PROHIBITION]["learning_id"] == prohibition
    assert again()["added"] == {}


@pytest.mark.parametrize("change", [["forget"], ["correct", "Mine now"]])
def test_importing_again_revives_nothing(old, run, again, listed, id_of, change):
    gone = ["Run migrations", "sandbox resets", "Read it before", "browser tests", "Done with Tag"]
    for number, words in enumerate(gone):
        run("learnings", change[0], id_of(words), *(f"{each} {number}" for each in change[1:]))
    again()
    assert [words for words in gone if words in str(list(listed()))] == []


@pytest.mark.parametrize("secret", ["sandbox resets at", "docs/g.md", "Done with Build"])
def test_a_new_wording_does_not_bring_back_what_was_redacted(old, cli, again, store, secret):
    cli("redact", "--yes", stdin=secret)
    again()
    assert secret.encode() not in b"".join(contents(store / "log").values())


def test_a_file_does_not_replace_a_pin(old, run, again, listed, id_of):
    run("learnings", "pin", id_of("browser tests"))
    assert "journal learnings unpin" in str(again()["notes"])
    [row] = (row for text, row in listed().items() if "browser tests" in text)
    assert row["pinned"]


def test_undoing_an_import_brings_back_the_earlier_wording(old, run, again, listed):
    before = set(listed())
    run("learnings", "undo-import", again()["import_id"])
    assert set(listed()) == before


def test_importing_again_marks_as_private_all_that_was_not_shared(old, run, again, listed):
    assert again()["private"] == len(listed()) - 1
    assert [text for text, row in listed().items() if not row["private"]] == [FROM_OTHER_FILE]
    run("learnings", "share", listed()[PROHIBITION]["learning_id"])
    assert again()["private"] == 0
    assert not listed()[PROHIBITION]["private"]


def test_a_decision_follows_the_status_in_its_file(run, project, listed):
    for status, prefix in [("accepted", ""), ("superseded", "Superseded > "), ("accepted", "")]:
        (project / "adr.md").write_text(f"---\nstatus: {status}\n---\n# Queue\nUse Redis.")
        run("import", "adr.md")
        assert list(listed()) == [f"{prefix}Queue: Use Redis."]


def test_one_bullet_under_two_headings_stays_two_learnings(run, project, listed):
    for outer in ("Shop", "Store"):
        (project / "a.md").write_text(f"# {outer}\n## Never\n- Mock it\n## In tests\n- Mock it")
        run("import", "a.md")
    assert set(listed()) == {"Store > Never: Mock it", "Store > In tests: Mock it"}


def test_a_file_of_the_same_name_in_another_folder_replaces_nothing(run, tmp_path, listed):
    for name in ("pytest", "jest"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "lessons.md").write_text(f"- Run the tests with {name}")
        assert run("import", tmp_path / name, "--json").json["no_longer_said"] == []
    assert set(listed()) == {"Run the tests with pytest", "Run the tests with jest"}
