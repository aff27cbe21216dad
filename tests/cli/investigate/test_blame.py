import os

import pytest

from journal.code import fingerprints
from projections.audit.matching import Matcher
from tests.support.inline import contents, run_inline
from tests.support.repository import Repository

OLD = "import queue\n\n\ndef drain():\n    return queue.get()\n"
RETRY = "\n\ndef retry(job):\n    for attempt in range(50):\n        pass\n    job.run(attempt)\n"
LESSON = "Give every background worker fifty attempts."


@pytest.fixture
def repo(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        repo = Repository(tmp_path / "shop", {"worker.py": OLD})
    monkeypatch.chdir(repo.folder)
    return repo


@pytest.fixture
def run(store):
    return lambda *words, **options: run_inline(*words, store=store, **options)


@pytest.fixture
def work(agent, repo):
    """A whole ticket that leaves these files uncommitted."""

    def under_a_ticket(files, task="A task"):
        ticket = agent.start(task, repo.path)
        repo.write(files)
        agent.reflect(ticket, f"Done: {task}", workspace_path=repo.path)
        return ticket

    return under_a_ticket


def credited(run, target):
    found = run("blame", target, "--json").json["lines"]
    return {line["number"]: line["tickets"] for line in found if line["tickets"]}


def test_lines_keep_their_tickets_through_a_late_commit_a_rebase_a_squash_and_a_rename(
    repo, work, run
):
    repo.git("switch", "--create", "fix")
    first = work({"worker.py": OLD + RETRY})
    assert credited(run, "worker.py") == {n: [first] for n in (8, 9, 10, 11)}
    repo.commit()
    second = work({"worker.py": OLD + RETRY + "    job.report(attempt)\n"})
    repo.commit()
    repo.git("switch", "main")
    repo.commit({"worker.py": "import by_hand\n" + OLD})
    repo.git("rebase", "main", "fix")
    repo.git("switch", "main")
    repo.git("merge", "--squash", "fix")
    squashed = repo.commit()
    repo.git("mv", "worker.py", "jobs.py")
    repo.commit()
    before = contents(repo.folder)
    assert credited(run, "jobs.py") == {n: [first] for n in (9, 10, 11, 12)} | {13: [second]}
    assert credited(run, "jobs.py:12-13") == {12: [first], 13: [second]}
    behind = run("why", "--commit", squashed[:8], "--json").json["tickets"]
    assert {each["ticket"]: each["lines"] for each in behind} == {
        first: {"worker.py": [9, 10, 11, 12]},
        second: {"worker.py": [13]},
    }
    assert "No ticket or session is known for 1 of 1" in run("why", "--commit", "HEAD~2").out
    assert contents(repo.folder) == before


def test_a_new_file_is_found_though_nobody_saw_it_renamed(repo, work, run):
    ticket = work({"draft.py": RETRY})
    (repo.folder / "draft.py").rename(repo.folder / "final.py")
    repo.commit()
    assert credited(run, "final.py:3") == {3: [ticket]}


@pytest.mark.parametrize("committed", [True, False])
def test_impact_finds_a_file_that_nobody_saw_renamed(repo, agent, work, run, committed):
    wrong = agent.learn(LESSON, workspace_path=repo.path)
    work({"draft.py": RETRY}, "Make the background worker reliable")
    repo.write({"draft.py": None, "lib/final.py": RETRY, "other.py": OLD})
    if committed:
        repo.commit()
    review = run("impact", wrong, "--json").json["review"]
    assert [(each["path"], each["lines"]) for each in review["commits"]] == [
        ("lib/final.py", [3, 4, 5, 6])
    ]
    assert review["unchecked"] == []


@pytest.mark.parametrize("reverted", [True, False])
def test_a_ticket_that_never_closed_gives_no_all_clear(repo, agent, run, reverted):
    wrong = agent.learn(LESSON, workspace_path=repo.path)
    ticket = agent.start("Make the background worker reliable", repo.path)
    repo.commit({"worker.py": OLD + RETRY})
    if reverted:
        agent.revert(ticket, workspace_path=repo.path)
    assert run("blame", "worker.py:9", "--json").json["unrecorded"] == [ticket]
    assert run("blame", "worker.py:4", "--json").json["unrecorded"] == []
    assert run("why", "--commit", "HEAD", "--json").json["unrecorded"] == [ticket]
    assert run("impact", wrong, "--json").json["unrecorded"] == [ticket]
    assert f"not on record: {ticket[:8]}" in run("impact", wrong).out


def test_windows_line_ends_and_indentation_do_not_matter(repo, work, run):
    ticket = work({"new.py": RETRY.strip()})
    repo.commit({"new.py": "\ufeff" + RETRY.strip().replace("    ", "\t").replace("\n", "\r\n")})
    assert credited(run, "new.py") == {n: [ticket] for n in (1, 2, 3, 4)}


def test_the_same_line_elsewhere_in_the_file_is_not_the_tickets(repo, work, run):
    ticket = work({"worker.py": OLD + "\n\ndef peek():\n    return queue.get()\n"})
    repo.commit()
    repo.commit(
        {
            "worker.py": OLD
            + "\n\ndef peek():\n    return queue.get()\n"
            + "\n\ndef by_hand():\n    return queue.get()\n"
        }
    )
    assert credited(run, "worker.py") == {8: [ticket], 9: [ticket]}
    repo.commit({"worker.py": OLD})
    assert credited(run, "worker.py") == {}


def test_a_line_with_no_ticket_and_a_trivial_one_say_so(repo, work, run):
    repo.write({"worker.py": OLD + "already_here()\n"})
    work({"worker.py": OLD + "already_here()\nmine_now()\n}\n"})
    assert (
        "No ticket or session is known for 1 of 1 non-trivial line."
        in run("blame", "worker.py:6").out
    )
    assert "A trivial line proves nothing alone" in run("blame", "worker.py:8").out


@pytest.mark.parametrize("committed", [True, False])
def test_to_rename_an_uncommitted_file_is_not_to_write_it(repo, agent, run, committed):
    repo.write({"draft.py": RETRY})
    ticket = agent.start("Finish it", repo.path)
    repo.write({"draft.py": None, "final.py": RETRY + "retry(first_job)\n"})
    if committed:
        repo.commit()
    agent.reflect(ticket, workspace_path=repo.path)
    assert credited(run, "final.py") == {7: [ticket]}


def test_of_a_merge_only_what_settles_its_conflicts_is_the_tickets(repo, agent, run):
    repo.git("switch", "--create", "fix")
    repo.commit({"worker.py": OLD + "theirs()\n", "other.py": "brought_along()\n"})
    repo.git("switch", "main")
    repo.commit({"worker.py": OLD + "ours_too()\n"})
    ticket = agent.start("Merge", repo.path)
    repo.git("merge", "--no-commit", "--strategy-option=ours", "fix")
    merge = repo.commit({"worker.py": OLD + "ours_too()\ntheirs()\nreconcile()\n"})
    agent.reflect(ticket, workspace_path=repo.path)
    assert credited(run, "worker.py") == {8: [ticket]}
    work = run("why", ticket, "--json").json["work"]
    assert work["commits"] == [merge]
    assert [each["path"] for each in work["files"]] == ["worker.py"]


@pytest.mark.parametrize("both_close", [True, False])
def test_tickets_that_overlapped_in_a_checkout_are_all_candidates(
    repo, agent, new_agent, run, both_close
):
    other = new_agent()
    tickets = [agent.start("One", repo.path), other.start("Two", repo.path, agent="two")]
    repo.write({"worker.py": OLD + RETRY})
    assert tickets[0][:8] in run("blame", "worker.py:8").out.partition("Still open here")[2]
    agent.reflect(tickets[0], workspace_path=repo.path)
    if both_close:
        repo.write({"late.py": "after_the_first()\n"})
        other.reflect(tickets[1], workspace_path=repo.path)
        assert credited(run, "late.py") == {1: [tickets[1]]}
    assert credited(run, "worker.py:8") == {8: sorted(tickets)}
    assert "only a candidate" in run("blame", "worker.py:8").out


def test_the_ticket_that_squashed_a_branch_does_not_take_its_lines(repo, agent, work, run):
    wrong = agent.learn(LESSON, workspace_path=repo.path)
    repo.git("switch", "--create", "fix")
    writer = work({"worker.py": OLD + RETRY}, "Make the background worker reliable")
    repo.commit()
    repo.git("switch", "main")
    merger = agent.start("Merge", repo.path)
    repo.git("merge", "--squash", "fix")
    repo.commit(message="Squashed")  # With the same message and second, it is the same commit.
    agent.reflect(merger, workspace_path=repo.path)
    named = run("blame", "worker.py:9", "--json").json["tickets"]
    assert [(each["ticket"], each["repeated_by"]) for each in named] == [(writer, [])]
    assert "worker.py:8-11" in run("impact", wrong).out


def test_a_ticket_that_wrote_lines_again_does_not_hide_the_first_writer(repo, agent, work, run):
    wrong = agent.learn(LESSON, workspace_path=repo.path)
    writer = work({"worker.py": OLD + RETRY}, "Make the background worker reliable")
    repo.git("restore", "worker.py")
    repeater = work({"worker.py": OLD + RETRY}, "Paste it back")
    repo.commit()
    named = run("blame", "worker.py:9", "--json").json["tickets"]
    assert [(each["ticket"], each["repeated_by"]) for each in named] == [
        (repeater, []),
        (writer, [repeater]),
    ]
    assert "worker.py:8-11" in run("impact", wrong).out


@pytest.mark.parametrize("committed", [True, False])
def test_a_ticket_closed_in_a_worktree_made_meanwhile_has_its_work_in_both(
    repo, agent, run, committed
):
    repo.write({"by_hand.py": "from_before_the_ticket()\n"})
    ticket = agent.start("Make it retry", repo.path)
    repo.write({"notes.py": "written_before_moving()\n"})
    repo.git("worktree", "add", "../fix")
    repo.write({"../fix/worker.py": OLD + RETRY})
    if committed:
        repo.git("-C", "../fix", "commit", "--all", "--message", "Retry")
    agent.reflect(ticket, workspace_path=str(repo.folder.parent / "fix"))
    assert credited(run, "../fix/worker.py") == {n: [ticket] for n in (8, 9, 10, 11)}
    work = run("why", ticket, "--json").json["work"]
    assert [file["path"] for file in work["files"]] == ["notes.py", "worker.py"]
    assert len(work["commits"]) == committed
    assert work["complete"]


def test_a_ticket_closed_in_an_older_worktree_does_not_take_its_changes(repo, agent, run):
    repo.git("worktree", "add", "../fix")
    repo.write({"../fix/worker.py": OLD + RETRY})
    ticket = agent.start("Make it retry", repo.path)
    agent.reflect(ticket, workspace_path=str(repo.folder.parent / "fix"))
    assert credited(run, "../fix/worker.py") == {}
    assert "Its changes are not on record" in run("why", ticket).out


def test_another_repositorys_ticket_is_not_credited(repo, work, run, tmp_path):
    work({"worker.py": OLD + RETRY})
    other = Repository(tmp_path / "other", {"worker.py": OLD + RETRY})
    assert credited(run, other.folder / "worker.py") == {}


def test_a_bad_learning_leads_to_its_lines_and_back(repo, agent, work, run, monkeypatch, tmp_path):
    wrong = agent.learn(LESSON, workspace_path=repo.path)
    misled = work({"worker.py": OLD + RETRY}, "Make the background worker reliable")
    work({"other.py": "unrelated_work()\n"}, "Paint it blue")
    commit = repo.commit(message="Retry jobs")
    assert "withdrawn" not in run("blame", "worker.py:9").out.lower()
    agent.revert(wrong, workspace_path=repo.path)
    told = run("blame", "worker.py:9").out
    assert f"Warning: what stood behind {misled[:8]}" in told
    assert all(each in told for each in (LESSON, "WITHDRAWN", "worker reliable", "success"))
    repo.git("mv", "worker.py", "jobs.py")
    repo.commit()
    assert run("impact", wrong, "--json").json["review"]["commits"] == [
        {
            "commit": commit,
            "subject": "Retry jobs",
            "path": "jobs.py",
            "lines": [8, 9, 10, 11],
            "tickets": [misled],
            "sessions": [],
        }
    ]
    assert "jobs.py:8-11" in run("impact", wrong).out
    monkeypatch.chdir(tmp_path)
    elsewhere = run("impact", wrong, "--json").json
    assert [each["path"] for each in elsewhere["files"]] == ["worker.py"]
    assert elsewhere["review"] is None


def test_why_lists_the_branch_commits_and_files_from_the_log_alone(repo, agent, run, monkeypatch):
    ticket = agent.start("Tidy", repo.path)
    repo.git("switch", "--create", "tidy")
    commit = repo.commit({"worker.py": None})
    repo.write({"new.py": "unmistakable_code()\n"})
    agent.reflect(ticket, workspace_path=repo.path)
    assert ticket[:8] in run("why", "--commit", "HEAD").out
    monkeypatch.setenv("PATH", "")
    told = run("why", ticket).out
    assert all(
        each in told
        for each in (
            "branch tidy",
            f"Its commits: {commit[:8]}",
            "worker.py  deleted",
            "new.py  1 line added",
        )
    )
    assert "unmistakable" not in run("log", "--json").out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["blame", "nowhere.py:3"], "does not exist"),
        (["blame", "worker.py:6"], "has 5 lines"),
        (["blame", "worker.py:0"], "numbered from 1"),
        (["blame", "worker.py:4-2"], "first line first"),
        (["blame", "worker.py:x"], "FILE:LINE-LINE"),
        (["blame", "."], "is a folder"),
        (["blame", "scratch.py"], "Git does not know scratch.py"),
        (["blame", "logo.png"], "is binary"),
        (["blame", "../loose.py"], "not in a git checkout"),
        (["why", "--commit", "no-such"], "is not a commit"),
        (["why", "--commit", "HEAD:worker.py"], "is not a commit"),
        (["why", "--commit=--all"], "is not a commit"),
    ],
)
def test_bad_input_names_its_cause(repo, agent, run, words, cause):
    agent.open()
    repo.write({"scratch.py": "by_hand()\n", "logo.png": b"\0", "../loose.py": "x\n"})
    assert cause in run(*words, code=1).err


