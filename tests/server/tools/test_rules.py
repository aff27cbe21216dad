"""Each system's rules, called directly."""

from contextlib import closing

import pytest

from journal.facts import cycle, graph, plans, theories, think
from projections.search.results import Results
from server.commands.theories import APPROVE, PROMOTE
from server.learnings.writing import Draft
from server.refusal import Refusal
from server.tools.cycle import Opening
from tests.support.calls import PLAN, step
from tests.support.rules import NEW, PLACE, Given

OPENED = cycle.TicketOpened(PLACE.project, PLACE.checkout, "", 10)
TWO_STEPS = plans.PlanStarted("p", [plans.PlannedStep("a", 0), plans.PlannedStep("b", 1)])


@pytest.fixture
def given():
    with closing(Given()) as state:
        yield state


def refusal(given, *call, **arguments):
    with pytest.raises(Refusal) as raised:
        given.when(*call, **arguments)
    return raised.value.code


def test_a_free_lane_opens_a_ticket(given):
    then = given.when(
        "set_reasoning_budget", Opening(Results(), None), task_description="Ship", token_budget=10
    )
    assert then.facts == [OPENED]
    assert then.ticket == str(NEW)


def test_a_held_lane_resumes_its_task_and_refuses_another(given):
    given.event(OPENED, ticket="t", task_description="Ship it")
    then = given.when("set_reasoning_budget", task_description="Ship  it", token_budget=10)
    assert (then.facts, then.ticket) == ([cycle.TicketResumed()], "t")
    other = {"task_description": "Other", "token_budget": 10}
    assert refusal(given, "set_reasoning_budget", **other) == "ticket_open"


def test_without_research_only_a_failure_can_be_reported(given):
    given.event(OPENED, ticket="t")
    reflect = {"observed": Draft(), "reasoning_ticket_id": "t", "learning": "A lesson"}
    code = refusal(given, "log_reasoning_reflection", outcome="success", **reflect)
    assert code == "research_required"
    then = given.when("log_reasoning_reflection", outcome="failure", **reflect)
    assert then.facts[:2] == [cycle.ResearchSkipped(), cycle.TicketClosed("failure")]


def test_a_second_revert_decides_nothing(given):
    given.event(OPENED, ticket="t")
    revert = {"tool": "revert_reasoning_transaction", "reasoning_ticket_id": "t"}
    assert given.when(**revert).facts == [cycle.TicketReverted()]
    given.event(cycle.TicketReverted(), ticket="t")
    assert given.when(**revert).facts == []


def test_an_open_ticket_is_not_restored_into_a_taken_lane(given):
    given.event(OPENED, cycle.TicketReverted(), ticket="t")
    given.event(OPENED, ticket="u")
    assert refusal(given, "restore_reasoning_transaction", reasoning_ticket_id="t") == "ticket_open"


def test_a_thought_over_budget_is_kept_with_a_warning(given):
    given.event(OPENED, cycle.TicketResearched(), ticket="t")
    then = given.when("think", under="t", **step("x" * 44))
    assert then.all(cycle.BudgetSpent) == [cycle.BudgetSpent(11)]
    assert then.the(think.ThoughtRecorded).number == 1
    assert "over budget" in then.notes[0]


def test_advice_records_the_breach_that_enforcement_refuses(given):
    given.event(OPENED, ticket="t")
    assert refusal(given, "verify", under="t", concern="Hm") == "research_required"
    then = given.when("verify", under="t", policy="advise", concern="Hm")
    assert then.all(cycle.ResearchSkipped)


def test_a_thought_links_only_to_nodes_of_its_library(given):
    for id_, library in (("near", graph.DEFAULT_LIBRARY), ("far", "other")):
        given.event(graph.ThoughtReasoned(id_, 1, 0.5, "low", library=library))
    then = given.when("advanced_reasoning", **step(session_id="s", builds_on=["near", "far", "x"]))
    assert [edge.target for edge in then.all(graph.EdgeAdded)] == ["near"]
    assert then.facts[0] == graph.SessionStarted("s", graph.DEFAULT_LIBRARY)


def test_a_library_is_made_once_and_becomes_current(given):
    assert given.when("create_memory_library", library_name="ops").library == "ops"
    given.event(graph.LibraryCreated("ops"))
    assert refusal(given, "create_memory_library", library_name="ops") == "name_taken"


def test_a_document_is_never_overwritten(given):
    document = {"name": "map", "domain": "", "description": "", "data": {}}
    assert given.when("create_system_json", **document).facts == [graph.DocumentCreated("map")]
    given.event(graph.DocumentCreated("map"))
    assert refusal(given, "create_system_json", **document) == "name_taken"


def test_only_a_ready_step_is_submitted(given):
    given.event(TWO_STEPS)
    submit = {"sessionId": "p", "summary": "Done"}
    assert given.when(f"{PLAN}submit_step", **submit).facts == [plans.StepSubmitted("p", "a")]
    assert refusal(given, f"{PLAN}submit_step", stepId="b", **submit) == "step_not_ready"


def test_a_plan_ends_only_when_every_step_is_done(given):
    given.event(TWO_STEPS, plans.StepSubmitted("p", "a"))
    finalize = {"sessionId": "p", "finalAnswer": "North"}
    assert refusal(given, f"{PLAN}finalize", **finalize) == "plan_incomplete"
    given.event(plans.StepSubmitted("p", "b"))
    assert given.when(f"{PLAN}finalize", **finalize).facts == [plans.PlanFinalized("p")]


def test_an_approved_proposal_becomes_a_theory(given):
    given.event(theories.ProposalMade("proposal_1", "proven"))
    stored = given.when(APPROVE, proposal_id="proposal_1").the(theories.TheoryStored)
    assert (stored.id, stored.tier, stored.proposal) == ("theory_1", "proven", "proposal_1")


def test_an_immutable_theory_takes_no_promotion_or_proposal(given):
    given.event(theories.TheoryStored("t", "hypothesis", immutable=True))
    change = {"theory_id": "t", "tier": "proven"}
    assert refusal(given, PROMOTE, **change) == "immutable"
    assert refusal(given, "seed_propose", title="T", body="B", **change) == "immutable"
