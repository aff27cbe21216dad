import os
import subprocess
import time
from types import SimpleNamespace

import pytest

from journal.code import fingerprints
from server.checkout import changed_files, fingerprinting
from server.checkout.git import Git
from server.secrets.secrets import looks_secret
from tests.support.repository import Repository

OLD = "".join(f"old_line({n})\n" for n in range(8))


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "shop", {"a.py": OLD, "b.py": "unrelated()\n"})


def opened(repo):
    return changed_files.opening(Git(repo.folder, 30), looks_secret)


def closed(repo, opening):
    return changed_files.closing(Git(repo.folder, 30), opening, looks_secret)


def written(code):
    return {each.path: [p.text for p in fingerprints.unpack(each.lines)] for each in code.changed}


def lines(*texts):
    return [fingerprints.digest(text.encode()) for text in texts]


def test_committed_staged_and_new_files_are_the_tickets_work(repo):
    opening = opened(repo)
    commit = repo.commit({"a.py": OLD + "committed()\n}\n", "b.py": None})
    repo.write({'odd "é" name.py': "staged()\n"} if os.name != "nt" else {})
    repo.git("add", "--all")
    repo.write({"a.py": OLD + "committed()\n}\n  saved( )\r\n", "new/c.py": "fresh()", "i": b"\0"})
    code = closed(repo, opening)
    assert opening.branch == "main"
    assert code.commit == commit
    assert code.commits == (commit,)
    assert written(code) == {
        "a.py": lines("committed()", "saved()"),
        "b.py": [],
        "i": [],
        "new/c.py": lines("fresh()"),
    } | ({'odd "é" name.py': lines("staged()")} if os.name != "nt" else {})
    assert [each.path for each in code.changed if each.deleted] == ["b.py"]


@pytest.mark.parametrize("staged", [False, True])
def test_diff_index_is_given_no_path_since_that_can_take_quadratic_time(repo, monkeypatch, staged):
    opening, run, given_paths = opened(repo), Git.run, []

    def watched(git, command, *options, **more):
        given_paths.extend([command] if more.get("paths") else [])
        return run(git, command, *options, **more)

    monkeypatch.setattr(Git, "run", watched)
    repo.write({"a.py": OLD + "changed()\n"})
    if staged:
        repo.git("add", "a.py")
    assert written(closed(repo, opening)) == {"a.py": lines("changed()")}
    assert "diff-index" not in given_paths


@pytest.mark.parametrize("commits", [False, True])
def test_what_was_already_changed_is_not_its_work(repo, commits):
    repo.write({"a.py": OLD + "earlier()\n", "b.py": "earlier()\n", "c.py": "earlier()\n"})
    opening = opened(repo)
    repo.write({"a.py": OLD + "earlier()\nlater()\n", "c.py": "earlier()\n"})
    if commits:
        repo.commit()
    assert written(closed(repo, opening)) == {"a.py": lines("later()")}


def test_a_crowd_of_earlier_files_is_not_its_work(repo, monkeypatch):
    monkeypatch.setattr(changed_files, "FILES", 2)
    repo.write({f"junk/{n}.py": "earlier()\n" for n in range(5)})
    opening = opened(repo)
    repo.write({"z.py": "later()\n"})
    os.utime(repo.folder / "z.py", (opening.at + 1, opening.at + 1))
    assert written(closed(repo, opening)) == {"z.py": lines("later()")}


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
def test_what_a_pull_brought_is_not_its_work(repo, tmp_path, how):
    repo.git("clone", "--quiet", ".", tmp_path / "theirs")
    opening = opened(repo)
    repo.commit({"a.py": OLD + "mine()\n"})
    theirs = Repository(tmp_path / "theirs", {"b.py": "theirs()\n"})
    repo.git("pull", how, "--no-edit", theirs.path, "main")
    assert written(closed(repo, opening)) == {"a.py": lines("mine()")}


def test_work_left_on_another_branch_counts(repo):
    opening = opened(repo)
    repo.git("switch", "--create", "fix")
    commit = repo.commit({"a.py": OLD + "mine()\n"})
    repo.git("switch", "main")
    code = closed(repo, opening)
    assert written(code) == {"a.py": lines("mine()")}
    assert code.commits == (commit,)


