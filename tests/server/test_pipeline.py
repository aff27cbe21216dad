import pytest

import journal
from journal.facts.cycle import BudgetSpent
from journal.facts.items import ItemsShown
from projections import catalog


def broken(state, fact, origin):
    raise KeyError("a fault in an applier")


@pytest.mark.parametrize("fact", [BudgetSpent, ItemsShown])
def test_an_event_that_cannot_be_applied_is_never_appended(fact, agent, store, monkeypatch):
    ticket = agent.start()
    agent.reason("First")
    before = agent.digest()
    monkeypatch.setitem(catalog.APPLIERS, fact, broken)
    given = {"thoughtNumber": 2, "totalThoughts": 2, "nextThoughtNeeded": False, "session_id": "s"}
    agent.refused("internal_error", "advanced_reasoning", thought="First again", **given)
    last = list(journal.read(store))[-1]
    assert (last.head.outcome, last.head.ticket, last.facts) == ("error", ticket, [])
    assert agent.digest() == before
    agent.document("later")


def test_a_refused_call_keeps_what_it_had_caught_up_on(agent, new_agent, store, home, monkeypatch):
    agent.think()
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "elsewhere"))
    other = new_agent()
    other.think()
    agent.refused("not_found", "get_system_json", name="absent")
    assert journal.verify(store).events == 3
    assert agent.digest() == other.digest()


def test_any_number_of_notes_is_cut_to_fit(agent):
    answer = agent.ingest(*({"id": f"t{n}", f"unknown_{n}_{chr(1) * 20}": 1} for n in range(200)))
    assert (answer.value["added"], answer.value["notes"][-1][:8]) == (200, "192 more")
    assert len(answer.text.encode()) < 1500
