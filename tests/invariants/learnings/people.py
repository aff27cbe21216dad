"""Steps in which a person aims at a learning, whether or not it is theirs."""

from tests.invariants.learnings import writing
from tests.invariants.learnings.readers import BY_ID
from tests.invariants.learnings.steps import expect, step
from tests.invariants.learnings.targets import (
    can_be_reverted,
    is_showing,
    is_showing_or_anothers,
    is_withdrawn,
)


def _person(world, desk, learning, *words):
    """The command's reply, or None if it was rightly refused."""
    ran = desk.command(BY_ID, *words, "--json", code=None)
    is_refused = world.model.standing(desk.seat, learning) == "another user's"
    expect(world, refused=is_refused, failed=bool(ran.code), output=ran.out + ran.err)
    return None if is_refused else ran.json


def _in_place_of(world, desk, older, words, *, for_both=False):
    """A person's correction, which is a pin or a rule if the learning was."""
    model, seat = world.model, desk.seat
    is_the_heirs = model.is_inherited(seat, older) and not for_both
    project = seat.project if is_the_heirs else older.project
    newer = model.add_learning(seat, words, project=project, by_a_person=True)
    if model.is_rule(seat, older):
        newer.rule_of[seat.log] = seat.user
        if seat.log in older.private_to:
            newer.always_private, newer.private_to[seat.log] = True, seat.user
    line = [
        older,
        *(each for each in model.all_corrected_by(older, seat.log) if model.shows(seat, each)),
    ]
    if any(model.is_pinned(seat, each) for each in line):
        model.mark(seat, newer, "pinned", for_both=True)
    model.correct(newer, older)
    return newer


@step(aims_at=is_showing_or_anothers, must_meet=("another user's", "rule", "inherited"))
def a_person_corrects(world, desk, older):
    if world.model.standing(desk.seat, older) == "another user's":
        newer = world.model.add_learning(desk.seat, world.sentence())
    else:
        newer = _in_place_of(world, desk, older, world.sentence())
    if reply := _person(world, desk, older, "learnings", "correct", older.id, newer.text):
        newer.id = reply["learning_id"]


@step(aims_at=is_showing_or_anothers, must_meet=("another user's", "rule", "inherited"))
def a_person_forgets(world, desk, learning):
    is_refused = world.model.standing(desk.seat, learning) == "another user's"
    reason = writing.reason_for(world, desk, learning, is_refused=is_refused)
    if _person(world, desk, learning, "learnings", "forget", learning.id, "--reason", reason):
        world.model.mark(desk.seat, learning, "forgotten")


def _is_inherited(model, seat, learning):
    return is_showing(model, seat, learning) and model.is_inherited(seat, learning)


@step(aims_at=_is_inherited, weight=0.3)
def a_person_forgets_for_both(world, desk, learning):
    _person(world, desk, learning, "learnings", "forget", learning.id, "--both")
    world.model.mark(desk.seat, learning, "forgotten", for_both=True)


@step(aims_at=_is_inherited, weight=0.3)
def a_person_corrects_for_both(world, desk, older):
    newer = _in_place_of(world, desk, older, world.sentence(), for_both=True)
    reply = _person(world, desk, older, "learnings", "correct", older.id, newer.text, "--both")
    newer.id = reply["learning_id"]


def _a_person_can_revert(model, seat, learning):
    return can_be_reverted(model, seat, learning) and is_showing_or_anothers(model, seat, learning)


@step(aims_at=_a_person_can_revert, must_meet=("inherited",), weight=0.5)
def a_person_reverts(world, desk, learning):
    if _person(world, desk, learning, "revert", learning.id):
        world.model.mark(desk.seat, learning, "reverted")


@step(aims_at=is_withdrawn)
def a_person_restores(world, desk, learning):
    model, seat = world.model, desk.seat
    command = ("restore",) if model.marks(seat, learning, "reverted") else ("learnings", "restore")
    _person(world, desk, learning, *command, learning.id)
    model.lift(seat, learning, "forgotten", "reverted")


