"""A log from someone else hashes correctly and can still say anything."""

import pytest

from journal.facts import cycle, graph, items, plans, theories, think
from journal.files.log import FileLog
from journal.line import START, Draft, encode_body, frame
from tests.support.hostile import ACTIVE, HOSTILE

_ID = f"t{HOSTILE}"
_FACTS = [
    [cycle.TicketOpened(HOSTILE, HOSTILE, HOSTILE, -1), cycle.BudgetSpent(5)],
    [graph.ThoughtReasoned("a", 1, 7.0, "low", True, HOSTILE, HOSTILE)],
    [graph.ThoughtReasoned(HOSTILE, 1, 0.9, "low", True, HOSTILE, HOSTILE, revises="gone")],
    [graph.EdgeAdded(HOSTILE, "a", HOSTILE), graph.EdgeAdded("a", "a", "")],
    [plans.PlanStarted("p", []), plans.PlanFinalized("p"), think.ConcernRaised("c")],
    [theories.TheoryStored("x", "proven"), graph.DocumentCreated(HOSTILE)],
    [items.ItemsShown([items.Ref("node", "a", 2), items.Ref(HOSTILE, "gone", 2**63)])],
    [cycle.TicketClosed("failure"), cycle.LearningRecorded("gone", (_ID, "gone"))],
]
_TEXTS = ("task_description", "thought", "learning", "query", "steps", "evidence", "outcome")
_BODIES = {
    "hostile": encode_body({"args": dict.fromkeys(_TEXTS, HOSTILE), "user": HOSTILE}),
    "misshapen": encode_body(
        {"args": {key: {"a": [1]} for key in _TEXTS}, "client": [], "user": 1}
    ),
    "not an object": b"[1]",
    "not JSON": b"{\xff",
}
_ODD_TIMES = [
    "2030-01-01\x1b00:00:00Z",
    "20300101T00Z",
    "0001-01-01T00:00:00.000000Z",
    "9999-12-31T23:59:59.999999Z",
]
_TIMES = dict(zip(_BODIES, _ODD_TIMES, strict=True))


@pytest.mark.parametrize("ts", [HOSTILE, "", "0001-01-01"])
def test_a_time_that_is_none_is_damage_and_does_not_act(run, store, ts):
    log = FileLog(store)
    with log.locked(1):
        log.append(START, frame([Draft("a", "think", "ok", encode_body({}))], START, ts))
    done = run("audit", code=1)
    assert "the head is not valid" in done.out + done.err
    assert not set(done.out + done.err) & set(ACTIVE)


@pytest.mark.parametrize("body", _BODIES)
def test_every_command_answers_and_nothing_acts(run, store, tmp_path, body):
    drafts = [Draft(HOSTILE, HOSTILE, "ok", _BODIES[body], facts, _ID) for facts in _FACTS]
    drafts.append(Draft(HOSTILE, HOSTILE, HOSTILE, _BODIES[body], [cycle.TicketReverted()], "gone"))
    log = FileLog(store)
    with log.locked(1):
        log.append(START, frame(drafts, START, _TIMES[body]))
    page = tmp_path / "page.html"
    commands = [
        ("why", "t"),
        ("impact", "t"),
        ("impact", "a"),
        ("diff", 1),
        ("audit", "--html", page),
    ]
    exports = [("export", "--format", form) for form in ("jsonl", "csv", "markdown", "mermaid")]
    for command in [*commands, *((*each, "--json") for each in commands), *exports]:
        done = run(*command)
        assert done.out
        assert not set(done.out + done.err) & set(ACTIVE)
    text = page.read_text(encoding="utf-8")
    assert text.count("<script") == 2
    assert text.count("<img") == 0
    assert text.count("<!--") == 0
