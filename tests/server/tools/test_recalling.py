"""What an opening ticket and `search_learnings` bring back, given files or other kinds of item."""

import pytest

from tests.projections.test_pushing import searching
from tests.support.calls import WORKSPACE

ROUNDING = "Round once, at the very end"


def opening(agent, task, **more):
    return agent.cycle("set_reasoning_budget", task_description=task, agent=task[:20], **more)


def test_an_opening_ticket_recalls_a_good_match_and_keeps_silent_on_a_weak_one(agent):
    agent.learn(ROUNDING, "Wrong invoice totals")
    assert ROUNDING in opening(agent, "The invoice total is a cent too high")
    assert "Past notes" not in opening(agent, "Translate the invoice page footer into French")


def test_a_learning_is_found_by_the_words_of_its_paths(agent):
    agent.remember(ROUNDING, files=["src/billing/invoice_totals.py"])
    agent.remember("Herons wait")
    assert agent.found("billing") == agent.found("invoiceTotals") == [ROUNDING]


@pytest.mark.parametrize("path", ["src/tax.py", f"{WORKSPACE}/src/tax.py", "src\\tax.py:12"])
def test_the_tasks_files_bring_the_learnings_about_them(agent, path):
    agent.remember(ROUNDING, files=["src/tax.py"])
    agent.remember("Round down, at the very start", files=["src/pay.py"])
    assert agent.found("round")[0] != ROUNDING
    assert agent.found("round", files=[path, "/elsewhere/pay.py"])[0] == ROUNDING
    text = opening(agent, "Support reduced rates", files=[path])
    assert ROUNDING in text
    assert "Round down" not in text


def test_a_note_names_the_documents_and_theories_that_match_well(agent):
    agent.document("rollback-runbook", description="How to roll back a failed canary deploy")
    agent.document("holidays", description="Never deploy on one of these")
    agent.ingest({"id": "th-1", "title": "A canary deploy fails for want of warm caches"})

    def notes(query):
        return agent.call("search_learnings", workspace_path=WORKSPACE, query=query).blocks[1]

    named = notes("failed canary deploy")
    assert "document “rollback-runbook”" in named
    assert "theory “th-1”" in named
    assert "holidays" not in named
    assert "match well" not in notes("deploy the new billing service")
    assert agent.ok("journal_get", id="rollback-runbook")["kind"] == "document"


@pytest.mark.parametrize("index", [False, True])
def test_a_file_is_named_by_its_path_a_mention_or_its_folder(agent, store, index):
    named = [
        agent.remember("Given it", files=["src/app/db.py"]),
        agent.remember("Look at app/db.py."),
        agent.remember("db.py opens the pool"),
        agent.remember("All of the folder", files=["src/app/"]),
    ]
    agent.remember("Another, lib/db.py", files=["lib/db.py", "src/application"])
    agent.remember("Not old_db.py, db.pyc, db.py.bak or the db; and index.ts is anywhere")
    with searching(store, index=index) as (searcher, visible):
        hits = searcher.naming_file("src/app/db.py", visible, 9).hits
        assert [hit.item.id for hit in hits] == [named[at] for at in (0, 2, 1, 3)]
        assert searcher.naming_file("web/index.ts", visible).hits == []
