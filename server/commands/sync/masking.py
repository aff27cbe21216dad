"""Following a writer's redaction: only the copies of that writer's own entries are masked."""

from collections.abc import Sequence
from contextlib import suppress

from journal.facts.log import BodyRedacted
from journal.feeds.feed import Feed, Line
from journal.redaction import copies
from journal.redaction.find import Occurrence, announcement
from projections.state import State
from projections.systems import sync
from server.arguments.shapes import Arguments
from server.call import Call, Decision, Look, Tool
from server.commands.sync import arrivals
from server.refusal import Refusal

_COPIED = ("args", "task", "files", "git")


def unmasked(state: State, feed: Feed) -> list[Line]:
    """The lines that were redacted after this store took them in."""
    hashes = {each.line for each in feed.redactions}
    return [each for each in feed.lines if each.hash in hashes and owed(state, each)]


def owed(state: State, line: Line) -> list[BodyRedacted]:
    """The announcements that would make this store's copies read as the line does now."""
    now = dict.fromkeys(_COPIED)
    with suppress(Refusal):  # Then nothing of it is left to keep.
        now |= arrivals.fields(line)
    found = []
    for event in map(state.event, sync.copies(state, line.name)):
        if ranges := copies.ranges(event, now):
            found.append(announcement(event, Occurrence(event.head.seq, ranges, [], [])))
    return found


class Follow(Arguments, kw_only=True, frozen=True):
    reason: str


def _may_rewrite(look: Look, args: Follow) -> Sequence[Line]:
    look.store.log.check_rewrite()
    lines: Sequence[Line] = look.input
    return lines


def _announce(call: Call[Sequence[Line]], args: Follow) -> Decision:
    return Decision([fact for line in call.observed for fact in owed(call.state, line)])


MASK = Tool("sync", "", Follow, _announce, observe=_may_rewrite, attaches=False)