@pytest.mark.parametrize("how", ["amend", "reset"])
def test_rewriting_an_earlier_commit_does_not_make_it_the_tickets(repo, how):
    repo.commit({"b.py": "earlier()\n"})
    opening = opened(repo)
    repo.write({"a.py": OLD + "mine()\n"})
    if how == "reset":
        repo.git("reset", "--soft", "HEAD~")
    repo.git("commit", "--all", "--message", "Both", *(["--amend"] if how == "amend" else []))
    assert written(closed(repo, opening)) == {"a.py": lines("mine()")}


@pytest.mark.parametrize("commits", [False, True])
def test_a_rename_adds_no_lines(repo, commits):
    opening = opened(repo)
    repo.write({"a.py": None, "lib/z.py": OLD + "mine()\n"})
    if commits:
        repo.commit()
    code = closed(repo, opening)
    assert written(code) == {"lib/z.py": lines("mine()")}
    assert code.changed[0].was == "a.py"


def test_a_repository_with_no_commit_or_no_reflog_works(tmp_path):
    repo = Repository(tmp_path / "new")
    repo.git("config", "core.logAllRefUpdates", "false")
    opening = opened(repo)
    commit = repo.commit({"a.py": "first()\n"})
    code = closed(repo, opening)
    assert opening.commit is None
    assert opening.branch == "main"
    assert code.commits == (commit,)
    assert written(code) == {"a.py": lines("first()")}


@pytest.mark.parametrize(
    "secret",
    [
        'DB_PASSWORD = "hunter2"',
        "  password: hunter2",
        "url = 'postgres://shop:hunter2@db/shop'",
        "key = '" + "AKIA" + "ABCDEFGHIJKLMNOP'",
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7",
    ],
)
def test_a_line_that_looks_like_a_secret_leaves_no_trace(repo, secret):
    opening = opened(repo)
    repo.write({"c.py": f"above()\n{secret}\nbelow()\n", "d.py": "above()\nbelow()\n"})
    repo.write({".env": "PIN=12345\n"})
    env, with_secret, without = closed(repo, opening).changed
    assert with_secret.lines == without.lines
    assert env.lines is None


def test_past_the_limits_the_largest_files_lose_their_lines(repo, monkeypatch):
    monkeypatch.setattr(fingerprinting, "LINES", 5)
    monkeypatch.setattr(changed_files, "FILES", 2)
    opening = opened(repo)
    repo.write({"a.lock": OLD * 2, "big.lock": OLD, "c.py": "mine()\n"})
    code = closed(repo, opening)
    assert written(code) == {"big.lock": [], "c.py": lines("mine()")}
    assert code.more == 1
    assert code.changed[0].lines is None


@pytest.mark.parametrize("how", ["commit", "write"])
@pytest.mark.parametrize("limit", ["changed_files.FILES", "fingerprinting.LINES"])
def test_many_small_generated_files_do_not_crowd_out_other_work(repo, monkeypatch, how, limit):
    monkeypatch.setattr(f"server.checkout.{limit}", 20)
    opening = opened(repo)
    generated = {f"src/gen/m{n}/model.py": f"model({n})\n" for n in range(30)}
    getattr(repo, how)(generated | {"src/z.py": "mine()\nmine_too()\n"})
    assert written(closed(repo, opening))["src/z.py"] == lines("mine()", "mine_too()")


@pytest.fixture
def their_branch(repo):
    """Its second commit rewrites most of its first."""
    repo.git("switch", "--create", "theirs")
    repo.commit({"c.py": "draft(1)\ndraft(2)\ndraft(3)\nkept()\n", "b.py": None})
    repo.commit({"c.py": "kept()\nfinal()\n", "a.py": OLD + "theirs()\n"})
    repo.git("switch", "main")


@pytest.mark.parametrize("then", ["staged", "committed", "branch deleted"])
def test_what_a_squash_brought_is_not_its_work(repo, their_branch, then):
    opening = opened(repo)
    repo.git("merge", "--squash", "theirs")
    repo.write({"a.py": "mine()\n" + OLD + "theirs()\n"})
    if then != "staged":
        repo.commit()
    if then == "branch deleted":
        repo.git("branch", "-D", "theirs")
    assert written(closed(repo, opening)) == {"a.py": lines("mine()")}


@pytest.mark.parametrize("how", ["merge", "merge --squash", "cherry-pick main..", "rebase"])
def test_closing_during_a_conflict_takes_only_the_lines_that_it_wrote(repo, their_branch, how):
    repo.commit({"a.py": OLD + "earlier()\n"})
    repo.git("config", "merge.conflictStyle", "diff3")
    opening = opened(repo)
    repo.conflict(*f"{how}{'' if how[-1] == '.' else ' '}theirs".split())
    repo.write({"a.py": "mine()\n" + (repo.folder / "a.py").read_text()})
    assert written(closed(repo, opening)) == {"a.py": lines("mine()")}


