"""Projects and lanes on a shared log, with real repositories."""

import getpass
import json
import subprocess

import pytest

import journal
from server.callers import identity, remotes
from server.refusal import Invalid
from tests.support import postgres
from tests.support.command import run_journal

PROJECT = "github.com/acme/app"


@pytest.fixture
def url():
    return postgres.database().url()


@pytest.fixture
def person(url, new_agent, monkeypatch):
    def arrive(user):
        monkeypatch.setenv("REASONING_USER", user)
        return new_agent(url)

    return arrive


def git(folder, *arguments):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "-C", folder, *author, *arguments], check=True, capture_output=True)


def clone(folder, **remote_urls):
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "config", "alias.odd", "!f() { echo 'a=b; [c]'; }; f")
    for name, remote in remote_urls.items():
        git(folder, "remote", "add", name, remote)
    return folder


def project_of(agent, path):
    return agent.ok("journal_status", workspace_path=str(path))["workspace"]


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.com/acme/app",
        "https://GitHub.com/Acme/App.git/",
        "https://hunter2@github.com/acme/app.git",
        "https://dev:hun/ter@2@github.com:443/acme/app.git?token=hunter2",
        "git@github.com:acme/app.git",
        "github.com:/acme/app",
        "ssh://git@github.com:22/acme/app.git",
    ],
)
def test_every_spelling_of_a_remote_is_one_project(remote):
    assert remotes.canonical(remote) == PROJECT


def test_clones_at_different_paths_share_learnings_and_no_credential(url, person, tmp_path):
    first = clone(tmp_path / "a", origin="https://hunter2@github.com/acme/app.git")
    second = clone(tmp_path / "b", fork="git@example.com:b/app", origin="git@github.com:acme/app")
    other = clone(tmp_path / "c", origin="git@github.com:acme/other")
    person("a@one").learn("Pin the compiler", workspace_path=str(first))
    agent = person("b@two")
    for place in (second / "src", PROJECT, "https://hunter2@github.com/acme/app"):
        found = agent.search("compiler", workspace_path=str(place))
        assert [(each["learning"], each["workspace"]) for each in found] == [
            ("Pin the compiler", PROJECT)
        ]
    assert agent.found("compiler", workspace_path=str(other)) == []
    assert not any(b"hunter2" in event.line for event in journal.read(url))
    for place in (".", PROJECT):
        listed = run_journal("tickets", "--json", "--workspace", place, store=url, cwd=second)
        assert len(listed.json) == 1


def test_a_given_name_comes_before_the_remote_and_the_remote_before_the_path(
    person, tmp_path, monkeypatch
):
    folder, agent = clone(tmp_path / "app"), person("a@one")
    assert project_of(agent, folder / "src") == str(folder)
    git(folder, "remote", "add", "upstream", "git@github.com:acme/app")
    git(folder, "commit", "--allow-empty", "--message", "First")
    git(folder, "worktree", "add", tmp_path / "worktree")
    assert project_of(agent, tmp_path / "worktree") == PROJECT
    git(folder, "config", "journal.project", "Billing")
    assert project_of(agent, folder) == project_of(agent, "billing") == "billing"
    monkeypatch.setenv("REASONING_PROJECT", "Payroll")
    assert project_of(person("a@one"), folder) == "payroll"


def test_learnings_copied_from_a_folder_are_found_from_the_same_path(
    url, person, agent, cli, tmp_path
):
    place = {"workspace_path": str(clone(tmp_path / "app", origin="git@github.com:acme/app"))}
    old = agent.learn("Pin the compiler", **place)
    cli("copy", url)
    moved = person("a@one")
    assert moved.found("compiler", **place) == ["Pin the compiler"]
    moved.revert(old, **place)
    moved.restore(old, **place)
    moved.learn("Float the compiler", supersedes=[old], **place)
    assert moved.found("compiler", **place) == ["Float the compiler"]


def test_the_same_path_is_another_lane_for_another_user_or_machine(url, person):
    users = ["a@one", "b@one", "a@two"]
    tickets = [person(user).open(f"The task of {user}") for user in users]
    assert len(set(tickets)) == 3
    restarted = person("a@one")
    given = {"workspace_path": "/srv/app", "task_description": "Another", "token_budget": 9}
    assert tickets[0] in restarted.refused("ticket_open", "set_reasoning_budget", **given)
    assert [event.body["user"] for event in journal.read(url)] == [*users, "a@one"]


def test_a_hook_knows_the_project_as_a_server_does(url, person, tmp_path):
    first, second = (clone(tmp_path / name, origin=f"https://{PROJECT}") for name in "ab")
    person("a@one").learn("Pin the compiler", workspace_path=str(first))
    given = json.dumps({"cwd": str(second), "session_id": "s"})
    assert "Pin the compiler" in run_journal("hook", "session-start", store=url, stdin=given).out


def test_the_user_is_the_login_on_this_machine_and_only_on_a_shared_log(url, new_agent, store):
    for at in (url, store):
        new_agent(at).think()
    assert next(journal.read(url)).body["user"] == f"{getpass.getuser()}@{identity.machine()}"
    assert "user" not in next(journal.read(store)).body


@pytest.mark.parametrize("given", [".", "../app", "./app", "a\0b", "x://a\0"])
def test_a_relative_path_is_not_taken_for_a_name(given):
    with pytest.raises(Invalid):
        identity.remote("ci").locate(given)