def _is_not_pinned(model, seat, learning):
    return is_showing_or_anothers(model, seat, learning) and not model.is_pinned(seat, learning)


@step(aims_at=_is_not_pinned, must_meet=("inherited", "teammate's"))
def a_person_pins(world, desk, learning):
    model, seat = world.model, desk.seat
    if reply := _person(world, desk, learning, "learnings", "pin", learning.id):
        if model.is_inherited(seat, learning):
            learning = _in_place_of(world, desk, learning, learning.text)
            learning.id = reply["learning_id"]
        model.mark(seat, learning, "pinned")


def _is_pinned(model, seat, learning):
    return is_showing_or_anothers(model, seat, learning) and model.is_pinned(seat, learning)


@step(aims_at=_is_pinned, weight=0.5)
def a_person_unpins(world, desk, learning):
    model, seat = world.model, desk.seat
    if reply := _person(world, desk, learning, "learnings", "unpin", learning.id):
        if model.is_inherited(seat, learning):
            learning = _in_place_of(world, desk, learning, learning.text)
            learning.id = reply["learning_id"]
        model.lift(seat, learning, "pinned")


def _is_not_their_rule(model, seat, learning):
    return is_showing_or_anothers(model, seat, learning) and not model.is_rule(seat, learning)


@step(aims_at=_is_not_their_rule, must_meet=("inherited", "teammate's", "ordinary"))
def a_person_makes_a_rule(world, desk, learning):
    model, seat = world.model, desk.seat
    reply = _person(world, desk, learning, "learnings", "rule", learning.id)
    if not reply:
        return
    if model.is_inherited(seat, learning) or model.is_a_teammates(seat, learning):
        project = seat.project if model.is_inherited(seat, learning) else learning.project
        copy = model.add_learning(seat, learning.text, project=project, rule=True, by_a_person=True)
        copy.id = reply["learning_id"]
        model.correct(copy, learning)
        return
    learning.rule_of[seat.log] = seat.user
    if not (learning.was_shared and learning.writer.log == seat.log):
        learning.private_through, learning.private_to[seat.log] = None, seat.user


def _is_private(model, seat, learning):
    return is_showing_or_anothers(model, seat, learning) and seat.log in learning.private_to


@step(aims_at=_is_private, must_meet=("another user's", "rule"), weight=2)
def a_person_shares(world, desk, learning):
    if _person(world, desk, learning, "learnings", "share", learning.id):
        world.model.share(desk.seat.log, learning)
        learning.was_shared = True


def _is_waiting(model, seat, learning):
    return learning.waits and model.shows(seat, learning) and learning.project == seat.project


@step(aims_at=_is_waiting)
def a_person_keeps_what_waits(world, desk, learning):
    model, seat = world.model, desk.seat
    learning.waits = False
    if not learning.text.startswith(writing.PERMISSION):
        learning.rule_of[seat.log] = seat.user
    for older in learning.would_replace:
        if model.shows(seat, older) and not model.is_pinned(seat, older):
            model.correct(learning, older)
    _person(world, desk, learning, "learnings", "confirm", learning.id)


def _was_heard(model, seat, learning):
    is_theirs = model.is_rule(seat, learning) and learning.project == seat.project
    return bool(learning.agents_wording) and is_theirs and model.shows(seat, learning)


@step(aims_at=_was_heard)
def a_person_takes_the_agents_wording(world, desk, rule):
    """That also settles it with the earlier rule that it stood beside."""
    model, proposal = world.model, rule.agents_wording
    earlier = [older for older in rule.would_replace if model.shows(desk.seat, older)]
    newer = _in_place_of(world, desk, rule, proposal.text)
    is_shared = desk.seat.log not in rule.private_to
    for older in earlier:
        model.correct(newer, older)
    if is_shared:
        model.share(desk.seat.log, newer)
    newer.id = _person(world, desk, rule, "learnings", "confirm", proposal.id)["learning_id"]
