"""The doctor's check of learning in the background, which has nowhere else to report."""

import time
from collections.abc import Iterator

from cli.get_started.doctor.check import Check
from journal.store import Store
from projections.learnings import readings
from projections.snapshot import answer_even_if_new
from projections.state import State
from server.callers import identity
from server.learn import settings


def findings(store: Store) -> Iterator[Check]:
    if settings.consent():
        yield answer_even_if_new(store, lambda state: _check(store, state))


def _check(store: Store, state: State) -> Check:
    spent = settings.spending()
    last = next(readings.newest(state, identity.on(store).names(state)), None)
    if last and last.reading.failure:
        detail = f"It failed on {last.at[:10]}: {last.reading.failure}"
        # A run by hand has variables that a hook lacks, so its success would prove nothing.
        fix = "Fix that. It tries again within the hour; `journal learn` shows more of an error."
        return Check("learn", "warning", detail, fix)
    if spent.paused_until > time.time():
        detail = "Its last run is under way, was stopped, or could not write to the store."
        return Check("learn", "warning", detail, "It goes on within the hour.")
    if spent.left_out:
        return Check("learn", "warning", spent.left_out, "Run `journal learn` there to see them.")
    detail = f"on; {spent.tokens:,} of {settings.DAY_TOKENS:,} tokens in the last day"
    return Check("learn", "ok", detail)
