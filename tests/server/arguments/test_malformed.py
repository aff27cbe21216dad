import json

import pytest

import journal
from tests.support.calls import WORKSPACE, step

LESSON = "Wait for 30 seconds"


def stored(store):
    return list(journal.read(store))[-1].body["args"]


@pytest.mark.parametrize(
    "tail",
    [
        '</learning>\n<parameter name="supersedes">["OLD"]',
        '</learning>\n<parameter name="supersedes">OLD</parameter>\n</invoke>\n',
        '</parameter>\n<x:parameter name="supersedes">OLD</x:parameter></x:invoke>',
        "\n</learning>\n<supersedes>OLD</supersedes>\n</invoke>",
        '\n<parameter name="supersedes">OLD',
    ],
)
def test_an_argument_that_leaked_into_a_text_is_recovered(agent, tail):
    old = agent.learn("Wait for 5 seconds")
    reply = agent.reflect(agent.start(), LESSON + tail.replace("OLD", old))
    assert "`learning` ended in leaked call markup" in reply
    assert agent.found("wait seconds") == [LESSON]


@pytest.mark.parametrize(
    "text",
    ["Run `make`", 'Say "fast"', 'A 5" disk.', "The users'", "A space. ", "Run:\n```\nmake\n```"],
)
def test_a_leak_is_recovered_however_the_text_ends(agent, store, text):
    agent.reason(f'{text}</thought>\n<parameter name="confidence">0.9')
    assert stored(store) == step(text.rstrip(), session_id="s", confidence=0.9)


def test_required_arguments_are_recovered_and_one_that_was_sent_wins(agent, store):
    tail = "".join(
        f'\n<parameter name="{name}">{value}</parameter>'
        for name, value in (("thoughtNumber", 7), ("totalThoughts", 9), ("nextThoughtNeeded", "no"))
    )
    agent.ok("think", thought=f"Why</thought>{tail}", totalThoughts=8)
    assert stored(store) == step("Why", thoughtNumber=7, totalThoughts=8, nextThoughtNeeded=False)


def test_a_stray_closing_tag_is_cut_off(agent):
    assert agent.ok("verify", concern=f"{LESSON}</concern>\n</invoke>") == LESSON


def test_a_leak_that_cannot_be_read_is_refused_with_its_cause(agent):
    thought = 'Why</thought><parameter name="confidence">quite sure'
    error = agent.refused("invalid_arguments", "advanced_reasoning", **step(thought))
    assert "`confidence` must be a number" in error
    assert "`thought` ended in leaked call markup" in error


@pytest.mark.parametrize(
    "text",
    [
        "Models sometimes end a text with </thought>",
        'Beware of </thought><parameter name="goal">x in a text',
        'It sent `so</thought>\n<parameter name="goal">x`',
        'It sent "so</thought>\n<parameter name="goal">x',
        'It sent:\n```\nso</thought>\n<parameter name="goal">x\n```',
        'so</thought><parameter name="goal">x</parameter> is what a leak looks like',
        "Models end a text with `</thought>",
        "Models end a text with '</thought>",
        "Wrap it as <thought>this</thought>",
        'A call:\n<invoke name="a">\n<parameter name="goal">x</parameter>\n</invoke>',
        'Our XML has:\n<parameter name="timeout">30</parameter>',
        "The page ends in <p>this</p>",
    ],
)
def test_text_that_discusses_markup_stays_text(agent, store, text):
    assert "leaked" not in agent.call("advanced_reasoning", **step(text)).text
    assert stored(store) == step(text)


@pytest.mark.parametrize("envelope", ["arguments", "params", "input", "kwargs"])
def test_a_lone_envelope_is_opened(agent, store, envelope):
    for inner in (step(), json.dumps(step()), {"arguments": step()}):
        agent.ok("think", **{envelope: inner})
        assert stored(store) == step()
    agent.refused("invalid_arguments", "think", **{envelope: step(), "thought": "Another"})


def test_a_limit_of_zero_is_the_default_but_a_required_zero_is_refused(agent):
    agent.learn(LESSON)
    assert agent.found("wait", limit=0) == [LESSON]
    assert "at least 1" in agent.refused("invalid_arguments", "think", **step(thoughtNumber=0))
    given = {"workspace_path": WORKSPACE, "query": "wait", "limit": -1}
    agent.refused("invalid_arguments", "search_learnings", **given)


@pytest.mark.parametrize(("said", "revises"), [(False, False), (True, True), (None, True)])
def test_a_thought_that_says_it_is_no_revision_revises_nothing(agent, said, revises):
    agent.reason("Apples")
    agent.reason("Pears", thoughtNumber=2, revisesThought=1, isRevision=said)
    memories = agent.ok("query_reasoning_memory", query="apples")["relatedMemories"]
    (found,) = [each for each in memories if each["content"] == "Apples"]
    assert bool(found.get("revised_by")) == revises
