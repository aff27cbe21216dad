"""Projects and lanes on a shared log, with real repositories."""

import getpass
import json
import subprocess
from contextlib import closing
from unittest.mock import patch

import pytest

import journal
from server.callers import identity
from tests.support.command import run_journal
from tests.support.lessons import as_released, known, teach
from tests.support.web import WebClient, WebServer

PROJECT = "github.com/acme/app"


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
def test_a_relative_path_is_not_taken_for_a_name(given, agent):
    agent.client.identity = identity.remote("ci")
    agent.refused("invalid_arguments", "journal_status", workspace_path=given)


def test_a_released_log_that_is_copied_follows_a_move_and_goes_to_one_repository(
    url, person, store, run, new_repository, tmp_path
):
    shop = new_repository("shop")
    as_released(store, lambda released: teach(released, shop, "old"))
    run("copy", url)
    assert known(person("a@one"), shop) == {"old"}
    assert known(person("a@one"), shop.folder.rename(tmp_path / "moved")) == {"old"}
    assert known(person("b@two"), new_repository("shop", readme="Another")) == set()


def test_two_people_with_other_repositories_at_one_path_stay_apart(
    person, new_repository, tmp_path
):
    people = {"a": person("a@one"), "b": person("b@two")}
    for name, agent in people.items():
        shop = new_repository("workspace", f"https://example.com/{name}")
        teach(agent, shop, name)
        assert known(agent, shop) == {name}
        shop.folder.rename(tmp_path / name)
    assert known(people["a"], shop) == {"a"}


def test_the_names_that_the_first_release_gave_to_remotes_carry_over(url, person, new_repository):
    released = person("a@one")
    with patch("server.callers.remotes._SPELLINGS", ()):
        teach(released, "ssh.github.com/acme/app", "old")
    shop = new_repository("shop", "ssh://git@ssh.github.com:443/acme/app")
    assert known(person("b@two"), shop) == known(person("c@three"), PROJECT) == {"old"}


def test_a_name_from_the_environment_sees_the_folder_and_is_not_seen_by_it(
    agent, new_agent, new_repository, monkeypatch
):
    shop = new_repository("shop", f"https://{PROJECT}")
    teach(agent, shop, "shop")
    for name in "ab":
        monkeypatch.setenv("REASONING_PROJECT", name)
        named = new_agent()
        teach(named, shop, name)
        assert known(named, shop) == {"shop", name}
    assert known(agent, shop) == {"shop"}


def test_over_http_a_path_is_what_the_store_last_saw_there(agent, store, cleanup, new_repository):
    shop = new_repository("shop", f"https://{PROJECT}")
    teach(agent, shop, "local")
    server = cleanup.enter_context(closing(WebServer(store)))
    web = cleanup.enter_context(closing(WebClient(server.port)))
    web.hello()
    teach(web, shop, "path")
    teach(web, "ssh://git@ssh.github.com:443/acme/app", "remote")
    assert known(web, PROJECT) == known(agent, shop) == {"local", "path", "remote"}
    assert known(web, new_repository("unseen", f"https://{PROJECT}")) == set()
