"""A subagent has a context of its own, and the audit tells it from its parent and its siblings."""

import pytest

from server.hooks.input import digest
from tests.support.session import Session

PARENT, ONE, TWO = digest("parent"), digest("parent\0one"), digest("parent\0two")


@pytest.fixture
def lesson(agent):
    return agent.remember("Give every background worker fifty attempts")


@pytest.fixture(params=["no ticket", "the parent's ticket"])
def parent(request, store, agent, lesson):
    """It has been shown the lesson. Its subagents share its connection, and so its ticket."""
    session = Session(store, "parent")
    assert "fifty attempts" in session.start()
    if request.param != "no ticket":
        session.open(agent)
    return session


@pytest.fixture
def save(store, agent):
    def as_the(subagent, text):
        id_ = agent.remember(text)
        Session(store, "parent", agent_id=subagent).hook("tool", learnings=(id_,))
        return id_

    return as_the


def flagged(run):
    findings = run("audit", "--json").json["findings"]
    return {found["learning"]: found for found in findings if found["kind"] == "after_withdrawn"}


def test_a_story_says_which_subagent_saved_each_learning(parent, save, run):
    own = save("", "Invoices are rounded to cents")
    first, second = save("one", "Zebras have stripes"), save("two", "Fences need paint")
    steps = run("why", PARENT, "--json").json["steps"]
    writers = {step["id"]: step["subagent"] for step in steps if step["kind"] == "learned"}
    assert writers == {own: None, first: ONE, second: TWO}
    told = run("why", PARENT).out
    assert f"Its learning {own[:8]} is live" in told
    assert f"Its learning {second[:8]}, by subagent {TWO[:8]}, is live" in told


def test_a_subagents_id_leads_to_its_parents_story(parent, save, run):
    save("one", "Zebras have stripes")
    assert run("why", ONE[:8], "--json").json["session"] == PARENT


def test_a_learning_follows_only_from_what_its_own_writer_saw(store, parent, save, lesson, run):
    assert "fifty attempts" in Session(store, "parent", agent_id="two").start()
    own = save("", "Invoices are rounded to cents")
    unaware, aware = save("one", "Zebras have stripes"), save("two", "Fences need paint")
    trail = run("impact", lesson, "--json").json
    followed = {id_ for row in trail["tickets"] + trail["sessions"] for id_ in row["learnings"]}
    assert followed == {own, aware}
    run("learnings", "forget", lesson)
    findings = flagged(run)
    assert unaware not in findings
    assert findings.keys() == {own, aware}
    assert f"its subagent {TWO[:8]} was shown" in findings[aware]["message"]
    assert findings[aware]["session"] == PARENT


def test_the_steps_of_a_subagents_own_ticket_are_marked(store, agent, lesson, run):
    Session(store, "parent", agent_id="one").open(agent, "Look into it")
    steps = run("why", PARENT, "--json").json["steps"]
    assert [step["subagent"] for step in steps if step["kind"] == "opened"] == [ONE]
