"""The shortest history of each fault that the random ones have found."""

from contextlib import closing
from random import Random

import pytest

from tests.invariants.learnings import agents, people, racing, readers, writing
from tests.invariants.learnings.texts import BLOG, FORK, SHOP, TOKEN, markers_in
from tests.invariants.learnings.world import World
from tests.support import calls, postgres


class Story:
    """A world in which each step is followed by the comparison of every seat with the model."""

    def __init__(self, world):
        self.world = world
        world.start()
        self.ann, self.bob = self.desk("ann", SHOP), self.desk("bob", SHOP)

    def desk(self, user, project):
        return next(desk for desk in self.world.desks if desk.seat[:2] == (user, project))

    def take(self, step, *desk_and_target):
        """Returns the newest learning."""
        step(self.world, *desk_and_target)
        for desk in self.world.desks:
            readers.compare_with_the_model(self.world, desk)
        return self.world.model.learnings[-1]

    def split(self):
        self.world.split()
        return self.desk("ann", FORK)

    def shown(self, desk):
        """The ids that its agent finds."""
        rows = desk.tool(readers.AGENT, "search_learnings", query="ledger", limit=100).value
        return {row["learning_id"] for row in rows}


@pytest.fixture
def syncing(tmp_path):
    with closing(World(tmp_path, Random(1))) as world:
        yield Story(world)


@pytest.fixture
def shared(tmp_path):
    with closing(World(tmp_path, Random(1), postgres.database().url())) as world:
        yield Story(world)


def test_an_heir_sees_its_users_later_private_correction(shared):
    note = shared.take(writing.an_agent_remembers, shared.bob)
    heir = shared.split()
    correction = shared.take(agents.learn_supersedes, shared.ann, note)
    assert shared.shown(heir) == {correction.id}


@pytest.mark.parametrize("step", [agents.an_agent_forgets, agents.an_agent_supersedes])
def test_an_agent_in_an_heir_hides_no_rule_by_naming_what_that_replaced(syncing, step):
    note = syncing.take(writing.an_agent_remembers, syncing.ann)
    rule = syncing.take(people.a_person_corrects, syncing.ann, note)
    syncing.take(people.a_person_makes_a_rule, syncing.ann, rule)
    heir = syncing.split()
    syncing.take(step, heir, note)
    assert rule.id in syncing.shown(heir)


def test_what_an_heirs_agent_forgot_does_not_hide_a_later_pin(syncing):
    note = syncing.take(writing.an_agent_remembers, syncing.ann)
    heir = syncing.split()
    syncing.take(agents.an_agent_forgets, heir, note)
    correction = syncing.take(people.a_person_corrects, syncing.ann, note)
    assert syncing.shown(heir) == set()
    syncing.take(people.a_person_pins, syncing.ann, correction)
    assert syncing.shown(heir) == {correction.id}


def test_an_heir_restores_a_note_that_its_user_has_since_corrected_privately(shared):
    note = shared.take(writing.an_agent_remembers, shared.bob)
    heir = shared.split()
    shared.take(people.a_person_forgets, heir, note)
    shared.take(agents.learn_supersedes, shared.ann, note)
    shared.take(people.a_person_restores, heir, note)
    assert shared.shown(shared.desk("bob", FORK)) == {note.id}


def test_an_heir_is_told_only_of_the_work_that_was_under_way_when_it_parted(syncing):
    def begin(task):
        connection = syncing.ann.new_connection()
        given = {"task_description": task, "agent": task}
        syncing.ann.tool(readers.AGENT, "set_reasoning_budget", connection=connection, **given)
        syncing.ann.tool(readers.AGENT, "search_learnings", connection=connection, query=task)
        plan = {"problem": task, "steps": ["Look"]}
        assert not syncing.ann.tool(
            readers.AGENT, f"{calls.PLAN}start", connection=connection, **plan
        ).failed

    begin("earlier")
    heir = syncing.split()
    begin("later")
    for desk, expected in ((heir, ["earlier"]), (syncing.ann, ["later", "earlier"])):
        status = desk.tool(readers.AGENT, "journal_status").value
        assert [ticket["task"] for ticket in status["open_tickets"]] == expected
        assert [plan["problem"] for plan in status["unfinished_plans"]] == expected


