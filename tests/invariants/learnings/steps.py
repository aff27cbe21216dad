"""What a step is, and the list of all that the other modules define."""

from collections.abc import Callable
from dataclasses import dataclass

STEPS = []


@dataclass(frozen=True)
class Step:
    take: Callable
    """Given the world, a desk and its target if it has one, it acts, and updates the model."""
    tools_alone: bool
    """Whether a token's agent can take it."""
    aims_at: Callable | None
    """Given the model, a seat and a learning: whether that could be its target."""
    must_meet: tuple
    """The standings of its targets that every run of the tests must reach."""
    weight: float

    @property
    def name(self):
        return self.take.__name__.replace("_", " ")

    @property
    def is_an_agents(self):
        return self.name.startswith("an agent ")


def step(*, tools_alone=False, aims_at=None, must_meet=(), weight=1):
    def register(take):
        STEPS.append(Step(take, tools_alone, aims_at, must_meet, weight))
        return take

    return register


def expect(world, *, refused, failed, output):
    """Fails unless the call was refused exactly when the model says so."""
    if refused != failed:
        world.fail("It was refused" if failed else "It was not refused", output)
