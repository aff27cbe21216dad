"""`--at` and `journal diff`."""

import itertools
from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture
def agent(new_agent):
    """Event N is written on the Nth of January."""
    first, days = datetime(2026, 1, 1, 12, tzinfo=UTC), itertools.count(1)
    agent = new_agent(clock=lambda: first + timedelta(days=agent.tip))
    agent.tip, send = 0, agent.send

    def counting(tool, arguments):
        answer = send(tool, arguments)
        agent.tip = next(days)
        return answer

    agent.send = counting
    return agent


def test_replay_at_each_event_gives_the_digest_that_the_server_had(agent, run, store):
    digests = [agent.digest()]
    ticket = agent.open()
    for act in (
        agent.search,
        agent.think,
        lambda: agent.reflect(ticket),
        lambda: agent.revert(ticket),
    ):
        digests.append(agent.digest())
        act()
    digests.append(agent.digest())
    cache = sorted(store.glob("cache/*/*"))
    assert [run("replay", "--at", seq, "--json").json["digest"] for seq in range(6)] == digests
    assert len(set(digests)) == 6
    assert sorted(store.glob("cache/*/*")) == cache


@pytest.mark.parametrize("at", ["3", "2026-01-03", "2026-01-03T12:00:00", "2026-01-03T21:00+09:00"])
def test_show_tickets_and_search_answer_as_of_a_seq_or_a_time(agent, run, at):
    ticket = agent.learn("Raise the timeout")
    agent.revert(ticket)
    later = agent.open("Later")
    assert run("search", "timeout", "--json").json == []
    assert [each["id"] for each in run("search", "timeout", "--at", at, "--json").json] == [ticket]
    assert run("show", ticket, "--at", at, "--json").json["status"] == "closed"
    assert [each["id"] for each in run("tickets", "--at", at, "--json").json] == [ticket]
    assert "has an id that starts" in run("show", later, "--at", at, code=1).err


def test_a_point_that_is_neither_is_wrong_usage(agent, run):
    agent.open()
    assert "is not a time" in run("tickets", "--at", "yesterday", code=2).err


def changes(run, *points):
    listed = run("diff", *points, "--json").json["changes"]
    return [(each["kind"], each["text"], each["before"], each["after"]) for each in listed]


def test_diff_lists_what_was_added_closed_withdrawn_and_brought_back(agent, run):
    old = agent.learn("Old", "First")
    new = agent.learn("New", "Second", supersedes=[old])
    agent.revert(new)
    assert changes(run, 2, 6) == [
        ("ticket", "First", "open", "success"),
        ("learning", "Old", None, "superseded"),
        ("ticket", "Second", None, "success"),
        ("learning", "New", None, "live"),
    ]
    assert changes(run, "2026-01-06") == [
        ("learning", "Old", "superseded", "live"),
        ("ticket", "Second", "success", "reverted"),
        ("learning", "New", "live", "reverted"),
    ]
    assert "superseded -> live" in run("diff", 6).out
    assert changes(run, 7, 7) == []
    assert "Swap them" in run("diff", 6, 2, code=2).err