@pytest.mark.parametrize("learnings", [0, 1])
def test_learn_in_an_heir_leaves_later_conversations_to_its_former_project(syncing, learnings):
    def request(desk):
        return desk.command(readers.PERSON, "learn", "--dry-run", "--json").out

    for _ in range(learnings):
        syncing.take(writing.an_agent_remembers, syncing.ann)
    syncing.ann.type(".claude/projects/any", "Mind the walrus, please")
    heir = syncing.split()
    syncing.ann.type(".claude/projects/any", "Mind the narwhal, please")
    assert "walrus" in request(heir)
    assert "narwhal" not in request(heir)
    assert "narwhal" in request(syncing.ann)


def test_an_agent_in_an_heir_does_not_restore_a_ticket_of_its_former_project(syncing):
    lesson = syncing.take(writing.an_agent_does_a_task, syncing.ann)
    heir = syncing.split()
    syncing.take(people.a_person_reverts, syncing.ann, lesson)
    syncing.take(agents.an_agent_restores, heir, lesson)
    assert syncing.shown(syncing.ann) == set()


def test_an_agent_does_not_bring_back_a_pin_by_restoring_its_ticket(syncing):
    lesson = syncing.take(writing.an_agent_does_a_task, syncing.ann)
    for step in (people.a_person_pins, people.a_person_reverts, agents.an_agent_restores):
        syncing.take(step, syncing.ann, lesson)
    assert syncing.shown(syncing.ann) == set()


def test_why_an_heir_forgot_a_note_is_on_its_page_and_not_on_its_former_projects(syncing):
    note = syncing.take(writing.an_agent_remembers, syncing.ann)
    heir = syncing.split()
    syncing.take(people.a_person_forgets, heir, note)
    reason = syncing.world.model.texts[-1].marker
    assert reason not in readers.saving_a_projects_page(syncing.world, syncing.ann)[0]
    assert reason in readers.saving_a_projects_page(syncing.world, heir)[0]


def test_why_an_heir_forgot_a_private_note_is_private(shared):
    note = shared.take(writing.a_person_adds_a_private_note, shared.ann)
    heir = shared.split()
    shared.take(people.a_person_forgets, heir, note)
    reason = shared.world.model.texts[-1].marker
    assert reason not in readers.listing_events(shared.world, shared.bob)[0]
    assert reason in readers.listing_events(shared.world, heir)[0]


def test_making_a_rule_of_ones_own_note_leaves_a_teammate_their_rule(shared):
    note = shared.take(writing.an_agent_remembers, shared.ann)
    bobs = shared.take(people.a_person_makes_a_rule, shared.bob, note)
    shared.take(people.a_person_makes_a_rule, shared.ann, note)
    assert shared.shown(shared.bob) == {bobs.id}


@pytest.mark.parametrize("step", [people.a_person_makes_a_rule, agents.learn_supersedes])
def test_a_token_keeps_its_note_when_the_owner_takes_it_up_privately(syncing, step):
    token = syncing.desk(TOKEN, SHOP)
    note = syncing.take(writing.an_agent_remembers, token)
    private = syncing.take(step, syncing.ann, note)
    assert syncing.shown(token) == {note.id}
    assert syncing.shown(syncing.ann) == {private.id}


def test_a_note_whose_correction_was_shared_is_not_published(syncing):
    note = syncing.take(writing.an_agent_remembers, syncing.desk(TOKEN, SHOP))
    correction = syncing.take(agents.learn_supersedes, syncing.ann, note)
    syncing.take(people.a_person_shares, syncing.ann, correction)
    syncing.take(writing.everyone_syncs)
    world = syncing.world
    assert markers_in(world.published(world.feeds)) == {correction.marker}


