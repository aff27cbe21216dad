"""Whose a past edit is, and which file it wrote, when its folder has gone or is another's."""

import pytest

from server.hooks.input import digest
from tests.support.conversations import ScriptedModel, hook_in_process
from tests.support.repository import Repository

NEW = "retry_the_job(attempts)\nreport_the_result(job)\n"
KNOWN = ["src/shop/cart.py", "src/shop/prices.py", "src/shop/tax.py"]
ONE = digest("one")


@pytest.fixture
def files_of(run):
    def of(session):
        work = run("why", session, "--json").json["work"]
        return [file["path"] for file in work["files"]] if work else []

    return of


@pytest.fixture
def gone(past, tmp_path):
    """A session in a folder that is no longer there, with edits that show whose it was."""
    session = past(folder=tmp_path / "old-clone")
    for name in (*KNOWN, "docs/new.md"):
        session.edit(name, NEW)
    return session


def test_a_folder_that_has_gone_is_placed_by_its_files(gone, import_, files_of):
    [folder] = import_()["folders"]
    assert folder == {"folder": str(gone.folder), "sessions": 1, "by_evidence": True}
    assert files_of(ONE) == ["docs/new.md", *KNOWN]


def test_the_user_can_leave_out_the_folders_placed_so(gone, past, run, monkeypatch):
    past("two")
    monkeypatch.setattr("cli.common.consent.can_ask", lambda: True)
    run("import", "--sessions", stdin="w\n")
    assert [row["session"] for row in run("sessions", "--json").json] == [digest("two")]


def test_to_import_a_folder_is_not_to_accept_it_for_a_model(gone, import_, run, tmp_path):
    import_()
    command = ScriptedModel(tmp_path / "model").command
    assert str(gone.folder) in run("learn", "--dry-run", "--with", command).out


def test_a_folder_that_cannot_be_placed_is_named_and_can_be_given(
    past, tmp_path, import_, files_of
):
    past(folder=tmp_path / "unknown").edit("new.py", NEW)
    report = import_()
    assert report["unplaced"] == [{"folder": str(tmp_path / "unknown"), "sessions": 1}]
    assert report["added"]["sessions"] == 0
    import_("--from", tmp_path / "unknown")
    assert files_of(ONE) == ["new.py"]


def test_a_session_that_began_below_the_top_of_a_gone_clone(past, tmp_path, import_, files_of):
    session = past(folder=tmp_path / "old/src")
    session.edit("shop/cart.py", NEW).edit("shop/new.py", NEW).edit("../worker.py", NEW)
    session.edit("../../elsewhere/secret_plan.py", NEW)
    import_("--from", tmp_path / "old")
    assert files_of(ONE) == ["src/shop/cart.py", "src/shop/new.py", "worker.py"]


def test_a_session_that_began_in_a_subfolder(past, repo, import_, files_of):
    past(folder=repo.folder / "src").edit("new.py", NEW).edit("../worker.py", NEW)
    import_()
    assert files_of(ONE) == ["src/new.py", "worker.py"]


@pytest.mark.parametrize("began", ["there", "in the main checkout"])
def test_a_worktree_that_lay_inside_the_checkout(past, repo, import_, files_of, began):
    worktree = repo.folder / ".worktrees/fix"
    session = past(folder=worktree if began == "there" else repo.folder)
    session.folder = worktree
    session.edit("worker.py", NEW).edit("new.py", NEW)
    import_()
    assert files_of(ONE) == ["new.py", "worker.py"]


def test_an_edit_in_another_repository_is_that_ones(past, repo, tmp_path, import_, files_of):
    other, nested = (
        Repository(tmp_path / "other", {"a": ""}),
        Repository(repo.folder / "lib", {"b": ""}),
    )
    past("two", folder=other.folder).edit("theirs.py", NEW)
    past().edit("ours.py", NEW).edit("../other/worker.py", NEW).edit(nested.folder / "x.py", NEW)
    assert import_()["added"] == {"sessions": 1, "edits": 1}
    assert files_of(ONE) == ["ours.py"]


def test_a_scratch_folder_is_not_taken_for_a_checkout(past, tmp_path, import_, files_of):
    session = past().edit("ours.py", NEW)
    (scratch := tmp_path / "scratch").mkdir()
    session.folder = scratch
    session.edit("worker.py", NEW)
    import_()
    assert files_of(ONE) == ["ours.py"]


def test_a_session_that_ran_with_hooks_off_is_left_out(
    past, store, repo, import_, run, monkeypatch
):
    with monkeypatch.context() as then:
        then.setenv("REASONING_HOOKS", "off")
        hook_in_process(store, "session-start", "one", repo.folder)
    past("one").edit("new.py", NEW)
    past("two")
    import_()
    assert [row["session"] for row in run("sessions", "--json").json] == [digest("two")]