def test_a_partial_clone_is_told_how_to_get_the_history(repo, agent, run, tmp_path):
    agent.open()
    repo.commit({"worker.py": OLD + RETRY})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", repo.folder.as_uri(), tmp_path / "partial")
    file = tmp_path / "partial" / "worker.py"
    assert "run `git blame` on it once" in run("blame", file, code=1).err
    repo.git("-C", file.parent, "blame", file.name)
    assert "No ticket or session is known" in run("blame", file).out


def test_without_git_blame_says_so(repo, run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "needs git" in run("blame", "worker.py", code=1).err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_odd_names_and_text_stay_text(repo, work, run):
    name = 'a "b"\x1b[31m\n:1'
    ticket = work({name: "clear('\x1b[2J')\n", os.fsdecode(b"caf\xe9.py"): "latin_one()\n"})
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--message", "Odd")
    assert credited(run, name) == credited(run, os.fsdecode(b"caf\xe9.py")) == {1: [ticket]}
    assert "\x1b" not in run("blame", f"{name}:1").out + run("why", ticket).out


WRITTEN = "const name = 'shop'\nopen(name, ['a', \"b\"])\nconst options = {\n  retries: 50\n}\n"
FORMATTED = (
    'const name = "shop";\nopen(name, ["a", "b",]);\nconst options = {\n  retries: 50,\n};\n'
)


@pytest.mark.parametrize("by", ["hand", "ticket"])
def test_a_formatter_leaves_lines_with_their_writer(repo, work, run, by):
    writer = work({"shop.js": WRITTEN})
    repo.commit()
    (work if by == "ticket" else repo.commit)({"shop.js": FORMATTED})
    assert credited(run, "shop.js") == {n: [writer] for n in (1, 2, 3, 4)}


def test_fingerprints_that_0_2_0_stored_still_match():
    stored = fingerprints.unpack("rKG4RQAP8HPKD0VttdNRbQ9RIiPVUW37")
    as_written = Matcher(WRITTEN.encode().splitlines()).match(stored, lambda index: True)
    assert {n: each.neighbours for n, each in as_written.items()} == {0: 2, 1: 2, 2: 2, 3: 2}
    formatted = Matcher(FORMATTED.encode().splitlines()).match(stored, lambda index: True)
    assert formatted.keys() >= {0, 2, 3}


def test_impact_finds_two_lines_among_200_generated_files(repo, agent, run):
    wrong = agent.learn(LESSON, workspace_path=repo.path)
    ticket = agent.start("Make the background worker reliable", repo.path)
    generated = {f"src/gen_{n}.py": f"model({n})\n" for n in range(200)}
    repo.commit(generated | {"src/z.py": "retry(50)\nwait(50)\n"})
    agent.reflect(ticket, workspace_path=repo.path)
    assert credited(run, "src/z.py") == {1: [ticket], 2: [ticket]}
    found = run("impact", wrong, "--json").json
    assert [e["lines"] for e in found["review"]["commits"] if e["path"] == "src/z.py"] == [[1, 2]]
    assert found["incomplete"] == []


@pytest.mark.parametrize(
    "limit", ["server.checkout.changed_files.FILES", "journal.limits.RECORD_SECONDS"]
)
def test_impact_names_a_ticket_whose_record_has_a_gap(repo, agent, run, monkeypatch, limit):
    wrong = agent.learn(LESSON, workspace_path=repo.path)
    ticket = agent.start("Make the background worker reliable", repo.path)
    repo.write({"a.py": RETRY, "b.py": RETRY})
    monkeypatch.setattr(limit, 1 if limit.endswith("FILES") else 0)
    agent.reflect(ticket, workspace_path=repo.path)
    assert run("impact", wrong, "--json").json["incomplete"] == [ticket]
    assert f"not on record: {ticket[:8]}" in " ".join(run("impact", wrong).out.split())
