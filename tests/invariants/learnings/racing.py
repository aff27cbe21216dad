"""Steps in which a teammate pins a note, while an agent on the other machine withdraws it."""

from tests.invariants.learnings import agents, people, targets, writing
from tests.invariants.learnings.steps import step
from tests.invariants.learnings.texts import SHOP


def _is_an_ordinary_note_on_both_machines(model, seat, learning):
    seats = [seat._replace(user=log, log=log) for log in learning.logs]
    is_ordinary = all(
        targets.is_showing(model, other, learning)
        and model.standing(other, learning) in ("ordinary", "teammate's")
        for other in seats
    )
    is_a_persons_correction = learning.by_a_person and learning.corrects
    return seat.project == SHOP and len(seats) > 1 and is_ordinary and not is_a_persons_correction


def _is_the_lesson_of_their_ticket(model, seat, learning):
    is_theirs = bool(learning.ticket) and learning.writer.log == seat.log
    return is_theirs and _is_an_ordinary_note_on_both_machines(model, seat, learning)


def _race(world, desk, learning, agents_step):
    (teammate,) = (other for other in world.syncing_desks() if other.seat.log != desk.seat.log)
    people.a_person_pins(world, teammate, learning)
    agents_step(world, desk, learning)
    writing.everyone_syncs(world)
    for seat in (desk.seat, teammate.seat):
        assert learning in world.model.pins_and_rules(seat)


@step(aims_at=_is_an_ordinary_note_on_both_machines, weight=0.5)
def a_pin_races_with_a_forget(world, desk, learning):
    _race(world, desk, learning, agents.an_agent_forgets)


@step(aims_at=_is_an_ordinary_note_on_both_machines, weight=0.5)
def a_pin_races_with_a_correction(world, desk, learning):
    _race(world, desk, learning, agents.an_agent_supersedes)


@step(aims_at=_is_an_ordinary_note_on_both_machines, weight=0.5)
def a_pin_races_with_a_revert(world, desk, learning):
    _race(world, desk, learning, agents.an_agent_reverts)


@step(aims_at=_is_the_lesson_of_their_ticket, weight=0.5)
def a_pin_races_with_the_revert_of_a_ticket(world, desk, learning):
    _race(world, desk, learning, agents.an_agent_reverts)
