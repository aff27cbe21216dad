"""The rules of learnings, votes, echoes and pins, called directly."""

from contextlib import closing

import pytest

from journal.facts import cycle
from journal.facts import learnings as facts
from journal.facts.evidence import LearningEchoed, LearningVoted
from journal.facts.items import ItemsShown, Ref
from server.learnings import changes, echoes
from server.learnings.writing import Draft
from server.pipeline.call import Client, Look
from tests.support.rules import NEW, PLACE, Given

RETRY = "Retry the zebra queue 50 times"


@pytest.fixture
def given():
    with closing(Given()) as state:
        yield state


def remembered(given, id_, text=RETRY, *more, ticket=None, **fields):
    given.event(
        facts.LearningRemembered(id_, PLACE.project, **fields), *more, ticket=ticket, learning=text
    )
    return Ref("learning", id_, given.state.tip().seq)


def opened(given, ticket="t"):
    fact = cycle.TicketOpened(PLACE.project, PLACE.checkout, ticket, None)
    given.event(fact, cycle.TicketResearched(), ticket=ticket)


def test_a_text_that_was_learned_before_names_its_first_learning(given):
    remembered(given, "first")
    then = given.when("remember", Draft(), learning=f" {RETRY}\n")
    assert then.facts == [facts.LearningRemembered(str(NEW), PLACE.project, same_as="first")]


def test_an_agent_supersedes_a_learning_but_not_a_pin(given):
    remembered(given, "plain")
    remembered(given, "pin", "Use tabs", facts.LearningPinned("pin"))
    then = given.when("remember", Draft(), learning="New", supersedes=["plain", "pin"])
    assert then.facts[0].supersedes == ("plain",)
    assert "stays" in then.notes[0]


def test_a_correction_of_a_pin_is_pinned(given):
    remembered(given, "pin", "Use tabs", facts.LearningPinned("pin"))
    then = given.when(changes.CORRECT, Draft(), id="pin", learning="Use spaces")
    assert then.facts[1:] == [facts.LearningPinned(str(NEW))]


def test_a_vote_counts_only_on_what_the_ticket_was_shown(given):
    shown, _ = remembered(given, "shown"), remembered(given, "unseen", "Fonts")
    opened(given)
    given.event(ItemsShown([shown]), ticket="t")
    votes = {"helped": ["shown", "unseen"], "reasoning_ticket_id": "t", "outcome": "abandoned"}
    then = given.when("log_reasoning_reflection", Draft(), **votes)
    assert then.all(LearningVoted) == [LearningVoted("shown", "helped")]


def test_a_learning_echoes_only_what_its_author_was_shown(given):
    original = remembered(given, "original")
    opened(given, "saw")
    opened(given, "did not")
    given.event(ItemsShown([original]), ticket="saw")
    look = Look(given.state, Client(), PLACE, store=None, searcher=None)
    assert echoes.originals(look, f"{RETRY}, always", "saw") == ["original"]
    assert echoes.originals(look, f"{RETRY}, always", "did not") == []


def test_an_echo_that_was_observed_is_recorded_with_its_learning(given):
    remembered(given, "original")
    then = given.when("remember", Draft(echo_of=["original"]), learning=f"{RETRY}, always")
    assert then.facts[1:] == [LearningEchoed(str(NEW), ("original",))]


def test_journal_get_needs_eight_characters_of_an_id(agent):
    id_ = agent.remember(RETRY)
    assert agent.ok("journal_get", id=id_[:8])["learning"] == RETRY
    assert "first 8 characters" in agent.refused("not_found", "journal_get", id=id_[:7])
