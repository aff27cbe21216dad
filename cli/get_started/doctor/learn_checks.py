"""The doctor's check of learning in the background, which has nowhere else to report."""

from collections.abc import Iterator

from cli import learn_settings
from cli.get_started.doctor.check import Check
from cli.learn import background
from journal.store import Store
from projections.learnings import readings
from projections.snapshot import answer_even_if_new
from projections.state import State


def findings(store: Store) -> Iterator[Check]:
    if learn_settings.consent():
        yield answer_even_if_new(store, _check)


def _check(state: State) -> Check:
    at, last = next(readings.newest(state), ("", None))
    if last and last.failure:
        detail = f"It failed on {at[:10]}: {last.failure}"
        return Check("learn", "warning", detail, "Fix that, and try it: `journal learn`.")
    sent = background.sent_today(state)
    detail = f"on; {sent:,} of {learn_settings.DAY_TOKENS:,} tokens in the last day"
    return Check("learn", "ok", detail)
