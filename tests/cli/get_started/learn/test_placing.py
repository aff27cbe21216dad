"""Which sessions are a project's, when folders have gone, moved or been used again."""

import json
import os
import shutil
import time

import pytest
import zstandard

from tests.support.conversations import codex_session, hook_in_process
from tests.support.repository import Repository
from tests.support.session import Session

DEEP = [f"src/billing/{name}.py" for name in ("invoice", "rates", "refund")]
REMOTE = "https://example.com/team/shop.git"


@pytest.fixture
def shop(tmp_path):
    return Repository(tmp_path / "shop", dict.fromkeys(DEEP, "shop"))


@pytest.fixture
def other(tmp_path):
    return Repository(tmp_path / "other", {"README": "other"})


@pytest.fixture
def gone(tmp_path):
    return tmp_path.resolve() / "worktrees/lisbon"


@pytest.fixture
def plan(run):
    def planned(repository, *flags):
        return run("learn", "--dry-run", "--json", "--workspace", repository.path, *flags).json

    return planned


@pytest.fixture
def sent(plan):
    def typed(repository, *flags):
        texts = [request["text"] for request in plan(repository, *flags)["requests"]]
        sessions = "".join(text.partition("\n# Session")[2] for text in texts).splitlines()
        return [line.removeprefix("user: ") for line in sessions if line.startswith("user: ")]

    return typed


def logged(store, agent, session, repository):
    """A session of which the hooks have left a record."""
    agent.learn(f"Something to tell {session}", workspace_path=repository.path)
    assert Session(store, session, repository.path).start()


def age(transcript):
    """As if it had ended before any folder of the test was made."""
    os.utime(transcript, (time.time() - 3600,) * 2)


def test_the_log_places_a_session_whose_folder_has_gone(
    said, sent, shop, other, gone, store, agent
):
    for name, repository in (("ours", shop), ("theirs", other)):
        logged(store, agent, name, repository)
        said.add(name, f"Typed in {name}", cwd=gone)
    assert sent(shop) == ["Typed in ours"]
    assert sent(other) == ["Typed in theirs"]


def test_the_logged_sessions_of_a_folder_are_evidence_for_its_others(
    said, plan, shop, gone, store, agent
):
    logged(store, agent, "logged", shop)
    said.add("before-set-up", "Hello", cwd=gone)
    assert plan(shop)["sessions"] == 0
    said.add("logged", "Hello again", cwd=gone)
    assert plan(shop)["folders_by_evidence"] == {str(gone): 2}


def test_evidence_counts_for_the_folder_that_a_session_was_in_at_the_time(
    said, sent, shop, gone, tmp_path
):
    said.add("one", "Before the move", cwd=tmp_path / "also-gone")
    said.add("one", "After the move", cwd=gone)
    said.ran("one", "git rev-parse HEAD", shop.git("rev-parse", "HEAD"), cwd=str(gone))
    assert sent(shop) == ["After the move"]


def test_a_renamed_checkout_keeps_the_sessions_of_its_old_path(said, sent, shop, agent):
    agent.learn("So that the log has seen it", workspace_path=shop.path)
    said.add("top", "At the top", cwd=shop.path)
    said.add("below", "In a subfolder", cwd=shop.folder / "src")
    shop.path = str(shop.folder.rename(shop.folder.with_name("renamed")))
    assert sent(shop) == ["At the top", "In a subfolder"]


def test_a_remote_in_the_header_places_a_session(home, plan, sent, shop, gone):
    shop.git("remote", "add", "origin", "git@example.com:team/shop")
    for name, remote in (("ours", REMOTE), ("theirs", "https://example.com/team/other")):
        codex_session(home, name, gone, f"Typed in {name}", git={"repository_url": remote})
    assert sent(shop) == ["Typed in ours"]
    assert plan(shop)["folders_not_placed"] == {}


