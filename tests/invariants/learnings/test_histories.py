"""Random histories of learnings. `make torture` runs many more of them."""

from itertools import count
from random import Random

from tests.invariants.learnings.machine import Machine
from tests.support import postgres

STEPS, FEWEST_HISTORIES, MOST_HISTORIES = 32, 4, 10


def test_each_reader_sees_what_the_model_allows_and_no_agent_takes_a_rule_or_a_pin(tmp_path):
    machine = Machine(Random(1), readers_a_step=2)
    for number in count(1):
        url = postgres.database().url() if number % 2 == 0 else None
        machine.run(tmp_path / f"history-{number}", STEPS, url)
        # Histories that never met a refusal, or a reader that never saw a text, prove nothing.
        missing = machine.never_reached()
        if number >= FEWEST_HISTORIES and not missing:
            break
        assert number < MOST_HISTORIES, f"Never reached: {missing}"
