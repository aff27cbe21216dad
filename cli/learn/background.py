"""Learning by itself, in a process that a hook starts and does not wait for."""

import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from cli import learn_settings
from cli.common import terminal
from cli.learn import run
from cli.learn.planning import Plan
from journal import child
from journal.store import Store
from projections.learnings import readings
from projections.learnings.readings import Reading
from projections.snapshot import answer_even_if_new
from projections.state import State
from server.text.quoting import quoted

ENOUGH_SESSIONS, ENOUGH_TOKENS = 5, 8000
"""Either will do. Any fewer, and most of a request would be the instruction and the rules."""
_PAUSE_AFTER_A_FAILURE = timedelta(hours=1)
_TOLD, _TOLD_CHARACTERS = 5, 160


def _within(state: State, span: timedelta) -> list[Reading]:
    """The requests made in the background, newest first."""
    since = datetime.now(UTC) - span
    recent = takewhile(lambda e: datetime.fromisoformat(e[0]) > since, readings.newest(state))
    return [each for _, each in recent if each.unasked]


def sent_today(state: State) -> int:
    """In the last 24 hours."""
    return sum(each.tokens for each in _within(state, timedelta(days=1)))


def is_enough(plan: Plan) -> bool:
    return plan.sessions >= ENOUGH_SESSIONS or sum(e.tokens for e in plan.batches) >= ENOUGH_TOKENS


def learn(store: Store, folder: str, consent: learn_settings.Consent) -> None:
    def allowance(state: State) -> int:
        if any(each.failure for each in _within(state, _PAUSE_AFTER_A_FAILURE)):
            return 0
        return learn_settings.DAY_TOKENS - sent_today(state)

    if (cap := answer_even_if_new(store, allowance)) < ENOUGH_TOKENS:
        return
    this = run.Run(store, folder, consent.command, unasked=True)
    plan = this.plan(cap)
    try:
        if is_enough(plan):
            this.read_all(plan)
        if plan.problems:
            this.record_problem(plan.problems[0])
    finally:
        if new := [each.learning for each in this.saved if not each.again]:
            learn_settings.leave_news(_news(this, new))


def _news(done: run.Run, new: list[str]) -> str:
    more = [f"- and {len(new) - _TOLD} more"] * (len(new) > _TOLD)
    return "\n".join(
        [
            f"Saved from your conversations in {quoted(done.folder, 200)}:",
            *(f"- {quoted(each, _TOLD_CHARACTERS)}" for each in new[:_TOLD]),
            *more,
            f"To undo it: journal learn --undo {done.id[:8]}",
        ]
    )


if __name__ == "__main__":
    joined = child.join(detached=True)
    with suppress(terminal.Failure), run.alone():
        if given := learn_settings.consent():
            learn(joined, sys.argv[1], given)
