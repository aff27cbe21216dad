"""Steps in which a person changes the reach of a rule that has not left their machine."""

from tests.invariants.learnings import targets
from tests.invariants.learnings.readers import BY_ID
from tests.invariants.learnings.steps import step
from tests.invariants.learnings.texts import GLOBAL


def is_their_private_rule(model, seat, learning):
    """Made in this project or global, and the only learning with its text."""
    twins = [other for other in model.learnings if other.text == learning.text]
    return (
        targets.is_showing(model, seat, learning)
        and model.standing(seat, learning) == "rule"
        and learning.project in (seat.project, GLOBAL)
        and learning.always_private
        and twins == [learning]
    )


def is_their_rule_here(model, seat, learning):
    return learning.project != GLOBAL and is_their_private_rule(model, seat, learning)


def _is_their_rule_everywhere(model, seat, learning):
    return learning.project == GLOBAL and is_their_private_rule(model, seat, learning)


def _move(desk, rule, to):
    desk.command(BY_ID, "rules", "move", rule.id, "--to", to)


@step(aims_at=is_their_rule_here, weight=2)
def a_person_moves_a_rule_everywhere(world, desk, rule):
    world.model.move(rule, GLOBAL)
    _move(desk, rule, "everywhere")


@step(aims_at=_is_their_rule_everywhere, weight=2)
def a_person_moves_a_rule_here(world, desk, rule):
    world.model.move(rule, desk.seat.project)
    _move(desk, rule, "here")


@step(aims_at=is_their_private_rule)
def a_person_gives_a_rule_to_the_team(world, desk, rule):
    model = world.model
    if rule.project == GLOBAL:
        model.move(rule, desk.seat.project)
    model.share(desk.seat.log, rule)
    model.mark(desk.seat, rule, "pinned")
    rule.was_shared = True
    _move(desk, rule, "team")


@step(aims_at=is_their_rule_here, weight=0.5)
def a_person_makes_a_note_of_a_rule(world, desk, rule):
    del rule.rule_of[desk.seat.log]
    _move(desk, rule, "note")
