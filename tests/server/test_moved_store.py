"""A store that leaves while its servers run."""

import shutil

import pytest

import journal
from tests.support.calls import step
from tests.support.inline import run_inline


def rewinds(store):
    facts = (fact for event in journal.read(store) for fact in event.facts)
    return [fact["seq"] for fact in facts if fact["type"] == "log.rewound"]


def test_every_call_is_refused_and_nothing_is_made_until_the_store_is_back(agent, store):
    agent.reason("one")
    elsewhere = store.rename(store.with_name("elsewhere"))
    assert "moved" in agent.refused("store_missing", "think", **step())
    assert str(store) in agent.refused("store_missing", "query_reasoning_memory", query="one")
    assert "moved" in agent.pipeline.health_problem()
    assert not store.exists()
    elsewhere.rename(store)
    assert "rolled back" not in agent.think().text
    assert agent.recall("one") == ["one"]


@pytest.mark.leaves_damage
def test_a_log_folder_that_leaves_alone_is_not_replaced_either(agent, store):
    agent.think()
    shutil.rmtree(store / "log")
    agent.refused("store_missing", "think", **step())
    assert not (store / "log").exists()


@pytest.mark.parametrize("with_cache", [False, True])
def test_an_older_store_in_its_place_is_used_with_a_warning(new_agent, store, with_cache):
    first, second = new_agent(), new_agent()
    backup = store.with_name("backup")
    first.reason("kept")
    shutil.copytree(store, backup) if with_cache else run_inline("backup", backup, store=store)
    second.reason("lost")
    first.reason("lost too")
    store.rename(store.with_name("elsewhere"))
    first.refused("store_missing", "think", **step())
    shutil.copytree(backup, store) if with_cache else run_inline("backup", store, store=backup)
    assert "no longer holds event 3" in first.think().text
    assert "no longer holds event 2" in second.think().text
    assert "rolled back" not in first.think().text + second.think().text
    assert rewinds(store) == [3]
    assert second.recall("kept lost") == ["kept"]
