"""Many long histories of learnings, each compared with the model after every step."""

from tests.invariants import replaying
from tests.invariants.learnings.machine import Machine
from tests.support import postgres
from tests.torture.workload import require

_STEPS = 50


def histories(folder, random, full):
    """Every third is on a shared log, if PostgreSQL is there. In the others, two machines sync."""
    machine, count = Machine(random, readers_a_step=2), 45 if full else 3
    for number in range(count):
        databases = [postgres.database()] if number % 3 == 2 and postgres.programs() else []
        machine.run(folder / str(number), _STEPS, databases[0].url() if databases else None)
        replaying.check_stores(folder / str(number), databases)
    require(not (full and machine.never_reached()), f"never reached: {machine.never_reached()}")
    return f"{count} histories of {_STEPS} steps, with {len(machine.met)} kinds of step and target"
