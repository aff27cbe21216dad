import subprocess

import pytest

from server.callers.workspace import resolve


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def repository(home):
    folder = home / "shop"
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    return folder


def test_every_way_into_a_checkout_leads_to_it(repository, tmp_path):
    (tmp_path / "link").symlink_to(repository)
    ways = [f"{repository}/", "~/shop", tmp_path / "link", repository / "src", repository.as_uri()]
    assert {resolve(str(way)) for way in ways} == {resolve(str(repository))}


def test_worktrees_have_a_lane_each_and_share_what_they_learn(repository, tmp_path, agent):
    git(repository, "worktree", "add", str(tmp_path / "branch"))
    agent.open("In the main checkout", workspace_path=str(repository))
    agent.learn("Shared lesson", workspace_path=str(tmp_path / "branch"))
    assert agent.found("shared", workspace_path=str(repository)) == ["Shared lesson"]


def test_a_repository_at_home_does_not_join_the_projects_below_it(home):
    git(home, "init")
    for name in "ab":
        (home / name).mkdir()
    assert resolve("~/a").project != resolve("~/b").project


@pytest.mark.parametrize(
    ("one", "other"),
    [("/no/such/app/", "//no/such/x/../app"), ("D:\\Work\\Shop\\", "d:/work/shop")],
)
def test_a_path_from_another_machine_is_normalised_as_text(one, other):
    assert resolve(one).project == resolve(other).project != resolve("/no/such").project


def test_a_relative_path_is_refused(agent):
    error = agent.refused("invalid_arguments", "journal_status", workspace_path=".")
    assert "absolute" in error
