import json
import re

import pytest

from tests.support.calls import PLAN

STEPS = [
    "Read",
    {"id": "left", "description": "Try one", "parallelGroup": "trial"},
    {"id": "sum", "title": "Sum up", "description": "Compare"},
    {"id": "right", "description": "Try two", "parallelGroup": "trial"},
]


def start(agent, steps=STEPS, **more):
    return agent.ok(f"{PLAN}start", problem="Choose", steps=steps, **more)["sessionId"]


def submit(agent, plan, summary="Done", **more):
    return agent.ok(f"{PLAN}submit_step", sessionId=plan, summary=summary, **more)


def ready(reply):
    return [each["id"] for each in reply["nextSteps"]]


def test_a_plan_hands_out_groups_together_and_survives_a_restart(agent, new_agent):
    plan = start(agent)
    assert ready(submit(agent, plan, "Read it")) == ["left", "right"]
    assert ready(submit(agent, plan, "Two works", stepId="right")) == ["left"]
    agent = new_agent()
    reply = submit(agent, plan, "One fails")
    assert reply["nextSteps"] == [{"id": "sum", "title": "Sum up", "description": "Compare"}]
    assert [s["summary"] for s in reply["priorSummaries"]] == ["Read it", "One fails", "Two works"]
    assert "Try one" not in str(reply)
    assert submit(agent, plan)["status"] == "plan_complete"
    final = agent.ok(f"{PLAN}finalize", sessionId=plan, finalAnswer="Two", verification="Ran it")
    assert final["status"] == "finalized"
    assert final["problem"] == "Choose"
    assert len(final["summaries"]) == 4
    state = agent.ok(f"{PLAN}get_state", sessionId=plan)
    assert state["finalAnswer"] == "Two"
    assert {each["status"] for each in state["steps"]} == {"done"}


@pytest.mark.parametrize(
    ("code", "tool", "arguments"),
    [
        ("step_ambiguous", "submit_step", {"summary": "s"}),
        ("step_not_ready", "submit_step", {"summary": "s", "stepId": "sum"}),
        ("step_not_ready", "submit_step", {"summary": "s", "stepId": "step-1"}),
        ("step_not_ready", "submit_step", {"summary": "s", "stepId": "nowhere"}),
        ("plan_incomplete", "finalize", {"finalAnswer": "a"}),
    ],
)
def test_a_step_out_of_turn_is_refused_and_names_the_ready_ones(agent, code, tool, arguments):
    plan = start(agent)
    submit(agent, plan)
    before = agent.digest()
    assert "left, right" in agent.refused(code, PLAN + tool, sessionId=plan, **arguments)
    assert agent.digest() == before


def test_a_closed_plan_cannot_change(agent):
    plan = start(agent)
    assert agent.ok(f"{PLAN}discard", sessionId=plan)["status"] == "discarded"
    for tool in ("submit_step", "finalize", "discard"):
        agent.refused("plan_closed", PLAN + tool, sessionId=plan, summary="s", finalAnswer="a")
    assert ready(agent.ok(f"{PLAN}get_state", sessionId=plan)) == []


def test_an_empty_plan_or_repeated_ids_are_refused(agent):
    agent.refused("empty_plan", f"{PLAN}start", problem="p", steps=[])
    twice = [{"id": "a", "description": "d"}] * 2
    agent.refused("repeated_step", f"{PLAN}start", problem="p", steps=twice)


def test_a_made_up_id_never_takes_a_chosen_one(agent):
    plan = start(agent, ["One", {"id": "step-1", "description": "Two"}])
    steps = agent.ok(f"{PLAN}get_state", sessionId=plan)["steps"]
    assert len({each["id"] for each in steps}) == 2


def test_interleaved_plans_stay_with_their_tickets(agent):
    tickets = [agent.start(agent=name) for name in "ab"]
    plans = [start(agent, ["One", "Two"], reasoning_ticket_id=ticket) for ticket in tickets]
    for ticket, plan in zip(tickets, plans, strict=True):
        reply = submit(agent, plan, f"For {ticket}")
        assert reply["reasoning_ticket_id"] == ticket
        assert [each["summary"] for each in reply["priorSummaries"]] == [f"For {ticket}"]


def test_steps_go_with_their_plan_and_not_with_the_ticket_that_submitted_them(agent):
    owner = agent.start()
    plan = start(agent)
    agent.reflect(owner)
    later = agent.start()
    submit(agent, plan)
    agent.revert(later)
    assert ready(agent.ok(f"{PLAN}get_state", sessionId=plan)) == ["left", "right"]
    agent.revert(owner)
    agent.refused("not_found", f"{PLAN}get_state", sessionId=plan)


def test_a_long_plan_lists_every_summary_and_shortens_the_older_ones(agent):
    plan = start(agent, [f"Step {n} " + "described " * 50 for n in range(60)])
    summaries = [f"Found {n} " + "長いこと " * 150 for n in range(60)]
    replies = [submit(agent, plan, each) for each in summaries]
    assert [row["summary"] for row in replies[3]["priorSummaries"]] == summaries[:4]
    assert "notes" not in replies[3]
    state = agent.ok(f"{PLAN}get_state", sessionId=plan)
    final = agent.ok(f"{PLAN}finalize", sessionId=plan, finalAnswer="Done")
    for reply, key in ((replies[-1], "priorSummaries"), (state, "steps"), (final, "summaries")):
        given = [row["summary"] for row in reply[key]]
        assert [each.split()[1] for each in given] == [str(n) for n in range(60)]
        assert (given[0][-1], given[-3:]) == ("…", summaries[-3:])
        assert len(json.dumps(reply, ensure_ascii=False).encode()) < 25_000
    named = re.search(r"by the id (\S+),", final["notes"][0])[1]
    assert summaries[0] in agent.call("journal_get", id=named.replace("STEP", "step-1")).text