def test_forgetting_a_private_correction_takes_nothing_from_a_teammate(syncing):
    note = syncing.take(writing.an_agent_remembers, syncing.bob)
    syncing.take(writing.everyone_syncs)
    correction = syncing.take(agents.learn_supersedes, syncing.ann, note)
    syncing.take(people.a_person_forgets, syncing.ann, correction)
    syncing.take(writing.everyone_syncs)
    assert syncing.shown(syncing.bob) == {note.id}


def test_a_teammates_correction_of_a_pinned_rule_does_not_arrive_as_private(syncing):
    note = syncing.take(writing.an_agent_remembers, syncing.bob)
    syncing.take(writing.everyone_syncs)
    syncing.take(people.a_person_makes_a_rule, syncing.ann, note)
    syncing.take(people.a_person_pins, syncing.ann, note)
    syncing.take(writing.everyone_syncs)
    correction = syncing.take(people.a_person_corrects, syncing.bob, note)
    syncing.take(writing.everyone_syncs)
    assert syncing.shown(syncing.desk(TOKEN, SHOP)) == {correction.id}


def test_a_reflection_that_a_teammate_reverted_is_restored_by_its_id(syncing):
    lesson = syncing.take(writing.an_agent_does_a_task, syncing.ann)
    syncing.take(writing.everyone_syncs)
    syncing.take(agents.an_agent_reverts, syncing.bob, lesson)
    syncing.take(writing.everyone_syncs)
    syncing.take(people.a_person_restores, syncing.ann, lesson)
    assert syncing.shown(syncing.ann) == {lesson.id}


def test_a_pin_that_outlived_its_ticket_can_be_reverted_and_restored(syncing):
    lesson = syncing.take(writing.an_agent_does_a_task, syncing.ann)
    syncing.take(writing.everyone_syncs)
    syncing.take(racing.a_pin_races_with_the_revert_of_a_ticket, syncing.ann, lesson)
    syncing.take(people.a_person_reverts, syncing.ann, lesson)
    assert syncing.shown(syncing.ann) == set()
    syncing.take(people.a_person_restores, syncing.ann, lesson)
    assert syncing.shown(syncing.ann) == {lesson.id}


def test_a_proposal_that_waits_again_after_a_revert_can_be_kept(syncing):
    blog = syncing.desk("ann", BLOG)
    rule = syncing.take(writing.an_agent_proposes_what_the_user_typed, blog)
    syncing.take(people.a_person_reverts, blog, rule)
    syncing.take(people.a_person_keeps_what_waits, blog, rule.agents_wording)
    assert syncing.shown(blog) == {rule.agents_wording.id}


def test_an_agent_gets_a_pin_that_outlived_its_ticket(syncing):
    lesson = syncing.take(writing.an_agent_does_a_task, syncing.ann)
    syncing.take(writing.everyone_syncs)
    syncing.take(racing.a_pin_races_with_the_revert_of_a_ticket, syncing.ann, lesson)
    assert lesson.text in syncing.ann.tool(readers.AGENT, "journal_get", id=lesson.id).text


def test_a_proposal_that_was_kept_and_shared_is_listed_for_a_teammate_without_its_quote(shared):
    rule = shared.take(writing.an_agent_proposes_what_nobody_typed, shared.ann)
    shared.take(people.a_person_keeps_what_waits, shared.ann, rule)
    shared.take(people.a_person_shares, shared.ann, rule)
    (quote,) = (text for text in shared.world.model.texts if text.kind == "quote")
    for reader in (readers.listing, readers.listing_events):
        assert markers_in(reader(shared.world, shared.bob)[0]) == {rule.marker}
    assert quote.marker in readers.listing_events(shared.world, shared.ann)[0]


def test_an_agents_shell_corrects_the_note_that_raced_with_a_pin(syncing):
    pin = syncing.take(writing.an_agent_remembers, syncing.ann)
    syncing.take(writing.everyone_syncs)
    note = syncing.take(racing.a_pin_races_with_a_correction, syncing.ann, pin)
    newer = syncing.take(agents.an_agent_corrects_in_its_shell, syncing.ann, note)
    assert syncing.shown(syncing.ann) == {pin.id, newer.id}
