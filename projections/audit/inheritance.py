"""Live learnings that may stand on a withdrawn one, by how strong the evidence is."""

from collections.abc import Iterator
from functools import cache, partial

import msgspec

from journal.line import short_id
from projections import items
from projections.items import Item
from projections.learnings import evidence, learnings
from projections.shown import sessions
from projections.state import State

ECHO, HELPED, SHOWN = range(3)
# What a ticket wrote after being shown something that has since been reverted or forgotten.
_WRITTEN_AFTER = """
SELECT own.n, coalesce(CASE WHEN origin.reverted THEN origin.id END, seen.id), min(shown.seq),
       shown.inferred, origin.reverted IS NOT NULL
FROM items AS seen INDEXED BY items_by_change
LEFT JOIN tickets AS origin ON origin.id = seen.ticket
LEFT JOIN learning_marks AS marks ON marks.n = seen.n
CROSS JOIN credited AS shown ON shown.n = seen.n
CROSS JOIN items AS own INDEXED BY items_by_ticket ON own.ticket = shown.ticket
WHERE seen.changed > 0 AND NOT seen.live AND seen.kind != 'ticket'
  AND coalesce(origin.reverted, marks.forgotten, marks.reverted)
  AND own.kind = 'learning' AND own.live AND shown.seq < own.seq
  AND own.n NOT IN (SELECT n FROM session_learnings)  -- A subagent's, which has its own context.
  -- A learning that supersedes the withdrawn one is its correction.
  AND NOT EXISTS (SELECT 1 FROM supersedes WHERE older IN (origin.id, seen.id) AND newer = own.id)
GROUP BY 1, 2"""
# Each reverted or forgotten item, with the id of what was withdrawn and whether that is a ticket.
_WITHDRAWN = """
SELECT seen.n, coalesce(CASE WHEN origin.reverted THEN origin.id END, seen.id),
       origin.reverted IS NOT NULL, seen.id
FROM items AS seen INDEXED BY items_by_change
LEFT JOIN tickets AS origin ON origin.id = seen.ticket
LEFT JOIN learning_marks AS marks ON marks.n = seen.n
WHERE seen.changed > 0 AND NOT seen.live AND seen.kind != 'ticket'
  AND coalesce(origin.reverted, marks.forgotten, marks.reverted)"""
_HELPED = """
SELECT own.n, seen.n, votes.seq FROM votes CROSS JOIN items AS seen USING (n)
CROSS JOIN items AS own INDEXED BY items_by_ticket ON own.ticket = voter
WHERE vote = 'helped' AND NOT seen.live AND own.kind = 'learning' AND own.live
  AND own.n NOT IN (SELECT n FROM session_learnings)
  AND NOT EXISTS (SELECT 1 FROM supersedes WHERE older = seen.id AND newer = own.id)"""


class Heir(msgspec.Struct, frozen=True, gc=False):
    learning: Item
    grade: int
    withdrawn: str
    """The id of the learning, or of the reverted ticket."""
    seq: int
    """Where the evidence is."""
    message: str


def heirs(state: State) -> list[Heir]:
    """Each pair once, by its strongest evidence. One that a person has since kept is left out."""
    strongest: dict[tuple[int, str], Heir] = {}
    for each in (*_echoes(state), *_helped(state), *_shown(state), *_shown_to_sessions(state)):
        strongest.setdefault((each.learning.n, each.withdrawn), each)
    return [each for each in strongest.values() if not _kept(state, each)]


def _kept(state: State, heir: Heir) -> bool:
    confirmed = evidence.confirmed(state, heir.learning)
    changed = "SELECT max(changed) FROM items WHERE id = ?"
    return bool(confirmed) and confirmed > (state.value(changed, heir.withdrawn) or 0)


def _fate(state: State, learning: Item) -> str:
    return f"learning {short_id(learning.id)}, since {learnings.status(state, learning)}"


def _echoes(state: State) -> Iterator[Heir]:
    for echo in evidence.live_echoes(state):
        for each in evidence.withdrawn_originals(state, echo):
            yield Heir(echo, ECHO, each.id, each.seq, f"it repeats {_fate(state, each)}")


def _helped(state: State) -> Iterator[Heir]:
    for own, seen, seq in state.run(_HELPED).fetchall():
        helper = items.at(state, seen)
        message = f"its ticket said it was helped by {_fate(state, helper)}"
        yield Heir(items.at(state, own), HELPED, helper.id, seq, message)


def _what(state: State, id_: str, *, is_ticket: bool) -> str:
    if is_ticket:
        return f"the work of ticket {short_id(id_)}, since reverted"
    return _fate(state, items.need(state, "learning", id_))


def _shown(state: State) -> Iterator[Heir]:
    for own, id_, seq, inferred, whole in state.run(_WRITTEN_AFTER).fetchall():
        how, what = " (inferred)" if inferred else "", _what(state, id_, is_ticket=whole)
        yield Heir(items.at(state, own), SHOWN, id_, seq, f"it was shown{how} {what}")


def _shown_to_sessions(state: State) -> Iterator[Heir]:
    withdrawn = {n: rest for n, *rest in state.run(_WITHDRAWN)}
    written_by = cache(partial(sessions.written_by, state))
    corrects = "SELECT 1 FROM supersedes WHERE older IN (?, ?) AND newer = ?"
    for shown in sessions.shown_any(state, withdrawn):
        id_, is_ticket, item_id = withdrawn[shown.n]
        written = written_by(shown.agent)
        if any(learning.n == shown.n for learning in written):
            continue
        noun = "session" if shown.agent == shown.session else "subagent"
        for own in written:
            if own.live and own.seq > shown.seq and not state.one(corrects, id_, item_id, own.id):
                what = _what(state, id_, is_ticket=is_ticket)
                message = f"its {noun} {short_id(shown.agent)} was shown {what}"
                yield Heir(own, SHOWN, id_, shown.seq, message)
