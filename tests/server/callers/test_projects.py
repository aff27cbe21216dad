"""A project is its repository, wherever that goes."""

import shutil

import pytest

import journal
from server.callers.identity import Identity
from server.callers.workspace import resolve
from server.checkout.git import Git
from tests.support.inline import run_inline
from tests.support.lessons import as_released, clone, known, teach
from tests.support.repository import Repository

APP, FORK = "git@example.com:acme/app.git", "https://example.com/me/fork"


def name_of(agent, place):
    return agent.ok("journal_status", workspace_path=str(place))["project"]


def test_every_way_into_a_checkout_leads_to_it(agent, home, tmp_path):
    shop = Repository(home / "shop", {"src/a.py": ""})
    (tmp_path / "link").symlink_to(shop.folder)
    ticket = agent.open(workspace_path=shop.path)
    inside = [shop.folder / each for each in ("src", "src/a.py", "not/yet/made")]
    for way in (f"{shop.path}/", "~/shop", tmp_path / "link", shop.folder.as_uri(), *inside):
        assert agent.open(workspace_path=str(way)) == ticket


def test_a_repository_at_home_does_not_join_the_projects_below_it(home):
    Repository(home)
    for name in "ab":
        (home / name).mkdir()
    assert resolve("~/a").project != resolve("~/b").project


@pytest.mark.parametrize(
    ("one", "other"),
    [("/no/such/app/", "//no/such/x/../app"), ("D:\\Work\\Shop\\", "d:/work/shop")],
)
def test_a_path_from_another_machine_is_normalised_as_text(one, other):
    assert resolve(one).project == resolve(other).project != resolve("/no/such").project


def test_a_name_is_taken_only_if_a_project_has_it(agent, new_repository):
    teach(agent, new_repository("shop", APP), "one")
    assert known(agent, "example.com/acme/app") == {"one"}
    for relative in (".", "shop", "example.com/acme/other"):
        error = agent.refused("invalid_arguments", "journal_status", workspace_path=relative)
        assert "absolute" in error


@pytest.mark.parametrize("kind", ["remote", "commit", "empty"])
def test_learnings_follow_a_move_and_what_takes_the_old_path_inherits_nothing(
    kind, agent, new_repository, tmp_path
):
    path = tmp_path / "shop"
    Repository(path) if kind == "empty" else new_repository("shop", APP * (kind == "remote"))
    teach(agent, path, "one")
    left_open = agent.start("Unfinished", str(path))
    moved = path.rename(tmp_path / "storefront")
    assert known(agent, path) == {"one"}
    path.mkdir()
    assert known(agent, path) == set()
    teach(agent, path, "plain")
    new_repository("shop", readme="Another")
    assert known(agent, path) == {"plain"}
    agent.reflect(left_open, "Lesson two", workspace_path=str(moved))
    assert known(agent, moved) == {"one", "two"}


def test_a_fresh_clone_at_the_same_path_keeps_its_lane(agent, new_repository, tmp_path):
    source = new_repository("source")
    path = clone(source, tmp_path / "shop", origin=APP)
    ticket = agent.open(workspace_path=str(path))
    path.rename(tmp_path / "aside")
    assert agent.open(workspace_path=str(clone(source, path, origin=APP))) == ticket


@pytest.mark.parametrize("origin", [APP, None])
def test_second_and_shallow_clones_share_a_project_but_not_a_lane(
    origin, agent, new_repository, tmp_path
):
    shop = new_repository("shop", origin)
    shop.commit({"more": "text"})
    teach(agent, shop, "one")
    agent.open(workspace_path=shop.path)
    teach(agent, clone(shop, tmp_path / "second", origin=origin or ""), "two")
    shallow = clone(shop, tmp_path / "shallow", "--depth=1")
    assert known(agent, shallow) == known(agent, shop) == {"one", "two"}
    shop.folder.rename(tmp_path / "moved")
    teach(agent, shallow, "three")
    assert known(agent, tmp_path / "moved") == {"one", "two", "three"}


def test_learnings_last_from_a_plain_folder_to_a_named_repository(agent, tmp_path):
    path = tmp_path / "shop"
    path.mkdir()
    teach(agent, path, "plain")
    shop = Repository(path)
    steps = {
        "empty": lambda: None,
        "commit": lambda: shop.commit({"README": "a"}),
        "amended": lambda: shop.git("commit", "--amend", "--message", "Begin"),
        "remote": lambda: shop.git("remote", "add", "origin", APP),
        "changed": lambda: shop.git("remote", "set-url", "origin", FORK),
        "named": lambda: shop.git("config", "journal.project", "Billing"),
    }
    names = []
    for word, step in steps.items():
        step()
        teach(agent, path, word)
        names.append(name_of(agent, path))
    assert names == [*[shop.path] * 3, "example.com/acme/app", "example.com/me/fork", "billing"]
    assert known(agent, path) == {"plain", *steps}
    elsewhere = clone(shop, tmp_path / "elsewhere", origin=FORK)
    assert known(agent, elsewhere) == {"plain", *steps} - {"named"}


