"""Which ticket is credited with what a hook showed, and which the stop reminder names."""

from tests.support.session import Session

POOL = "The pgbouncer pool drops prepared statements in transaction mode"
ASKED = "Why does pgbouncer lose my prepared statements?"
CENTS = "In billing/invoice.py amounts are whole cents"


def reached(run, learning):
    return {
        each["ticket"]: each["inferred"]
        for each in run("impact", learning, "--json").json["tickets"]
    }


def close(agent, ticket):
    agent.search("zzz", reasoning_ticket_id=ticket)
    agent.reflect(ticket, f"Nothing much {ticket}")


def test_a_note_shown_during_a_ticket_is_credited_to_it_and_not_the_next(session, agent, run):
    source = agent.learn(POOL)
    during = session.open(agent)
    session.prompt(ASKED)
    close(agent, during)
    following = session.open(agent, "Sand")
    assert reached(run, source) == {during: False}
    assert POOL in run("why", during).out
    assert POOL not in run("why", following).out


def test_without_a_tie_the_checkouts_only_open_ticket_is_inferred(session, store, agent, run):
    source = agent.learn(POOL)
    during = agent.open("Paint")
    session.prompt(ASKED)
    second = agent.open("Sand", agent="second")
    close(agent, during)
    close(agent, second)
    agent.open("Varnish")
    assert reached(run, source) == {during: True}
    assert "inferred" in run("why", during).out


def test_without_a_tie_the_next_ticket_is_inferred_for_the_latest_session(store, agent, run):
    pool, cents = agent.learn(POOL, "Pooling"), agent.learn(CENTS, "Billing")
    Session(store, "last week").read("billing/invoice.py")
    Session(store, "today").prompt(ASKED)
    agent.open("Paint", workspace_path="/srv/other")
    here = agent.open("Paint")
    assert reached(run, pool) == {here: True}
    assert reached(run, cents) == {}


def test_a_tie_corrects_what_was_inferred(store, agent, new_agent, run):
    pool, cents = agent.learn(POOL, "Pooling"), agent.learn(CENTS, "Billing")
    one, other = Session(store, "one"), Session(store, "other")
    one.prompt(ASKED)
    other.read("billing/invoice.py")
    first = one.open(agent)
    new_agent().open("Paint the fence")
    assert reached(run, pool) == {first: False}
    assert reached(run, cents) == {}
    second = other.open(new_agent(), agent="other")
    assert reached(run, pool) == {first: False}
    assert reached(run, cents) == {second: False}
    assert [step["kind"] for step in run("why", second, "--json").json["steps"]] == [
        "tool",
        "opened",
    ]


def test_what_a_compaction_dropped_is_not_credited_to_a_later_ticket(session, agent, run):
    source = agent.learn(POOL)
    session.prompt(ASKED)
    session.hook("compact", reset=True)
    session.open(agent)
    assert reached(run, source) == {}


def test_a_subagent_works_for_its_parents_ticket_until_it_has_its_own(store, agent, run):
    source = agent.learn(POOL)
    parents = Session(store).open(agent)
    helper = Session(store, agent_id="helper")
    helper.start()
    assert reached(run, source) == {parents: True}
    own = helper.open(agent, agent="helper")
    assert reached(run, source) == {own: False}


def test_stop_reminds_each_session_of_its_own_ticket_once(session, store, agent, new_agent):
    ticket = session.open(agent)
    bystander, heir = Session(store, "bystander"), Session(store, "heir")
    assert ticket in bystander.start()
    assert bystander.stop() == ""
    assert ticket in session.stop()
    assert session.stop() == ""
    assert heir.open(new_agent()) == ticket
    assert "log_reasoning_reflection" in heir.stop()


def test_stop_is_silent_on_a_closed_ticket(session, agent):
    close(agent, session.open(agent))
    assert session.stop() == ""


def test_stop_without_a_tie_says_to_leave_anothers_ticket(session, store, agent):
    named = agent.open("Review", agent="reviewer")
    assert session.stop() == ""
    ticket = agent.open("Paint")
    text = session.stop()
    assert ticket in text
    assert "leave it alone" in text
    assert named not in text
    later = Session(store, "next week")
    later.start()
    assert later.stop() == ""
