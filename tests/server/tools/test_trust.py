"""Withdrawal notices, echoes and votes."""

import pytest

import journal
from server.learnings import changes as owner
from server.learnings import echoes
from tests.support.calls import WORKSPACE
from tests.support.session import Session

WRONG, RIGHT = "Retry the zebra queue 50 times", "Never retry the zebra queue: it duplicates jobs"


def told(store):
    return [
        f for event in journal.read(store) for f in event.facts if f["type"] == "withdrawal.told"
    ]


@pytest.mark.parametrize("how", ["reverted", "forgotten", "superseded"])
def test_a_withdrawal_is_told_once_to_each_open_ticket_that_saw_it(how, agent, new_agent, store):
    wrong = agent.learn(WRONG, "Zebra")
    first, second, unaware = new_agent(), new_agent(), new_agent()
    tickets = [
        each.start("zebra queue", agent=name) for each, name in ((first, "a"), (second, "b"))
    ]
    unaware.start("Fonts", agent="c")
    if how == "reverted":
        agent.revert(wrong, reason="It duplicates jobs")
    elif how == "forgotten":
        agent.command(owner.FORGET, id=wrong, reason="It duplicates jobs")
    else:
        agent.remember(RIGHT, supersedes=[wrong])
    restarted = new_agent()
    for reply in (first.think(), restarted.think(reasoning_ticket_id=tickets[1])):
        assert all(part in reply.text for part in (wrong, how, "duplicates jobs"))
        assert "50 times" not in reply.text
    again = (first.think(), restarted.think(reasoning_ticket_id=tickets[1]), second.think())
    assert not any("Withdrawn" in each.text for each in (*again, unaware.think(), agent.think()))
    assert [set(fact["to"]) & set(tickets) for fact in told(store)] == [{t} for t in tickets]


def test_a_client_without_a_ticket_is_told_too_but_not_the_one_that_withdrew_it(agent, new_agent):
    wrong, reader = agent.remember(WRONG), new_agent()
    assert reader.found("zebra") == agent.found("zebra") == [WRONG]
    agent.remember(RIGHT, supersedes=[wrong])
    assert ["Withdrawn" in each.think().text for each in (agent, reader, reader)] == [0, 1, 0]


def test_agents_that_share_a_connection_are_told_apart_by_their_tickets(agent, new_agent):
    wrong = new_agent().remember(WRONG)
    mender, other = (agent.start("zebra queue", agent=name) for name in "ab")
    assert "Withdrawn" not in agent.reflect(mender, RIGHT, supersedes=[wrong])
    assert RIGHT in agent.think(reasoning_ticket_id=other).text


def test_a_withdrawal_that_is_undone_in_time_is_not_told_and_a_second_one_is(agent, new_agent):
    wrong, reader = agent.remember(WRONG), new_agent()
    reader.start("zebra queue")
    agent.revert(wrong)
    agent.restore(wrong)
    assert "Withdrawn" not in reader.think().text
    for _ in range(2):
        assert reader.found("zebra") == [WRONG]
        agent.revert(wrong)
        assert "Withdrawn" in reader.think().text
        agent.restore(wrong)


def test_looking_up_a_superseded_learning_does_not_bring_its_notice_again(agent, new_agent):
    wrong, reader = agent.remember(WRONG), new_agent()
    reader.start("zebra queue")
    agent.remember(RIGHT, supersedes=[wrong])
    assert "Withdrawn" in reader.think().text
    assert reader.ok("journal_get", id=wrong)["standing"] == "superseded"
    assert "Withdrawn" not in reader.think().text


def test_the_open_ticket_that_wrote_it_is_told_unless_it_withdrew_it(agent, new_agent):
    agent.start("Fonts")
    wrong, other = agent.remember(WRONG), agent.remember("Icons are square")
    agent.revert(other)
    assert "Withdrawn" not in agent.think().text
    new_agent().command(owner.FORGET, id=wrong)
    assert f"{wrong}, which you wrote, was forgotten" in agent.think().text
    assert "Withdrawn" not in agent.think().text


def test_many_withdrawals_all_arrive_whole_over_several_replies(agent, new_agent):
    ids = [agent.remember(f"Zebra fact {'x' * n}") for n in range(1, 6)]
    reader = new_agent()
    reader.search("zebra", reasoning_ticket_id=reader.open())
    for id_ in ids:
        agent.command(owner.CORRECT, id=id_, learning=f"Fixed {id_[:4]} " * 99, reason="why " * 99)
    said = "".join(reader.think().text for _ in range(3))
    assert [said.count(f"learning {id_},") for id_ in ids] == [1] * 5
    assert said.count("…”") == 10


@pytest.mark.parametrize(
    ("text", "is_echo"),
    [
        ("the changelog is  CHANGES.md", True),
        ("Changelog entries go in CHANGES.md", True),
        ("The changelog is docs/changes.md", False),
        ("The changelog is not CHANGES.md", False),
        ("Release notes need a date", False),
    ],
)
def test_an_echo_repeats_a_claim_and_does_not_change_it(text, is_echo):
    assert echoes.repeats(text, "The changelog is CHANGES.md") == is_echo


