"""An heir sees its former project as it was when the two parted."""

import pytest

from tests.support.lessons import clone, known, teach
from tests.support.session import Session

A, B = "https://example.com/acme/a", "https://example.com/other/b"


@pytest.fixture
def parted(agent, new_repository, tmp_path):
    """A clone that has become B, one that is still A, and a learning from before."""
    heir = new_repository("heir", A)
    former = clone(heir, tmp_path / "former", origin=A)
    old = teach(agent, former, "before")
    known(agent, heir)
    heir.git("remote", "set-url", "origin", B)
    known(agent, heir)
    return heir, former, old


def test_an_heir_is_shown_nothing_that_is_written_later(agent, parted, run, new_agent):
    heir, former, _ = parted
    teach(agent, former, "later")
    run("learnings", "add", "A later rule", "--pin", "--workspace", former)
    agent.remember("The walrus importer needs tangerine.csv", workspace_path=str(former))
    assert known(agent, heir) == {"before"}
    assert "later" not in run("learnings", "--workspace", heir.path).out
    assert "later" not in str(agent.ok("journal_status", workspace_path=heir.path))
    task = {"task_description": "Fix the walrus importer and tangerine.csv", "token_budget": 500}
    assert "needs" not in new_agent().cycle(
        "set_reasoning_budget", workspace_path=heir.path, **task
    )
    assert "needs" in new_agent().cycle("set_reasoning_budget", workspace_path=str(former), **task)

    run("projects", "link", heir.path, former)
    assert known(agent, heir) == {"before", "later"}


def test_an_heir_sees_the_correction_of_what_it_inherited(agent, parted):
    heir, former, old = parted
    agent.remember("Lesson corrected", supersedes=[old], workspace_path=str(former))
    assert known(agent, heir) == {"corrected"}


def test_a_second_clone_that_follows_brings_what_it_learned_meanwhile(agent, parted):
    heir, former, _ = parted
    teach(agent, former, "meanwhile")
    heir.git("-C", former, "remote", "set-url", "origin", B)
    teach(agent, former, "moved")
    assert known(agent, heir) == {"before", "meanwhile", "moved"}


def test_an_heirs_correction_is_its_own_and_can_be_reverted(agent, parted):
    heir, former, old = parted
    reply = agent.ok("remember", learning="Lesson of B", supersedes=[old], workspace_path=heir.path)
    assert reply["superseded"] == [old]
    assert known(agent, heir) == {"of B"}
    assert known(agent, former) == {"before"}
    agent.revert(reply["learning_id"], workspace_path=heir.path)
    assert known(agent, heir) == {"before"}


def test_an_heir_reverts_and_restores_for_itself_alone(agent, parted):
    heir, former, old = parted
    assert "this project alone" in agent.revert(old, workspace_path=heir.path)
    assert known(agent, heir) == set()
    assert known(agent, former) == {"before"}
    agent.restore(old, workspace_path=heir.path)
    assert known(agent, heir) == {"before"}


def test_the_former_project_keeps_it_though_no_clone_of_it_is_left(agent, new_repository, tmp_path):
    heir = new_repository("heir", A)
    old = teach(agent, heir, "before")
    heir.git("remote", "set-url", "origin", B)
    agent.remember("Lesson of B", supersedes=[old], workspace_path=heir.path)
    assert known(agent, clone(heir, tmp_path / "again", origin=A)) == {"before"}


def test_what_an_heir_forgot_does_not_come_back_as_a_correction(agent, parted, run):
    heir, former, old = parted
    run("learnings", "forget", old, "--workspace", heir.path)
    agent.remember("Lesson corrected", supersedes=[old], workspace_path=str(former))
    assert known(agent, heir) == set()
    run("learnings", "restore", old, "--workspace", heir.path)
    assert known(agent, heir) == {"corrected"}


def test_only_the_heirs_sessions_are_told_of_its_withdrawal(agent, parted, run, store):
    heir, former, old = parted
    ours, theirs = Session(store, "heir", heir.path), Session(store, "former", former)
    assert "before" in ours.start()
    assert "before" in theirs.start()
    run("learnings", "forget", old, "--workspace", heir.path)
    assert "Withdrawn" in ours.prompt("Go on")
    assert theirs.prompt("Go on") == ""
    run("learnings", "restore", old, "--workspace", heir.path)
    assert "Restored" in ours.prompt("Go on")


@pytest.mark.parametrize("verb", ["pin", "rule"])
@pytest.mark.parametrize("both", [False, True])
def test_a_mark_made_in_an_heir_reaches_both_only_if_asked(agent, parted, run, verb, both):
    heir, former, old = parted
    run("learnings", verb, old, "--workspace", heir.path, *(["--both"] if both else []))

    def marked(folder):
        rows = run("learnings", "--json", "--workspace", folder).json
        return [(row["learning"], row["pinned"] or row["rule"]) for row in rows]

    assert marked(heir.path) == [("Lesson before", True)]
    assert marked(former) == [("Lesson before", both)]