def test_a_repository_that_was_pushed_and_cloned_afresh_keeps_its_learnings(
    agent, new_repository, tmp_path
):
    shop = new_repository("shop")
    teach(agent, shop, "one")
    assert known(agent, clone(shop, tmp_path / "fresh", origin=APP)) == {"one"}


def test_children_of_a_template_stay_apart(agent, new_repository, tmp_path):
    template = new_repository("template", APP)
    teach(agent, template, "template")
    for name in ("first", "second"):
        child = clone(template, tmp_path / name, origin=APP)
        assert known(agent, child) == {"template"}
        template.git("-C", child, "remote", "set-url", "origin", f"{FORK}-{name}")
        teach(agent, child, name)
        assert known(agent, child) == {"template", name}
    shutil.rmtree(child)
    assert known(agent, clone(template, child, origin=f"{FORK}-third")) == set()
    assert known(agent, template) == {"template"}


def test_a_bare_repository_on_this_machine_is_a_remote(agent, new_repository, tmp_path):
    template = new_repository("template")
    for name in "ab":
        clone(template, tmp_path / f"{name}.git", "--bare")
    for remote, name in (("a.git", "a"), ("a", "a2"), ("b.git", "b")):
        template.git("clone", tmp_path / remote, tmp_path / "work" / name)
    teach(agent, tmp_path / "work/a", "one")
    assert known(agent, tmp_path / "work/a2") == {"one"}
    assert known(agent, tmp_path / "work/b") == set()


def test_the_remote_is_the_one_that_git_fetches_from(agent, new_repository):
    shop = new_repository("shop")
    shop.git("remote", "add", "backup", "https://example.com/backup/app")
    shop.git("remote", "add", "origin", "work:app")
    shop.git("remote", "set-url", "--add", "origin", "https://mirror.example.com/app")
    shop.git("config", "--global", "url.git@example.com:acme/.insteadOf", "work:")
    assert name_of(agent, shop.path) == "example.com/acme/app"


@pytest.mark.parametrize("layout", ["usual", "separate", "bare"])
def test_worktrees_have_a_lane_each_and_share_what_they_learn(
    layout, agent, new_repository, tmp_path
):
    source, main = new_repository("source"), tmp_path / "main"
    if layout == "bare":
        clone(source, main / ".bare", "--bare", origin="")
        (main / ".git").write_text("gitdir: ./.bare\n")
    else:
        apart = [f"--separate-git-dir={tmp_path / 'git'}"] * (layout == "separate")
        clone(source, main, *apart, origin="")
    source.git("-C", main, "worktree", "add", tmp_path / "branch")
    source.git("-C", tmp_path / "branch", "switch", "--orphan", "pages")
    agent.open("In the main checkout", workspace_path=str(main))
    teach(agent, tmp_path / "branch", "one")
    assert known(agent, main) == {"one"}


def test_a_worktree_keeps_its_project_while_the_main_checkout_is_moved(
    agent, new_repository, tmp_path
):
    shop = new_repository("shop", APP)
    shop.git("worktree", "add", tmp_path / "branch")
    teach(agent, shop, "one")
    shop.folder.rename(tmp_path / "moved")
    assert known(agent, tmp_path / "branch") == {"one"}


def test_a_submodule_and_its_worktree_see_the_parent_and_a_nested_repository_does_not(
    agent, new_repository, tmp_path
):
    shop, library = new_repository("shop", APP), new_repository("library")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "vendor/lib")
    embedded, nested = new_repository("shop/embedded", FORK), new_repository("shop/nested")
    shop.git("submodule", "add", FORK, "embedded")  # It is there, so nothing is fetched.
    shop.git("-C", "vendor/lib", "worktree", "add", tmp_path / "branch")
    teach(agent, shop, "shop")
    teach(agent, shop.folder / "vendor/lib", "library")
    assert known(agent, tmp_path / "branch") == {"shop", "library"}
    assert known(agent, shop) == known(agent, embedded) == {"shop"}
    assert known(agent, library) == {"library"}
    assert known(agent, nested) == set()


