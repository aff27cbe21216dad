"""Random histories of learnings. After each step, every seat is compared with the model.

To add to it, write a step like those in `writing` or `reaches`, or a reader in `readers`.
What no history has met yet is drawn first, so that a short run reaches the rare cases too.
"""

from collections import Counter, defaultdict
from contextlib import closing

# Importing a module of steps lists them.
from tests.invariants.learnings import (  # noqa: F401
    agents,
    own_machines,
    people,
    racing,
    reaches,
    readers,
    writing,
)
from tests.invariants.learnings.steps import STEPS
from tests.invariants.learnings.texts import markers_in
from tests.invariants.learnings.world import World

_SHARE_OF_SYNCS = 0.15


class Machine:
    def __init__(self, random, *, readers_a_step):
        self.random, self._readers_a_step = random, readers_a_step
        self.met = Counter()
        """By step and its target's standing, in all of its histories."""
        self.texts_read = Counter()
        """By reader, how many texts its outputs have held."""
        self._turns = Counter()
        self._history = []

    def run(self, folder, steps, url=None):
        """One history, on a shared log at `url`, or else on two machines that sync."""
        self._history = []
        with closing(World(folder, self.random, url)) as world:
            try:
                self._play(world, steps)
            except Exception as error:
                error.add_note("\n".join(["The history:", *self._history]))
                raise

    def never_reached(self):
        """The steps and targets that no history has had, and the readers that saw no text."""
        taken = {name for name, _ in self.met}
        return [
            *(step.name for step in STEPS if step.name not in taken),
            *(
                f"{step.name}: {standing}"
                for step in STEPS
                for standing in step.must_meet
                if not self.met[step.name, standing]
            ),
            *(
                reader.__name__
                for reader in (*readers.TOOLS, *readers.TERMINAL)
                if not self.texts_read[reader]
            ),
        ]

    def _play(self, world, steps):
        world.start()
        _set_the_scene(world, world.desks[0])
        self._history += [f"    {text}" for text in world.model.texts]
        split_at = self.random.randrange(steps // 4)
        for number in range(steps):
            if number == split_at:
                self._history.append("the fork parts from the shop")
                if world.url or self.random.random() < 0.5:
                    world.split()
                else:
                    own_machines.split_while_in_step(world)
            elif not world.url and self.random.random() < _SHARE_OF_SYNCS:
                self._history.append("everyone syncs")
                writing.everyone_syncs(world)
            else:
                self._take_a_step(world)
            for desk in world.desks:
                readers.compare_with_the_model(world, desk)
            for _ in range(self._readers_a_step):
                self._read(world)

    def _take_a_step(self, world):
        options = _options(world)
        cases = list(options)
        weights = [self._liking(step, standing) for step, standing in cases]
        ((step, standing),) = self.random.choices(cases, weights)
        desk, *target = self.random.choice(options[step, standing])
        aim = f" ({standing}: {target[0]}, {target[0].id[:8]})" if target else ""
        self._history.append(f"{desk.seat}: {step.name}{aim}")
        self.met[step.name, standing] += 1
        written = len(world.model.texts)
        pins_and_rules = {other: world.model.pins_and_rules(other.seat) for other in world.desks}
        step.take(world, desk, *target)
        if step.is_an_agents:
            for other, before in pins_and_rules.items():
                # The product is compared with the model next, so this holds for both.
                for lost in set(before) - set(world.model.pins_and_rules(other.seat)):
                    world.fail(f"An agent took from {other.seat} {lost}")
        self._history += [f"    {text}" for text in world.model.texts[written:]]

    def _liking(self, step, standing):
        times = self.met[step.name, standing]
        is_new = not any(name == step.name for name, _ in self.met)
        if is_new or (standing in step.must_meet and not times):
            return 100
        return step.weight if standing is None else step.weight / 4

    def _read(self, world):
        """The reader whose turn it is, since all of them at each step would take too long."""
        every = [*readers.TOOLS, *readers.TERMINAL]
        reader = min(self.random.sample(every, len(every)), key=self._turns.__getitem__)
        self._turns[reader] += 1
        desks = [
            desk
            for desk in world.desks
            if (desk.has_a_terminal or reader in readers.TOOLS)
            and any(desk.seat.log in learning.logs for learning in world.model.learnings)
        ]
        desk = self.random.choice(desks)
        output, expected = reader(world, desk)
        markers = markers_in(output)
        self.texts_read[reader] += len(markers)
        for learning in expected:
            if learning.marker not in markers:
                world.fail(f"{reader.__name__} did not give {desk.seat} {learning}", output[:2000])


def _set_the_scene(world, desk):
    """One of each kind of learning in the shop, for the heir to inherit and for steps to aim at."""
    writing.an_agent_remembers(world, desk)
    writing.an_agent_does_a_task(world, desk)
    writing.a_person_adds_a_pin(world, desk)
    writing.a_person_adds_a_global_note(world, desk)
    writing.a_person_imports_a_tracked_file(world, desk)
    writing.a_person_imports_a_tracked_file(world, desk)
    people.a_person_makes_a_rule(world, desk, world.model.learnings[-1])
    writing.a_person_adds_a_rule(world, desk)
    people.a_person_shares(world, desk, world.model.learnings[-1])
    writing.a_person_adds_a_rule(world, desk)
    if not world.url:
        writing.everyone_syncs(world)


def _options(world):
    """By step and its target's standing, each desk and target with which it could be taken."""
    model, options = world.model, defaultdict(list)
    for desk in world.desks:
        seat = desk.seat
        held = [
            learning
            for learning in model.learnings
            if seat.log in learning.logs and not model.is_unsettled(seat, learning)
        ]
        for step in STEPS:
            if not (step.tools_alone or desk.has_a_terminal):
                continue
            if step.aims_at is None:
                options[step, None].append((desk,))
                continue
            for learning in held:
                if step.aims_at(model, seat, learning):
                    options[step, model.standing(seat, learning)].append((desk, learning))
    return options
