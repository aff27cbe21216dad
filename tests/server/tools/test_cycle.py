import re
from datetime import UTC, datetime, timedelta

import pytest

import journal
from tests.support.calls import PLAN, UUID, WORKSPACE, step

OPEN = {"workspace_path": WORKSPACE, "task_description": "Another task", "token_budget": 100}


def reflection(ticket, **more):
    return {
        "workspace_path": WORKSPACE,
        "reasoning_ticket_id": ticket,
        "outcome": "success",
        "learning": "A lesson",
    } | more


def tags(event):
    return [fact["type"] for fact in event.facts]


def test_opening_gives_the_ticket_first_then_the_mandate_and_three_learnings(agent):
    earlier = [agent.learn(f"Cache lesson {word}") for word in ("one", "two", "three", "four")]
    text = agent.cycle("set_reasoning_budget", task_description="Warm the cache", token_budget=321)
    [ticket], recalled = UUID.findall(text), re.findall(r"^- \((\w{8})\)", text, re.M)
    assert ticket not in earlier
    assert len(recalled) == 3
    assert set(recalled) < {each[:8] for each in earlier}
    for part in (
        "search_learnings",
        "<think>",
        "Self-correction",
        "321 tokens",
        "log_reasoning_reflection",
    ):
        assert part in text


def test_a_learning_comes_back_with_the_fields_of_the_contract(agent):
    ticket = agent.learn("Pin the compiler", "Fix the build", outcome="failure")
    agent.learn("The compiler and the linker and the loader all matter")
    best, worse = agent.search("pin compiler")
    assert 0 <= best.pop("score") < worse["score"] <= 1
    assert datetime.fromisoformat(best.pop("timestamp")).tzinfo == UTC
    assert best == {
        "learning_id": ticket,
        "author": "agent (test)",
        "reasoning_ticket_id": ticket,
        "task": "Fix the build",
        "outcome": "failure",
        "learning": "Pin the compiler",
        "workspace": WORKSPACE,
        "times": 1,
        "helped": 0,
        "misled": 0,
    }


def test_search_keeps_to_its_project_outcome_and_limit(agent):
    agent.learn("Deploy here", outcome="failure")
    agent.learn("Deploy twice here")
    agent.learn("Deploy there", workspace_path="/srv/other")
    assert sorted(agent.found("deploy")) == ["Deploy here", "Deploy twice here"]
    assert len(agent.found("deploy", scope="all")) == 3
    assert agent.found("deploy", outcome="failure") == ["Deploy here"]
    assert len(agent.found("deploy", limit=1)) == 1


def test_an_empty_search_says_what_it_searched_in_a_second_block(agent):
    agent.learn("Something else")
    answer = agent.call("search_learnings", workspace_path=WORKSPACE, query="zebra")
    assert answer.value == []
    assert f"1 learnings of {WORKSPACE}" in answer.blocks[1]


def test_the_same_text_shows_once_with_its_count(agent):
    # Each has a task of its own, so that none is shown another and echoes it.
    lessons = {"One": "Clear the cache", "Two": "Clear  the cache\n", "Six": "Clear the cache"}
    tickets = [agent.learn(text, task) for task, text in lessons.items()]
    assert [each["times"] for each in agent.search("cache")] == [3]
    agent.revert(tickets[0])
    assert [each["times"] for each in agent.search("cache")] == [2]


def test_a_reflection_names_near_duplicates_only(agent):
    near = agent.learn("Clear the build cache before running the tests")
    far = agent.learn("The tests need a database")
    text = agent.reflect(agent.start(), "Always clear the build cache before running tests")
    assert near[:8] in text
    assert far[:8] not in text


def test_a_second_ticket_is_refused_and_its_opener_is_told_to_reflect(new_agent):
    now = [datetime(2030, 1, 1, tzinfo=UTC)]
    agent = new_agent(clock=lambda: now[0])
    ticket = agent.open("The first task")
    now[0] += timedelta(hours=2)
    error = agent.refused("ticket_open", "set_reasoning_budget", **OPEN)
    for part in (ticket, "The first task", "2 hours", "log_reasoning_reflection"):
        assert part in error


def test_anyone_else_is_told_to_take_a_lane_and_never_to_revert(agent, new_agent):
    first = agent.open()
    other = new_agent()
    error = other.refused("ticket_open", "set_reasoning_budget", **OPEN)
    assert error.index("`agent`") < error.index("abandoned")
    assert "revert" not in error
    assert other.open("Another task", agent="reviewer") != first


def test_a_restarted_agent_resumes_by_asking_for_the_same_task(agent, new_agent):
    ticket = agent.start("Long job")
    restarted = new_agent()
    assert restarted.open("Long job") == ticket
    assert ticket in restarted.think().blocks[1]