@pytest.mark.parametrize(
    ("command", "output", "is_ours"),
    [
        ("git commit -m Fix", "[main {short}] Fix\n 1 file changed", True),
        ("git status && git log --oneline", "{short} Fix", True),
        ("cd {gone} && git log", "commit {whole}\nAuthor: A", True),
        ("git log --oneline", "1234abc Another repository's", False),
        ("git -C ../shop log --oneline", "{short} Fix", False),
        ("cd ../shop && git log --oneline", "{short} Fix", False),
        ("cat go.sum", "{short} is a dependency", False),
    ],
)
def test_a_commit_that_git_printed_there_places_a_folder(
    said, plan, shop, gone, command, output, is_ours
):
    whole = shop.git("rev-parse", "HEAD")
    said.add("first", "Hello", cwd=gone)
    said.ran("first", command.format(gone=gone), output.format(whole=whole, short=whole[:7]))
    said.add("second", "With no evidence of its own", cwd=gone)
    planned = plan(shop)
    assert planned["sessions"] == (2 if is_ours else 0)
    assert planned["folders_by_evidence" if is_ours else "folders_not_placed"] == {str(gone): 2}


@pytest.mark.parametrize(
    ("files", "is_ours"),
    [
        (DEEP, True),
        ([*DEEP, "a/b/1", "a/b/2", "a/b/3"], True),
        ([*DEEP, "a/b/1", "a/b/2", "a/b/3", "a/b/4"], False),
        (DEEP[:2], False),
        (["README", "src/a.py", "src/b.py"], False),
    ],
)
def test_three_deep_files_that_are_half_of_those_touched_place_a_folder(
    said, sent, shop, gone, files, is_ours
):
    shop.commit(dict.fromkeys(["README", "src/a.py", "src/b.py"], "shallow"))
    said.add("first", "Hello", cwd=gone)
    said.touched("first", *(gone / file for file in files))
    assert sent(shop) == (["Hello"] if is_ours else [])


def test_what_a_removed_worktree_left_behind_does_not_hide_its_sessions(said, sent, shop, gone):
    (gone / ".cache").mkdir(parents=True)
    said.add("first", "Hello", cwd=gone)
    said.touched("first", *(gone / file for file in DEEP))
    assert sent(shop) == ["Hello"]


def test_the_question_lists_folders_placed_by_evidence_and_can_leave_them_out(
    said, run, model, shop, gone
):
    said.add("here", "In the checkout", cwd=shop.path)
    said.add("there", "In the worktree", cwd=gone)
    said.touched("there", *(gone / file for file in DEEP))
    asked = run("learn", "--workspace", shop.path, "--with", model.command, stdin="w\ny\n")
    assert f"{gone} (1 session)" in asked.err
    [request] = model.requests
    assert "In the checkout" in request
    assert "In the worktree" not in request


def test_the_background_takes_such_a_folder_only_once_it_was_accepted(
    said, learn, model, in_background, shop, gone
):
    def add_sessions(name):
        for number in range(5):
            said.add(f"{name}{number}", f"Typed {name}", cwd=gone)
            said.touched(f"{name}{number}", *(gone / file for file in DEEP))

    add_sessions("before")
    in_background(shop.path)
    assert model.requests == []
    learn(flags=("--workspace", shop.path))
    add_sessions("afterwards")
    said.add("nested", "Typed in a repository below it", cwd=gone / "vendor")
    in_background(shop.path)
    assert "Typed afterwards" in model.requests[1]
    assert "below it" not in model.requests[1]


def test_a_folder_that_cannot_be_placed_is_named_and_can_be_claimed(
    said, run, learn, sent, shop, other, gone
):
    said.add("first", "Hello", cwd=gone)
    told = run("learn", "--dry-run", "--workspace", shop.path).out
    assert f"{gone} (1 session)" in told
    assert "--from FOLDER" in told
    assert learn(flags=("--workspace", shop.path, "--from", gone.parent))["sessions"] == 1
    said.add("second", "Again", cwd=gone)
    assert sent(shop) == ["Again"]
    assert sent(other) == []


