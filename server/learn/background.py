"""Learning by itself, in a process that a hook starts and does not wait for."""

import sys
import time
from contextlib import suppress

from msgspec.structs import replace

from journal import JournalError, child
from journal.store import Store
from server.learn import news, run, settings
from server.learn.conversations import Choices
from server.learn.planning import Batch, Plan

ENOUGH_SESSIONS, ENOUGH_TOKENS = 5, 8000
"""Either will do. Any fewer, and most of a request would be the instruction and the rules."""
_PAUSE_SECONDS = 60 * 60


def is_enough(plan: Plan) -> bool:
    tokens = sum(batch.tokens for batch in plan.batches)
    return plan.sessions >= ENOUGH_SESSIONS or tokens >= ENOUGH_TOKENS


def learn(store: Store, folder: str, consent: settings.Consent) -> None:
    """Raises JournalError or OSError. It sends nothing that it could not first note as spent."""
    before, began = settings.spending(), time.time()
    cap = settings.DAY_TOKENS - before.tokens
    if cap < ENOUGH_TOKENS or before.paused_until > began:
        return
    this = run.Run(store, folder, Choices(consent.command, unasked=True), cap)
    plan = this.plan()

    def note(tokens: int, *, pause: bool) -> None:
        runs = (*before.runs, (began, tokens)) if tokens else before.runs
        until = time.time() + _PAUSE_SECONDS if pause else 0
        spent = replace(before, runs=runs, paused_until=until, left_out=_left_out(folder, plan))
        if spent != settings.spending():
            settings.keep(spent)

    def note_the_worst(number: int, batch: Batch) -> None:
        """What stands if this process is killed, or the disk fills up."""
        note(this.tokens + batch.most_tokens, pause=True)

    if is_enough(plan):
        news.start(store)
        this.read_all(plan, before_each=note_the_worst)
    note(this.tokens, pause=bool(this.failures or plan.problems))
    if plan.problems:
        this.record_problem(plan.problems[0])


def _left_out(folder: str, plan: Plan) -> str:
    count = plan.staying.total()
    return f"In {folder} it had nowhere to send {count} of the sessions." if count else ""


if __name__ == "__main__":
    joined = child.join(detached=True)
    with suppress(run.AnotherRun, JournalError, OSError), run.alone():
        if given := settings.consent():
            learn(joined, sys.argv[1], given)
