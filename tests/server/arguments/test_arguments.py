import json
from functools import reduce

import pytest

import journal
from tests.support.calls import PLAN, WORKSPACE, step

NIL = "00000000-0000-0000-0000-000000000000"
DOCUMENT = {"name": "d", "domain": "", "description": ""}
TOKEN = "ghp_" + "a1B2" * 9


def last_event(store):
    return list(journal.read(store))[-1]


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"thoughtNumber": "3"}, {"thoughtNumber": 3}),
        ({"totalThoughts": 3.0}, {"totalThoughts": 3}),
        ({"nextThoughtNeeded": "False"}, {"nextThoughtNeeded": False}),
        ({"confidence": "0"}, {"confidence": 0}),
        ({"reasoningQuality": " HIGH"}, {"reasoning_quality": "high"}),
        ({"is_revision": "true"}, {"isRevision": True}),
        ({"evidence": '["a", "b"]'}, {"evidence": ["a", "b"]}),
        ({"evidence": "[see the log"}, {"evidence": ["[see the log"]}),
        ({"builds_on": "node_1"}, {"builds_on": ["node_1"]}),
        ({"branchId": 7}, {"branchId": "7"}),
        ({"branchId": False}, {}),
        ({"revisesThought": 0, "branchFromThought": "0"}, {}),
        ({"reasoning_ticket_id": NIL, "builds_on": [NIL], "session_id": NIL}, {}),
        ({"thought": NIL}, {"thought": NIL}),
        ({"thought": "[1]"}, {"thought": "[1]"}),
        ({"thought": " null "}, {"thought": " null "}),
        ({"hypothesis": "null"}, {"hypothesis": "null"}),
        ({"thought": "cut \ud83d"}, {"thought": "cut \ufffd"}),
        ({"thought": "a\u2028b\0c"}, {"thought": "a\u2028b\0c"}),
        ({"goal": None, "confidence": "", "session_id": "null", "challenges": ""}, {}),
    ],
)
def test_arguments_are_taken_as_models_send_them(agent, store, given, stored):
    agent.ok("advanced_reasoning", **step(**given))
    assert last_event(store).body["args"] == step(**stored)


def test_an_unknown_argument_is_ignored_and_named(agent):
    answer = agent.think("Fine", colour="red")
    assert answer.blocks[0].endswith("Fine")
    assert "`colour`" in answer.blocks[1]


@pytest.mark.parametrize(
    ("tool", "given", "named"),
    [
        ("think", {}, "thoughtNumber"),
        ("think", step("  "), "thought"),
        ("think", step(thoughtNumber=0), "at least 1"),
        ("think", step(thoughtNumber=1.5), "whole number"),
        ("think", step(thoughtNumber=True), "thoughtNumber"),
        ("think", step(thoughtNumber=10**30), "at most"),
        ("think", step(nextThoughtNeeded="perhaps"), "true or false"),
        ("advanced_reasoning", step(confidence=80), "at most 1"),
        ("advanced_reasoning", step(confidence=float("nan")), "confidence"),
        ("advanced_reasoning", step(reasoning_quality="superb"), "low, medium"),
        ("advanced_reasoning", step(session_id="s" * 129), "128"),
        ("advanced_reasoning", step(session_id=TOKEN), "secret"),
        ("create_memory_library", {"library_name": "../up"}, "library_name"),
        ("create_system_json", DOCUMENT | {"data": [1]}, "JSON object"),
        (f"{PLAN}start", {"problem": "p", "steps": [{"title": "t"}]}, "steps[0].description"),
        (f"{PLAN}submit_step", {"sessionId": "p", "summary": "x" * 2001}, "2,000"),
        ("search_learnings", {"workspace_path": WORKSPACE, "query": "q", "scope": "x"}, "scope"),
        ("think", [1], "arguments"),
        ("advanced_reasoning", step(session_id=True), "session_id"),
        (f"{PLAN}start", {"problem": "p", "steps": '[{"description": "a",}]'}, "does not parse"),
    ],
)
def test_bad_input_is_named_and_journalled_and_changes_nothing(agent, store, tool, given, named):
    before = agent.digest()
    answer = agent.send(tool, given)
    assert answer.failed is True
    assert answer.value["code"] == "invalid_arguments"
    assert named in answer.value["error"]
    [event] = journal.read(store)
    assert (event.head.tool, event.head.outcome, event.facts) == (tool, "invalid", [])
    assert TOKEN.encode() not in event.line
    assert agent.digest() == before


def nested(depth):
    return reduce(lambda inner, _: {"k": inner}, range(depth - 1), {})


@pytest.mark.parametrize(
    ("within", "past", "named"),
    [
        ({"k": "é" * 131_072}, {"k": "é" * 131_073}, "256 KiB"),
        ({"k": ["x" * 250_000] * 4}, {"k": ["x" * 250_000] * 5}, "1 MiB"),
        ({"k": [0] * 1000}, {"k": [0] * 1001}, "1,000"),
        (nested(64), nested(65), "64"),
        (json.dumps(nested(64)), '{"k":' * 5000 + "1" + "}" * 5000, "64"),
    ],
    ids=["text", "call", "list", "depth", "depth as text"],
)
def test_past_a_limit_only_the_size_is_journalled(agent, store, within, past, named):
    assert named in agent.refused("too_large", "create_system_json", **DOCUMENT, data=past)
    event = last_event(store)
    assert event.body["size"] > 0
    assert len(event.line) < 1000
    agent.ok("create_system_json", **DOCUMENT, data=within)


def test_an_unknown_tool_is_journalled_without_its_name_in_the_head(agent, store):
    assert "search_learnings" in agent.refused("unknown_tool", "search_learning", query="q")
    event = last_event(store)
    assert (event.head.tool, event.body["tool"]) == ("?", "search_learning")


def test_no_text_enters_a_head(agent, store):
    agent.learn("quokka lesson", "quokka task", workspace_path="/srv/quokka")
    agent.reason("quokka", goal="quokka", hypothesis="quokka", builds_on=["quokka"])
    agent.ok(
        f"{PLAN}start", problem="quokka", steps=[{"description": "q", "parallelGroup": "quokka"}]
    )
    lines = [event.line.partition(b',"body":') for event in journal.read(store)]
    assert any(b"quokka" in body for _, _, body in lines)
    for head, _, _ in lines:
        assert b"quokka" not in head