def test_a_submodule_cannot_take_a_learning_from_its_parent(agent, new_repository):
    shop, embedded = new_repository("shop", APP), new_repository("shop/embedded", FORK)
    shop.git("submodule", "add", FORK, "embedded")
    old = agent.remember("Ten workers", workspace_path=shop.path)
    reply = agent.ok("remember", learning="Two", supersedes=[old], workspace_path=embedded.path)
    assert reply["superseded"] == []
    assert "parent repository" in str(reply["notes"])
    assert agent.found("workers", workspace_path=shop.path) == ["Ten workers"]


def test_a_released_project_and_its_open_ticket_carry_over(agent, store, new_repository, tmp_path):
    shop = new_repository("shop", APP)
    old = as_released(store, lambda released: teach(released, shop, "old"))
    ticket = as_released(store, lambda released: released.start("Unfinished", shop.path))
    status = agent.ok("journal_status", workspace_path=shop.path)
    assert [each["reasoning_ticket_id"] for each in status["open_tickets"]] == [ticket]
    assert [each["learning"] for each in status["latest_learnings"]] == ["Lesson old"]
    assert agent.open("Unfinished", workspace_path=shop.path) == ticket
    moved = shop.folder.rename(tmp_path / "moved")
    assert known(agent, moved) == {"old"}
    assert known(agent, new_repository("shop", readme="Another")) == set()
    agent.reflect(ticket, "Lesson new", workspace_path=str(moved), supersedes=[old])
    assert known(agent, moved) == {"new"}


@pytest.mark.parametrize("origin", [APP, None])
def test_a_released_project_is_found_from_a_clone_that_calls_first(
    origin, agent, store, new_repository, tmp_path
):
    shop, other = new_repository("shop", origin), new_repository("other")
    as_released(
        store, lambda released: [teach(released, each, each.path) for each in (shop, other)]
    )
    assert known(agent, clone(shop, tmp_path / "second", origin=origin or "")) == {shop.path}


def test_without_git_a_remote_is_read_and_a_move_is_followed(
    agent, new_repository, tmp_path, monkeypatch
):
    hosted, local = new_repository("hosted", APP), new_repository("local")
    second = clone(hosted, tmp_path / "second", origin=APP)
    teach(agent, hosted, "hosted")
    teach(agent, local, "local")
    monkeypatch.setenv("PATH", "")
    assert known(agent, second) == {"hosted"}
    assert known(agent, local.folder.rename(tmp_path / "moved")) == {"local"}


@pytest.fixture
def git_runs(monkeypatch):
    """The git commands that finding a project has run."""
    commands = []

    class Counted(Git):
        def run(self, command, *options, **more):
            commands.append(command)
            return super().run(command, *options, **more)

    monkeypatch.setattr("server.callers.git_names.Git", Counted)
    return commands


def test_a_usual_repository_runs_git_once_and_is_recorded_once(
    agent, store, new_repository, monkeypatch, git_runs
):
    shop = new_repository("shop", APP)
    monkeypatch.setattr("server.callers.git_names._KEPT_SECONDS", float("inf"))
    for _ in range(3):
        known(agent, shop)
    assert len(git_runs) == 1
    seen = [[f for f in each.facts if f["type"] == "project.seen"] for each in journal.read(store)]
    assert list(map(len, seen)) == [1, 0, 0]
    assert not any(
        b"example.com" in each.line.split(b',"body":')[0] for each in journal.read(store)
    )


@pytest.mark.parametrize("origin", [APP, None])
def test_a_quick_look_runs_git_only_once_the_remote_has_changed(
    origin, agent, new_repository, git_runs
):
    def look():
        shop.git("config", "--add", "branch.main.description", "Touched")
        git_runs.clear()
        return Identity().locate(shop.path, agent.pipeline.recorder.current(), quick=True)

    shop = new_repository("shop", origin)
    teach(agent, shop, "one")
    before = look()
    assert before.facts == ()
    assert git_runs == []
    shop.git("config", "remote.origin.url", FORK)
    after = look()
    assert (after.project_path, after.linked[1:]) == ("example.com/me/fork", before.linked)
    assert len(git_runs) == 1


def test_a_replys_workspace_is_a_path_though_the_project_has_a_name(agent, store, new_repository):
    shop = new_repository("shop", APP)
    ticket = agent.learn("The pool is small", workspace_path=shop.path)
    agent.remember("The pool is slow", workspace_path=shop.path)
    replies = [
        *agent.search("pool", workspace_path=shop.path),
        agent.ok("journal_status", workspace_path=shop.path),
        run_inline("why", ticket, "--json", store=store).json,
        *run_inline("tickets", "--json", store=store).json,
    ]
    assert [each["workspace"] for each in replies] == [shop.path] * 5
    assert {event.body["project"] for event in journal.read(store)} == {shop.path}