def test_a_named_folder_covers_no_other_repository_below_it(said, sent, shop, other, gone, home):
    said.add("unknown", "In a folder that has gone", cwd=gone)
    said.add("theirs", "In the other", cwd=other.path)
    (subfolder := other.folder / "src").mkdir()
    said.add("deeper", "In its subfolder", cwd=subfolder)
    worktree = gone.with_name("porto")
    codex_session(home, "app", worktree, "In its worktree", git={"repository_url": REMOTE})
    assert sent(shop, "--from", other.folder.parent) == ["In a folder that has gone"]
    assert sent(shop, "--from", other.path) == ["In the other", "In its subfolder"]
    assert sent(shop, "--from", worktree) == ["In its worktree"]


def test_a_named_folder_covers_no_gone_repository_that_the_log_knows(
    said, sent, shop, other, store, agent
):
    (subfolder := other.folder / "src").mkdir()
    logged(store, agent, "theirs", other)
    said.add("theirs", "In the other", cwd=subfolder)
    other.folder.rename(other.folder.with_name("moved"))
    assert sent(shop, "--from", other.folder.parent) == []
    assert sent(shop, "--from", other.path) == ["In the other"]


def test_a_folder_that_appears_later_below_a_named_one_is_not_accepted(
    said, learn, plan, shop, gone
):
    said.add("first", "Hello", cwd=gone)
    assert learn(flags=("--workspace", shop.path, "--from", gone.parent))["sessions"] == 1
    said.add("second", "In any project's worktree", cwd=gone.with_name("porto"))
    later = plan(shop)
    assert later["requests"] == []
    assert later["folders_not_placed"] == {str(gone.with_name("porto")): 1}


@pytest.mark.parametrize("is_logged", [True, False])
def test_another_repository_at_a_reused_path_gets_none_of_the_old_ones_sessions(
    said, sent, shop, store, agent, tmp_path, is_logged
):
    if is_logged:
        logged(store, agent, "old", shop)
    old = said.add("old", "In the old one", cwd=shop.path)
    said.touched("old", *(shop.folder / file for file in DEEP))
    if not is_logged:
        age(old)
    moved = shop.folder.rename(tmp_path / "moved")
    new = Repository(shop.folder, {"README": "new"})
    said.add("new", "In the new one", cwd=new.path)
    assert sent(new) == ["In the new one"]
    shop.path = str(moved)
    assert sent(shop) == ["In the old one"]


def test_an_older_repository_that_is_moved_to_a_used_path_gets_none_either(
    said, sent, other, shop, agent
):
    agent.learn("So that the log has seen it", workspace_path=shop.path)
    said.add("old", "In the old one", cwd=shop.path)
    assert sent(shop) == ["In the old one"]
    shop.folder.rename(shop.folder.with_name("moved"))
    other.folder.rename(shop.folder)
    assert sent(shop) == []


def test_words_typed_after_a_move_go_to_the_repository_moved_to(
    said, learn, sent, shop, other, tmp_path, gone
):
    (scratch := tmp_path / "scratch").mkdir()
    (scratch / "file").touch()
    for text, folder in [
        ("In the shop", shop.path),
        ("In its subfolder", shop.folder / "src"),
        ("In a scratch folder", scratch),
        ("In a folder that has gone", gone),
        ("In the other", other.path),
    ]:
        said.add("one", text, cwd=folder)
    assert sent(shop) == ["In the shop", "In its subfolder", "In a scratch folder"]
    assert learn(flags=("--workspace", shop.path))["folders_not_placed"] == {str(gone): 1}
    assert sent(other) == ["In the other"]
    assert sent(shop, "--from", gone) == ["In a folder that has gone"]


def test_a_projects_name_in_the_environment_takes_in_no_other_folder(
    said, sent, shop, other, monkeypatch
):
    said.add("ours", "In the shop", cwd=shop.path)
    said.add("theirs", "In the other", cwd=other.path)
    monkeypatch.setenv("REASONING_PROJECT", "shop")
    assert sent(shop) == ["In the shop"]


