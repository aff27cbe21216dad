"""An heir sees its former project as it was when the two parted."""

import pytest

from tests.support.lessons import clone, known, teach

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


def test_an_heir_cannot_supersede_what_another_clone_still_relies_on(agent, parted):
    heir, former, old = parted
    reply = agent.ok("remember", learning="Lesson of B", supersedes=[old], workspace_path=heir.path)
    assert known(agent, former) == {"before"}
    assert "still relies on it" in str(reply["notes"])


def test_an_heir_cannot_revert_what_another_clone_still_relies_on(agent, parted):
    heir, former, _ = parted
    heir.git("remote", "set-url", "origin", A)
    id_ = agent.remember("Lesson remembered", workspace_path=heir.path)
    heir.git("remote", "set-url", "origin", f"{B}2")
    call = {"reasoning_ticket_id": id_, "workspace_path": heir.path}
    agent.refused("owner_only", "revert_reasoning_transaction", **call)
    assert "remembered" in known(agent, former)