def test_its_own_branch_stays_its_work_when_squashed_here_or_elsewhere(repo, monkeypatch):
    opening = opened(repo)
    repo.git("switch", "--create", "fix")
    repo.commit({"c.py": "mine()\n"})
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(opening.at) + 100} +0000")
    merged = repo.git("commit-tree", "-p", "main", "-m", "Squashed on the server", "fix^{tree}")
    repo.git("update-ref", "refs/remotes/origin/main", merged)
    assert written(closed(repo, opening)) == {"c.py": lines("mine()")}
    repo.git("switch", "main")
    repo.git("merge", "--squash", "fix")
    assert set(written(closed(repo, opening))["c.py"]) == set(lines("mine()"))


def test_a_line_that_another_branch_happens_to_have_is_still_its_work(repo, their_branch):
    opening = opened(repo)
    repo.write({"a.py": OLD + "theirs()\n"})
    assert written(closed(repo, opening)) == {"a.py": lines("theirs()")}


@pytest.mark.parametrize("how", ["pop", "apply"])
@pytest.mark.parametrize("then", ["uncommitted", "committed"])
def test_what_an_earlier_stash_brought_is_not_its_work(repo, how, then):
    repo.write({"a.py": OLD + "stashed()\n", "draft.py": "never_added()\n"})
    repo.git("stash", "--include-untracked")
    opening = opened(repo)
    repo.git("stash", how)
    repo.write({"a.py": "mine()\n" + OLD + "stashed()\n"})
    if then == "committed":
        repo.commit()
    assert written(closed(repo, opening)) == {"a.py": lines("mine()")}


def test_a_line_that_a_stash_happens_to_have_is_still_its_work(repo):
    repo.write({"a.py": OLD + "common()\nstashed()\nstashed_too()\n"})
    repo.git("stash")
    opening = opened(repo)
    repo.write({"a.py": OLD + "common()\n"})
    assert written(closed(repo, opening)) == {"a.py": lines("common()")}


def test_what_it_stashed_and_popped_itself_stays_its_work(repo):
    opening = opened(repo)
    repo.write({"a.py": OLD + "mine()\n"})
    repo.git("stash")
    repo.git("stash", "pop")
    assert written(closed(repo, opening)) == {"a.py": lines("mine()")}


@pytest.fixture
def reftable(repo, monkeypatch):
    """A git before 2.46 cannot move to a reftable. There, the files that it lacks are hidden."""
    migrate = ["git", "refs", "migrate", "--ref-format=reftable"]
    if subprocess.run(migrate, cwd=repo.folder, capture_output=True).returncode:
        own_file, hidden = Git.own_file, ("logs/HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")
        (repo.folder / ".git/reftable").mkdir()
        (repo.folder / ".git/reftable/tables.list").touch()
        monkeypatch.setattr(
            Git, "own_file", lambda git, name: None if name in hidden else own_file(git, name)
        )


def test_with_reftable_a_commit_from_the_openings_own_second_is_not_its_work(
    repo, reftable, monkeypatch
):
    second = int(time.time()) + 100
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{second} +0000")
    monkeypatch.setattr(changed_files, "time", SimpleNamespace(time=lambda: second))
    repo.git("switch", "--create", "earlier")
    repo.commit({"b.py": "earlier()\n"})
    repo.git("switch", "main")
    opening = opened(repo)
    repo.write({"a.py": OLD + "mine()\n"})
    assert written(closed(repo, opening)) == {"a.py": lines("mine()")}


def test_with_reftable_a_stopped_cherry_pick_is_not_its_work(repo, reftable):
    """The commit is on no branch, so only CHERRY_PICK_HEAD tells of it."""
    repo.write({"a.py": OLD + "theirs()\n"})
    theirs = repo.git(
        "commit-tree", "-p", "HEAD", "-m", "Theirs", f"{repo.git('stash', 'create')}:"
    )
    repo.commit({"a.py": OLD + "earlier()\n"})
    opening = opened(repo)
    repo.conflict("cherry-pick", theirs)
    repo.write({"a.py": "mine()\n" + (repo.folder / "a.py").read_text()})
    assert written(closed(repo, opening)) == {"a.py": lines("mine()")}