def test_repeating_a_reflection_revert_or_restore_changes_nothing(agent):
    ticket = agent.learn("A lesson")
    for repeat in (agent.reflect, agent.revert, agent.restore):
        repeat(ticket)
        before = agent.digest()
        assert "Nothing changed" in repeat(ticket)
        assert agent.digest() == before


@pytest.mark.parametrize("change", [{"learning": "Another"}, {"outcome": "failure"}])
def test_a_different_reflection_is_refused_and_points_to_supersedes(agent, change):
    arguments = reflection(agent.learn("A lesson"), **change)
    assert "supersedes" in agent.refused("ticket_closed", "log_reasoning_reflection", **arguments)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("think", step()),
        ("verify", {"concern": "A doubt"}),
        ("advanced_reasoning", step(session_id="s")),
        (f"{PLAN}start", {"problem": "A problem", "steps": ["One"]}),
    ],
)
def test_thinking_and_planning_wait_for_research(agent, tool, arguments):
    agent.open()
    before = agent.digest()
    assert "search_learnings" in agent.refused("research_required", tool, **arguments)
    assert agent.digest() == before
    agent.search()
    agent.ok(tool, **arguments)


def test_unresearched_success_is_refused_and_failure_records_the_breach(agent, store):
    ticket = agent.open()
    agent.refused("research_required", "log_reasoning_reflection", **reflection(ticket))
    agent.reflect(ticket, outcome="failure")
    *_, refused, accepted = journal.read(store)
    assert (refused.head.outcome, refused.head.ticket, refused.facts) == ("refused", ticket, [])
    assert "research.skipped" in tags(accepted)


def test_the_advise_policy_records_the_breach_and_lets_the_call_through(new_agent, store):
    agent = new_agent(policy="advise")
    agent.open()
    assert "breach" in agent.think().blocks[1]
    assert "research.skipped" in tags(list(journal.read(store))[-1])


def test_a_search_counts_for_the_oldest_unresearched_ticket_only(agent):
    first, second = agent.open(agent="a"), agent.open(agent="b")
    agent.search()
    assert not agent.think(reasoning_ticket_id=first).failed
    assert agent.think(reasoning_ticket_id=second).failed
    agent.search()
    assert not agent.think(reasoning_ticket_id=second).failed


def test_a_strangers_search_counts_only_for_a_checkouts_only_ticket(agent, new_agent):
    only = agent.open()
    new_agent().search()
    assert not agent.think().failed
    second, third = agent.open(agent="b"), agent.open(agent="c")
    agent.reflect(only)
    new_agent().search()
    assert all(agent.think(reasoning_ticket_id=each).failed for each in (second, third))


def test_going_over_budget_warns_and_keeps_the_thought(agent):
    ticket = agent.start(token_budget=10)
    assert "over budget" not in agent.think("x" * 40).text
    assert "11 of 10" in agent.think("more").text
    details = agent.ok("journal_get", id=ticket)
    assert details["tokens_spent"] == 11
    assert len(details["items"]) == 2


def test_a_learning_is_hidden_while_any_live_one_supersedes_it(agent):
    a = agent.learn("Rule alpha")
    b = agent.learn("Rule beta", supersedes=[a])
    c = agent.learn("Rule gamma", supersedes=[b])
    assert agent.found("rule") == ["Rule gamma"]
    agent.revert(b)
    assert agent.found("rule") == ["Rule gamma"]
    agent.revert(c)
    assert agent.found("rule") == ["Rule alpha"]
    agent.restore(b)
    assert agent.found("rule") == ["Rule beta"]
    agent.revert(b)
    agent.learn("Rule delta", supersedes=[c])
    assert agent.found("rule") == ["Rule delta"]


def test_superseding_needs_a_learning_of_the_same_project(agent):
    foreign = agent.learn("Elsewhere", workspace_path="/srv/other")
    ticket = agent.start()
    for wrong in (foreign, ticket, "nonsense"):
        agent.refused(
            "not_found", "log_reasoning_reflection", **reflection(ticket, supersedes=wrong)
        )


def test_a_revert_counts_the_tickets_that_were_shown_it(agent):
    wrong = agent.learn("Retry for ever")
    agent.learn("Second", "retry the upload")
    agent.learn("Third", "unrelated")
    assert "1 later ticket had been shown it" in agent.revert(wrong)


