"""`journal why --commit` of a range, and the order in which blame lists what was shown."""

import pytest

from server.hooks.input import Edit, digest
from tests.support.repository import Repository
from tests.support.session import Session

ONE, TWO = digest("one"), digest("two")


def code(name, count):
    return "".join(f"{name}_step({n})\n" for n in range(count))


@pytest.fixture
def repo(tmp_path, monkeypatch, agent):
    repo = Repository(tmp_path / "shop", {"worker.py": code("old", 3), "db/pool.py": "\n"})
    monkeypatch.chdir(repo.folder)
    agent.search("so that the store exists")
    return repo


@pytest.fixture
def append(store, repo):
    """A session's edit tool adds text to a file."""

    def edit(name, path, text):
        with (repo.folder / path).open("a") as file:
            file.write(text)
        hunk = "".join(f"+{line}\n" for line in text.splitlines())
        Session(store, name, repo.folder).hook(
            "tool", edits=(Edit(f"{repo.path}/{path}", (hunk,)),)
        )

    return edit


@pytest.fixture
def branch(store, repo, agent, append):
    """Two sessions and a person wrote it, and it has merged what a third session wrote on main."""
    lesson = agent.remember("Give every worker fifty attempts", workspace_path=repo.path)
    repo.git("switch", "--create", "fix")
    Session(store, "one", repo.folder).start()
    append("one", "worker.py", code("first", 2))
    append("one", "draft.py", code("dropped", 5))
    first = repo.commit()
    append("two", "new.py", code("second", 6))
    repo.commit({"draft.py": None, "by_hand.py": code("typed", 2), "logo.png": b"\0"})
    repo.git("switch", "main")
    append("three", "other.py", code("third", 4))
    repo.commit()
    repo.git("switch", "fix")
    repo.git("merge", "--no-edit", "main")
    return lesson, first


@pytest.mark.parametrize("range_", ["main..HEAD", "main..", "main...fix"])
def test_a_range_gives_each_sessions_share_of_the_lines_that_it_adds(branch, run, range_):
    found = run("why", "--commit", range_, "--json").json
    assert [(row["session"], row["share"]) for row in found["sessions"]] == [(TWO, 6), (ONE, 2)]
    assert len(found["lines"]) == 10
    assert len(found["commits"]) == 3
    assert {line["commit"] for line in found["lines"] if line["sessions"] == [ONE]} == {branch[1]}


def test_a_range_lists_of_what_was_shown_only_what_has_been_withdrawn(branch, run):
    told = run("why", "--commit", "main..HEAD").out
    assert told.startswith("3 commits")
    assert "share: 6 of 10 non-trivial lines, 60%" in told
    assert "fifty attempts" not in told
    assert "fifty attempts" in run("why", "--commit", "main..HEAD", "--full").out
    run("learnings", "forget", branch[0])
    told = run("why", "--commit", "main..HEAD").out
    assert "fifty attempts" in told
    assert f"what stood behind session {ONE[:8]} has since been withdrawn" in told


@pytest.mark.parametrize(
    ("range_", "cause"),
    [
        ("HEAD..main", "Give the base first"),
        ("trunk..HEAD", "'trunk' is not a commit"),
        ("main..--all", "'--all' is not a commit"),
    ],
)
def test_a_bad_range_names_its_cause(branch, run, range_, cause):
    assert cause in run("why", "--commit", range_, code=1).err


def test_a_range_past_the_limit_is_refused(branch, run, monkeypatch):
    monkeypatch.setattr("server.audit.blaming._COMMITS", 2)
    assert "Give a shorter range" in run("why", "--commit", "main..", code=1).err


def test_a_subject_reads_the_same_however_git_is_set_to_print_it(repo, run):
    repo.commit({"menu.py": code("menu", 1)}, "Add the café")
    repo.git("config", "i18n.logOutputEncoding", "ISO-8859-1")
    assert "Add the café" in run("why", "--commit", "HEAD").out


def test_blame_lists_what_is_about_the_file_then_other_notes_and_last_the_rules(
    store, repo, agent, append, run
):
    run("learnings", "add", "Never deploy on Friday", "--pin")
    run("learnings", "add", "Write short messages", "--rule")
    agent.remember("Zebras have stripes", workspace_path=repo.path)
    agent.remember("The size in db/pool.py is the plan's limit", workspace_path=repo.path)
    session = Session(store, "one", repo.folder)
    session.start()
    session.read("db/pool.py")
    append("one", "db/pool.py", code("size", 2))
    repo.commit()
    repo.git("mv", "db/pool.py", "db/connections.py")
    repo.commit()
    [author] = run("blame", "db/connections.py", "--json").json["sessions"]
    assert [item["text"].split()[0] for item in author["shown"]] == [
        "The",
        "Zebras",
        "Never",
        "Write",
    ]