def test_only_what_its_author_had_not_been_shown_counts_as_confirmation(agent, new_agent):
    new_agent().remember(WRONG)
    new_agent().remember(WRONG)
    assert agent.search("zebra")[0]["times"] == 2
    agent.remember(WRONG)
    (row,) = agent.search("zebra")
    assert row["times"] == 2
    assert len(row["same_text_in"]) == 2
    assert len(row["echo_of"]) == 1


def vote(agent, **votes):
    ticket = agent.start("zebra queue")
    given = {"workspace_path": WORKSPACE, "reasoning_ticket_id": ticket, "outcome": "abandoned"}
    return ticket, agent.call("log_reasoning_reflection", **given, **votes).text


def test_a_vote_that_cannot_count_is_named_and_the_ticket_still_closes(agent):
    seen, both, unseen = map(agent.remember, (WRONG, "Zebra queue drains at noon", "Fonts"))
    ticket = agent.start("zebra queue")
    own = agent.remember("Zebra stripes")
    agent.search("stripes")
    said = agent.reflect(ticket, helped=[seen[:8], seen, both, unseen, own, "nil"], misled=both)
    assert all(why in said for why in ("both lists", "not shown", "wrote it", "no such learning"))
    counted = {
        row["learning_id"]: row["helped"] + row["misled"] for row in agent.search("zebra fonts")
    }
    assert counted == {seen: 1, both: 0, unseen: 0, own: 0, ticket: 0}
    agent.revert(ticket)
    assert agent.search("retry")[0]["helped"] == 0


def test_an_outcome_is_no_vote_and_votes_move_the_rank_a_little(agent):
    older, newer = agent.remember("Zebra queue alpha"), agent.remember("Zebra queue omega")
    agent.learn("Unrelated", "Zebra", outcome="failure")
    assert [(r["learning_id"], r["misled"]) for r in agent.search("queue")] == [
        (newer, 0),
        (older, 0),
    ]
    vote(agent, helped=[older])
    assert agent.found("queue") == ["Zebra queue alpha", "Zebra queue omega"]
    assert agent.found("omega queue")[0] == "Zebra queue omega"


def test_a_disputed_learning_is_found_and_marked_but_pushed_only_if_pinned_or_confirmed(agent):
    wrong = agent.remember(WRONG)

    def pushed():
        return [row["learning_id"] for row in agent.cycle("journal_status")["latest_learnings"]]

    vote(agent, misled=[wrong])
    assert pushed() == [wrong]
    vote(agent, misled=[wrong])
    assert pushed() == []
    assert agent.search("zebra")[0]["disputed"] is True
    opening = {"task_description": "Retry the zebra queue"}
    assert WRONG not in agent.cycle("set_reasoning_budget", agent="a", **opening)
    agent.command(owner.PIN, id=wrong)
    assert "DISPUTED" in agent.cycle("set_reasoning_budget", agent="b", **opening)
    agent.command(owner.UNPIN, id=wrong)
    agent.command(owner.CONFIRM, id=wrong)
    assert pushed() == [wrong]
    assert agent.search("zebra")[0]["misled"] == 2


def test_a_ticket_that_says_a_thing_twice_has_learned_it_once(agent):
    ticket = agent.start("Fonts")
    agent.remember(WRONG)
    agent.reflect(ticket, WRONG)
    assert [row["times"] for row in agent.search("zebra")] == [1]


def test_what_a_client_repeats_after_closing_its_ticket_is_an_echo(agent, new_agent):
    original = new_agent().remember(WRONG)
    agent.reflect(agent.start("zebra queue"), "Fonts are fine")
    copy = agent.remember(f"{WRONG}, always")
    assert agent.ok("journal_get", id=copy)["echo_of"] == [original]


@pytest.mark.parametrize("at", [WORKSPACE, "/srv/other"])
def test_a_copy_of_what_a_hook_showed_here_is_an_echo_without_a_ticket(agent, new_agent, store, at):
    original = agent.remember(WRONG)
    Session(store, at=at).start()
    copy = new_agent().remember(f"{WRONG}, always")
    agent.remember("Jobs must run once", supersedes=[original])
    first = "Jobs must run once" if at == WORKSPACE else f"{WRONG}, always"
    assert agent.found("zebra queue")[0] == first
    assert ("echo_of" in agent.ok("journal_get", id=copy)) == (at == WORKSPACE)


def test_a_learning_that_is_fetched_whole_has_its_track_record(agent):
    wrong = agent.learn(WRONG)
    for lesson in ("Fonts", "Icons"):
        agent.learn(lesson, "zebra queue", misled=[wrong])
    whole = agent.ok("journal_get", id=wrong)
    assert whole["helped"] == 0
    assert whole["misled"] == 2
    assert whole["disputed"] is True
