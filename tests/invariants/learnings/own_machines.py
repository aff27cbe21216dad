"""Steps on Ann's laptop. After a sync, it is as if she had taken them on her first machine."""

from tests.invariants.learnings import people, reaches, targets, writing
from tests.invariants.learnings.steps import step
from tests.invariants.learnings.texts import FORK


def split_while_in_step(world):
    """The fork parts from the shop between two syncs, and Ann clones it on her laptop.

    An heir has what its former project had on that machine when they parted. So the two machines
    agree only if they then held the same, which they do not while something waits.
    """
    writing.everyone_syncs(world)
    world.split()
    if not any(learning.waits for learning in world.model.learnings):
        world.clone_the_fork_on_the_laptop()
    writing.everyone_syncs(world)


def _if_she_has_a_laptop(can_aim_at):
    """For a learning that no teammate's change, which the next sync would bring, can affect."""

    def can_aim_from_the_laptop(model, seat, learning):
        is_hers_alone = learning.private_to.get(seat.log) == seat.user and not learning.has_left
        is_hers_alone &= not learning.corrects
        has_a_laptop = not model.shared_log and seat.user == "ann" and seat.project != FORK
        return has_a_laptop and is_hers_alone and can_aim_at(model, seat, learning)

    return can_aim_from_the_laptop


def _on_the_laptop(world, desk, take, *target):
    (there,) = (other for other in world.laptop if other.seat == desk.seat)
    writing.everyone_syncs(world)
    take(world, there, *target)
    writing.everyone_syncs(world)


def _from_the_laptop(take, aims_at):
    def take_it_there(world, desk, learning):
        _on_the_laptop(world, desk, take, learning)

    take_it_there.__name__ = f"on_the_laptop_{take.__name__}"
    step(aims_at=_if_she_has_a_laptop(aims_at), weight=0.3)(take_it_there)


_from_the_laptop(reaches.a_person_moves_a_rule_everywhere, reaches.is_their_rule_here)
_from_the_laptop(reaches.a_person_gives_a_rule_to_the_team, reaches.is_their_private_rule)
_from_the_laptop(people.a_person_corrects, targets.is_showing)
_from_the_laptop(people.a_person_forgets, targets.is_showing)