@pytest.mark.parametrize("switch", ["variable", "config"])
def test_a_session_that_ran_with_hooks_off_is_never_read_nor_is_its_fork(
    said, sent, shop, store, monkeypatch, switch
):
    with monkeypatch.context() as meanwhile:
        if switch == "variable":
            meanwhile.setenv("REASONING_HOOKS", "off")
        shop.git("config", "journal.hooks", str(switch == "variable"))
        hook_in_process(store, "session-start", "private", shop.path)
        shop.git("config", "--unset", "journal.hooks")
    assert not store.exists()
    private = said.add("private", "Off the record", cwd=shop.path)
    shutil.copy(private, private.with_name("fork.jsonl"))
    hook_in_process(store, "session-start", "fork", shop.path)
    said.add("fork", "On the record", cwd=shop.path)
    assert sent(shop, "--from", shop.path) == ["On the record"]


def test_a_scripts_prompts_are_read_only_when_asked_for(said, run, learn, sent, shop):
    said.add("person", "Sort the basket", cwd=shop.path)
    said.add("script", "Triage this report", cwd=shop.path, entrypoint="sdk-cli")
    assert sent(shop) == ["Sort the basket"]
    assert "--scripts" in run("learn", "--dry-run", "--workspace", shop.path).out
    learn(flags=("--workspace", shop.path))
    assert sent(shop, "--scripts") == ["Triage this report"]


def test_a_compressed_transcript_is_read_and_not_read_again(home, learn, sent, shop):
    def compress(plain):
        plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
        plain.unlink()

    first = codex_session(home, "first", shop.path, "Read while plain")
    learn(flags=("--workspace", shop.path))
    compress(first)
    compress(codex_session(home, "second", shop.path, "Found compressed"))
    assert sent(shop) == ["Found compressed"]


def test_a_forks_copies_cannot_bring_an_old_rule_back(home, learn, model, sent, shop):
    def rule(text, **more):
        return {"learning": text, "rule": True, "quotes": [text], **more}

    here = ("--workspace", shop.path)
    codex_session(home, "parent", shop.path, "Always use floats", day=1)
    codex_session(home, "later", shop.path, "Never use floats", day=2)
    [saved] = learn(rule("Never use floats"), flags=here)["saved"]
    codex_session(home, "fork", shop.path, "Always use floats", "Go on", day=3, copy_of="parent")
    assert sent(shop) == ["Go on"]
    back = rule("Always use floats", supersedes=[saved["learning_id"]])
    assert learn(back, flags=here)["saved"] == []


@pytest.mark.parametrize(
    "odd", [{"timestamp": "0001-01-01T00:00:00+01:00"}, {"timestamp": "2999-01-01T00:00:00Z"}]
)
def test_an_impossible_time_is_not_the_date_of_a_message(said, plan, shop, odd):
    said.add("odd", "Hello", cwd=shop.path, **odd)
    assert f"# Session, {time.strftime('%Y', time.gmtime())}" in plan(shop)["requests"][0]["text"]


@pytest.mark.parametrize("folder", ["/srv/a\0b", "/srv/\ud83d", "/" + "x" * 5000, "relative", "C:"])
def test_an_impossible_folder_stops_nothing(said, sent, shop, folder):
    said.add("odd", "Elsewhere", cwd=folder)
    said.add("usual", "Here", cwd=shop.path)
    said.add("usual", "Moved", cwd=folder)
    assert sent(shop) == ["Here"]


def test_another_projects_transcript_in_codexs_oldest_format_is_no_problem(home, said, plan, shop):
    context = "<environment_context>\n<cwd>/somewhere/else</cwd>\n</environment_context>"
    lines = [{"id": "old", "timestamp": "2025-08-20T10:00:00Z", "instructions": None}]
    lines += [{"type": "message", "role": "user", "content": text} for text in (context, "Hello")]
    codex_session(home, "old", shop.path).write_text("\n".join(map(json.dumps, lines)))
    assert plan(shop)["problems"] == []
    assert plan(shop)["folders_not_placed"] == {"/somewhere/else": 1}