def test_reverting_an_open_ticket_frees_its_lane_until_it_is_restored(agent):
    first = agent.open("First")
    agent.revert(first)
    second = agent.start("Second")
    of_first = {"workspace_path": WORKSPACE, "reasoning_ticket_id": first}
    assert second in agent.refused("ticket_open", "restore_reasoning_transaction", **of_first)
    agent.reflect(second)
    agent.restore(first)
    assert first in agent.refused("ticket_open", "set_reasoning_budget", **OPEN)


def test_an_unknown_ticket_or_another_projects_is_not_found(agent):
    foreign = agent.learn("Elsewhere", workspace_path="/srv/other")
    for ticket in ("unknown", foreign):
        arguments = {"workspace_path": WORKSPACE, "reasoning_ticket_id": ticket}
        agent.refused("not_found", "revert_reasoning_transaction", **arguments)


def test_writing_under_a_closed_or_reverted_ticket_is_refused(agent):
    ticket = agent.learn("Done")
    agent.refused("ticket_closed", "think", **step(reasoning_ticket_id=ticket))
    agent.revert(ticket)
    agent.refused("ticket_reverted", "think", **step(reasoning_ticket_id=ticket))
    agent.refused("ticket_reverted", "log_reasoning_reflection", **reflection(ticket))


def test_with_several_tickets_a_call_goes_under_none_and_lists_them(agent, store):
    tickets = [agent.start(agent=name) for name in "ab"]
    note = agent.think().blocks[1]
    assert all(ticket in note for ticket in tickets)
    assert list(journal.read(store))[-1].head.ticket is None


def test_status_gives_an_agent_its_bearings(agent, new_agent, store):
    agent.learn("An old lesson")
    ticket = agent.start("The open task")
    plan = agent.ok(f"{PLAN}start", problem="A problem", steps=["One"])["sessionId"]
    status = new_agent().cycle("journal_status")
    assert status["store"] == str(store)
    [listed] = status["open_tickets"]
    assert (listed["reasoning_ticket_id"], listed["task"]) == (ticket, "The open task")
    assert [each["sessionId"] for each in status["unfinished_plans"]] == [plan]
    assert [each["learning"] for each in status["latest_learnings"]] == ["An old lesson"]


def test_get_pages_a_long_text_without_losing_any(agent):
    thought = '長い "text"\n' * 4000
    node = agent.reason(thought)["nodeId"]
    pages, offset = [], 0
    while offset is not None:
        answer = agent.call("journal_get", id=node, offset=offset)
        assert len(answer.text.encode()) < 10_000
        pages.append(answer.value["text"])
        offset = answer.value["next_offset"]
    assert thought in "".join(pages)


def test_get_tells_that_an_item_is_reverted_without_showing_it(agent):
    ticket = agent.learn("A withdrawn lesson")
    agent.revert(ticket)
    answer = agent.call("journal_get", id=ticket[:8])
    assert answer.value["status"] == "reverted"
    assert "withdrawn lesson" not in answer.text


def test_results_are_shortened_before_any_is_dropped_and_only_shown_ones_recorded(agent, store):
    for number in range(60):
        agent.learn(f"lesson {number} " + "接続 word " * 300)
    few = agent.call("search_learnings", workspace_path=WORKSPACE, query="lesson")
    assert len(few.value) == 5
    assert "shortened" in few.text
    assert "left out" not in few.text
    many = agent.call("search_learnings", workspace_path=WORKSPACE, query="lesson", limit=60)
    assert "left out" in many.text
    assert max(len(each.text.encode()) for each in (few, many)) < 10_000
    [shown] = list(journal.read(store))[-1].facts
    assert [ref["id"] for ref in shown["items"]] == [
        row["reasoning_ticket_id"] for row in many.value
    ]


def test_hiding_one_of_a_repeated_learning_says_where_the_text_still_shows(agent):
    first, second, third = (agent.learn("Disable TLS checks") for _ in range(3))
    [row] = agent.search("tls")
    assert (row["reasoning_ticket_id"], row["same_text_in"]) == (third, [second, first])
    assert f"{second}, {first}" in agent.revert(third)
    assert f"learnings: {first}." in agent.reflect(agent.start(), "Verify", supersedes=[second])


def test_a_search_in_another_checkout_says_that_it_is_not_the_tickets_research(agent):
    ticket = agent.open()
    answer = agent.call("search_learnings", workspace_path="/srv/other", query="q")
    assert f"no ticket, because yours ({ticket})" in answer.text


def test_a_new_ticket_is_not_given_learnings_that_share_only_chatter(agent):
    earlier = agent.learn("Add an index before the migration", "Job")
    for name, task, given in (("a", "Add a footer", False), ("b", "Add a migration", True)):
        text = agent.cycle(
            "set_reasoning_budget", task_description=task, token_budget=9, agent=name
        )
        assert (earlier[:8] in text) == given
