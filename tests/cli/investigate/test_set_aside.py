"""A learning that is withdrawn for one project or user is told so to those, and to no others."""

from types import SimpleNamespace

import pytest

from server.hooks.input import Edit, digest
from tests.support import postgres
from tests.support.inline import run_inline
from tests.support.lessons import clone
from tests.support.repository import Repository
from tests.support.session import Session

LESSON, CODE = "Give every worker fifty attempts", "retry_the_job(50)\nreport_the_result(job)\n"
HEIR, FORMER = digest("heir"), digest("former")


def work(store, name, folder):
    """A session is briefed, and then writes a file."""
    session, file = Session(store, name, folder), folder / f"{name}.py"
    assert LESSON in session.start()
    file.write_text(CODE)
    hunk = "".join(f"+{line}\n" for line in CODE.splitlines())
    session.hook("tool", edits=(Edit(str(file), (hunk,)),))
    return file


@pytest.fixture(params=["forgotten", "superseded"])
def parted(request, store, agent, tmp_path, monkeypatch, run):
    """Two projects were shown one lesson, and then the heir alone did away with it."""
    heir = Repository(tmp_path / "heir", {"README": "shop"})
    heir.git("remote", "add", "origin", "https://example.com/acme/a")
    former = clone(heir, tmp_path / "former", origin="https://example.com/acme/a")
    lesson = agent.remember(LESSON, workspace_path=heir.path)
    heir.git("remote", "set-url", "origin", "https://example.com/acme/b")
    files = work(store, "heir", heir.folder), work(store, "former", former.resolve())
    monkeypatch.chdir(heir.folder)
    if request.param == "forgotten":
        run("learnings", "forget", lesson)
    else:
        run("learnings", "correct", lesson, "Give them three")
    return SimpleNamespace(lesson=lesson, files=files, standing=request.param)


def test_why_tells_it_to_the_sessions_of_that_project_alone(parted, run):
    def shown(session):
        return run("why", session, "--json").json["steps"][0]["shown"][0]

    assert shown(HEIR)["standing"] == parted.standing
    assert shown(FORMER)["standing"] == "live"
    assert "for project example.com/acme/b only" in run("why", HEIR).out


def test_blame_warns_of_it_in_that_project_alone(parted, run):
    in_the_heir, in_the_former = (run("blame", file, "--json").json for file in parted.files)
    assert in_the_heir["withdrawn_sessions"] == [HEIR]
    assert in_the_heir["sessions"][0]["shown"][0]["standing"] == parted.standing
    assert in_the_former["withdrawn_sessions"] == []
    assert in_the_former["sessions"][0]["shown"][0]["standing"] == "live"


def test_impact_says_for_which_of_those_it_reached(parted, run):
    reached = run("impact", parted.lesson, "--json").json["sessions"]
    assert {row["session"]: bool(row["set_aside"]) for row in reached} == {
        HEIR: True,
        FORMER: False,
    }
    told = run("impact", parted.lesson).out
    assert f"It is live, but {parted.standing.upper()}" in told
    assert told.count("since withdrawn for it") == 1


def test_show_says_for_whom_and_has_the_event(parted, run):
    shown = run("show", parted.lesson, "--json").json
    [aside] = shown["set_aside"]
    assert aside["only_for"] == "project example.com/acme/b"
    assert aside["since"] in shown["events"]
    assert "for project example.com/acme/b only" in run("show", parted.lesson).out


def test_once_that_is_undone_it_is_live_for_all(parted, run):
    [aside] = run("show", parted.lesson, "--json").json["set_aside"]
    if correction := aside["superseded_by"]:
        run("revert", correction)
    else:
        run("learnings", "restore", parted.lesson)
    assert "set_aside" not in run("show", parted.lesson, "--json").json
    assert run("blame", parted.files[0], "--json").json["withdrawn_sessions"] == []


def test_a_private_correction_is_told_for_its_user_and_keeps_its_text(
    new_agent, tmp_path, monkeypatch
):
    url, repo = postgres.database().url(), Repository(tmp_path / "shop", {"README": "shop"})
    repo.git("remote", "add", "origin", "https://example.com/acme/shop")
    monkeypatch.chdir(repo.folder)
    for user in ("ann", "bob"):
        monkeypatch.setenv("REASONING_USER", user)
        if user == "ann":
            lesson = new_agent(url).remember(LESSON, workspace_path=repo.path)
        Session(url, user, repo.folder).start()
    rule = new_agent(url).remember(
        "Walruses get three", rule=True, supersedes=[lesson], workspace_path=repo.path
    )
    run_inline("learnings", "confirm", rule, store=url)
    assert "Walruses" in run_inline("show", rule, store=url).out
    monkeypatch.setenv("REASONING_USER", "ann")
    run_inline("audit", "--html", tmp_path / "page.html", store=url)
    asked = (("why", "bob"), ("show", lesson), ("impact", lesson))
    told = [run_inline(*words, store=url).out for words in asked]
    assert all("for bob only" in text for text in told)
    assert not any("Walruses" in text for text in [*told, (tmp_path / "page.html").read_text()])
    assert "SUPERSEDED" not in run_inline("why", "ann", "--full", store=url).out
