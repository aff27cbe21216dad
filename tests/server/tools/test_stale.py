import pytest

from journal import limits
from server.callers import identity
from server.learnings import changes as owner
from tests.support.inline import contents, run_inline
from tests.support.repository import Repository
from tests.support.session import Session

CHANGES = "".join(f"- Release {n}\n" for n in range(9))
LESSON = "The changelog is CHANGES.md: add an entry with each release."
RENAMED = [{"what": "CHANGES.md", "change": "renamed", "to": "NEWS.md"}]
PHRASE = "“CHANGES.md” was renamed to “NEWS.md”"


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy machine must not turn a check into none."""
    monkeypatch.setattr(limits, "CHECK_SECONDS", 30)
    monkeypatch.setattr(limits, "RECORD_SECONDS", 30)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repository(
        tmp_path / "shop", {"CHANGES.md": CHANGES, "cart.py": "def add_item(): ...\n"}
    )
    monkeypatch.chdir(repo.folder)
    return repo


@pytest.fixture
def run(store):
    return lambda *words: run_inline(*words, store=store)


def rename(repo):
    repo.commit({"CHANGES.md": None, "NEWS.md": CHANGES})


def rows(agent, repo, query="changelog", **more):
    return agent.search(query, workspace_path=repo.path, **more)


@pytest.mark.parametrize("how", ["reflection", "remember", "add", "correct"])
def test_a_learning_goes_stale_however_it_was_written(agent, repo, run, how):
    if how == "reflection":
        agent.learn(LESSON, workspace_path=repo.path)
    elif how == "remember":
        agent.remember(LESSON, workspace_path=repo.path)
    elif how == "add":
        run("learnings", "add", LESSON)
    else:
        first = run("learnings", "add", "Keep a log", "--file", "CHANGES.md", "--json").json
        run("learnings", "correct", first["learning_id"], "Keep the changelog short")
    repo.commit({"CHANGES.md": CHANGES + "- More\n"})
    assert "stale" not in rows(agent, repo)[0]
    rename(repo)
    assert rows(agent, repo)[0]["stale"] == RENAMED


def test_every_reply_that_shows_it_warns_and_why_shows_the_warning(agent, new_agent, repo, run):
    id_ = run("learnings", "add", LESSON, "--json").json["learning_id"]
    run("learnings", "add", "Never rewrite CHANGES.md", "--pin")
    rename(repo)
    here = {"workspace_path": repo.path}
    opened = agent.cycle("set_reasoning_budget", task_description=LESSON, **here)
    assert opened.count(PHRASE) == 2
    status = agent.cycle("journal_status", **here)
    assert (
        status["pinned_learnings"][0]["stale"] == status["latest_learnings"][0]["stale"] == RENAMED
    )
    assert agent.cycle("remember", learning=f"{LESSON}!", **here)["similar"][0]["stale"] == RENAMED
    ticket = status["open_tickets"][0]["reasoning_ticket_id"]
    repo.git("revert", "--no-edit", "HEAD")
    assert f"{id_[:8]}: CHANGES.md was renamed to NEWS.md" in " ".join(
        run("why", ticket).out.split()
    )


@pytest.mark.parametrize("write", ["remember", "learn"])
def test_one_fetched_whole_is_checked_where_its_client_last_worked(agent, new_agent, repo, write):
    id_ = getattr(agent, write)(LESSON, workspace_path=repo.path)
    assert "stale" not in agent.ok("journal_get", id=id_)
    rename(repo)
    assert agent.ok("journal_get", id=id_[:8])["stale"] == RENAMED
    assert "stale" not in new_agent().ok("journal_get", id=id_)


def test_many_stale_pins_all_fit_an_opening_a_briefing_and_a_status(agent, repo, store):
    names = [f"{'long_' * 16}{n}.py" for n in range(20)]
    repo.commit({f"old/{name}": name for name in names})
    here = {"workspace_path": repo.path}
    for n, name in enumerate(names):
        rule = f"Rule {n}: {'mind it ' * 23}end"
        agent.command(owner.ADD, learning=rule, files=[f"old/{name}"], pin=True, **here)
    for n in range(5):
        agent.remember(f"Zebra crossing {n}: {'斑马' * 200}", **here)
    repo.git("mv", "old", "new")
    opened = agent.cycle("set_reasoning_budget", task_description="zebra crossing", **here)
    assert len(opened.encode()) <= limits.REPLY_BYTES
    assert opened.count("end” STALE") == 20
    assert Session(store, at=repo.path).start().count("STALE") == 20
    status = agent.call("journal_status", **here).text
    assert len(status.encode()) <= limits.REPLY_BYTES
    assert status.count('"moved"') == 20
    assert status.count('"in_your_lane"') == 1


def test_it_ranks_lower_is_never_hidden_and_recovers_on_another_branch(agent, repo):
    true = "A changelog entry is written in the past tense, for the people who run the shop."
    for each in ("Changelog entry: CHANGES.md", true):
        agent.remember(each, workspace_path=repo.path)
    before = [each["learning"] for each in rows(agent, repo, "changelog entry")]
    assert before[1] == true
    repo.git("switch", "--create", "renamed")
    rename(repo)
    assert [each["learning"] for each in rows(agent, repo, "changelog entry")] == before[::-1]
    repo.git("switch", "main")
    assert [each["learning"] for each in rows(agent, repo, "changelog entry")] == before


def test_each_worktree_is_checked_as_it_is(agent, repo, tmp_path):
    agent.remember(LESSON, workspace_path=repo.path)
    repo.git("worktree", "add", "--detach", tmp_path / "older")
    rename(repo)
    assert "stale" in rows(agent, repo)[0]
    assert "stale" not in agent.search("changelog", workspace_path=str(tmp_path / "older"))[0]


def test_a_global_learning_or_another_projects_is_not_checked_here(agent, repo, run, tmp_path):
    agent.remember(LESSON, workspace_path=repo.path)
    run("learnings", "add", "Sort the changelog, CHANGES.md", "--global")
    other = Repository(tmp_path / "other", {"a.py": "x\n"})
    assert ["stale" in each for each in rows(agent, other, scope="all")] == [False, False]


@pytest.mark.parametrize("why", ["no git", "over HTTP"])
def test_a_call_that_cannot_look_goes_on_unchecked(agent, repo, monkeypatch, why):
    if why == "over HTTP":
        agent.client.identity = identity.remote("ann")
    agent.remember(LESSON, workspace_path=repo.path)
    rename(repo)
    if why == "no git":
        monkeypatch.setenv("PATH", "")
    agent.learn("Another lesson", workspace_path=repo.path)
    assert [each.get("stale") for each in rows(agent, repo)] == [None]


def test_a_call_with_no_time_for_git_still_warns(agent, repo, monkeypatch):
    agent.remember(LESSON, workspace_path=repo.path)
    rename(repo)
    monkeypatch.setattr(limits, "CHECK_SECONDS", 1e-9)
    monkeypatch.setattr(limits, "RECORD_SECONDS", 1e-9)
    agent.learn("Another lesson", workspace_path=repo.path)
    assert rows(agent, repo)[0]["stale"] == [{"what": "CHANGES.md", "change": "missing"}]


@pytest.mark.parametrize("how", ["reflection", "remember"])
def test_the_paths_changed_under_its_ticket_find_a_learning(agent, repo, how):
    repo.write({"earlier/draft.py": "x\n"})
    ticket = agent.start("Tidy", repo.path)
    repo.write({"billing/vat.py": "RATE = 20\n"})
    if how == "remember":
        agent.remember("Round once, at the end.", workspace_path=repo.path)
    else:
        agent.reflect(ticket, "Round once, at the end.", workspace_path=repo.path)
    assert len(rows(agent, repo, "billing/vat.py")) == 1
    assert rows(agent, repo, "earlier draft") == []


def test_what_is_observed_is_screened_and_replay_needs_no_checkout(agent, repo, run, store):
    token = "ghp_" + "a1B2" * 9
    repo.git("switch", "--create", f"try-{token}")
    ticket = agent.start("Tidy", repo.path)
    repo.write({f"{token}.txt": "some_line()\n"})
    agent.reflect(ticket, LESSON, workspace_path=repo.path)
    repo.commit({"CHANGES.md": None, f"{token}.md": CHANGES})
    assert "[masked:" in rows(agent, repo)[0]["stale"][0]["to"]
    assert token.encode() not in b"".join(contents(store / "log").values())
    (repo.folder / ".git").rename(repo.folder / "no-git")
    assert run("replay", "--check", "--json").json["digest"] == agent.digest()
