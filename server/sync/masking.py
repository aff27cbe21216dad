"""Following a feed's redactions, without being told the secret.

A teammate's redaction masks the copies of their entry, and the same secret in what corrects or
echoes it. One by this installation, which a restored log has lost, is made again in the whole log.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

import msgspec

from journal.facts.log import BodyRedacted
from journal.feeds.entries import Learning, Mark, Text
from journal.feeds.feed import Feed, Line
from journal.line import Event
from journal.redaction import copies
from journal.redaction.find import SHORTEST, Occurrence, Range, Secret, announcement
from projections.learnings import learnings
from projections.state import State, text_in
from projections.systems import sync
from server.arguments.shapes import Arguments
from server.pipeline.call import Call, Command, Decision, Look
from server.refusal import Refusal
from server.sync import arrivals
from server.sync.arrivals import Arrival
from server.sync.gate import gate_of
from server.sync.outgoing import Outgoing
from server.sync.shares import Share

_COPIED = ("args", "task", "files", "git")
_MASKED = "*" * SHORTEST


def _redacted(feed: Feed) -> list[Line]:
    hashes = {each.line for each in feed.redactions}
    return [each for each in feed.lines if each.hash in hashes]


def unmasked(state: State, feed: Feed) -> list[Line]:
    """The lines that were redacted after this store took them in."""
    return [each for each in _redacted(feed) if any(ranges for _, ranges in _places(state, each))]


def _owed(state: State, lines: Iterable[Line], new_uuid: Callable[[], UUID]) -> list[BodyRedacted]:
    """The announcements that would take these lines' secrets out of this store."""
    found: dict[int, set[Range]] = defaultdict(set)
    for line in lines:
        for event, ranges in _places(state, line):
            found[event.head.seq].update(ranges)
    return [
        announcement(state.event(seq), Occurrence(seq, sorted(ranges), [], []), new_uuid().hex)
        for seq, ranges in found.items()
        if ranges
    ]


def _places(state: State, line: Line) -> Iterator[tuple[Event, list[Range]]]:
    now = dict.fromkeys(_COPIED)
    with suppress(Refusal):  # Then nothing of it is left to keep.
        now |= arrivals.fields(line)
    secrets: set[str] = set()
    taken = list(map(state.event, sync.copies(state, line.name)))
    for event in taken:
        yield event, (ranges := copies.ranges(event, now))
        secrets |= _pieces(event.raw_body, ranges)
    # Only the writer from whom the text came has a say in what was made from it.
    if isinstance(line.entry, Learning) and any("args" in each.body for each in taken):
        task = text_in(now, "task")
        for event in map(state.event, sync.derived_from(state, line.entry.id)):
            hits = (Secret(each).find(event) for each in secrets)
            yield event, [span for hit in hits if hit for span in hit.ranges]
            if _is_masked_as(text_in(event.body, "task"), task):
                yield event, copies.ranges(event, {"task": task})


def _pieces(stored: bytes, ranges: Iterable[Range]) -> set[str]:
    texts = (msgspec.json.decode(b'"%s"' % stored[start:end], type=str) for start, end in ranges)
    return {each for each in texts if len(each.replace("*", "").strip()) >= SHORTEST}


def _is_masked_as(text: str, masked: str) -> bool:
    """Whether `masked` is `text` after a redaction, which puts a mask in place of each byte."""
    if _MASKED not in masked or text == masked:
        return False
    old, new = msgspec.json.encode(text), msgspec.json.encode(masked)
    return len(old) == len(new) and all(b in (a, ord("*")) for a, b in zip(old, new, strict=True))


def without_redacted_tasks(state: State, news: Sequence[Arrival]) -> list[Arrival]:
    """A correction takes over a task, and its writer may not have seen that task's redaction."""
    arriving = {
        e.statement.id: text_in(e.body, "task") for e in news if isinstance(e.statement, Learning)
    }

    def cleaned(arrival: Arrival) -> Arrival:
        told, task = arrival.statement, text_in(arrival.body, "task")
        if not (task and isinstance(told, Learning) and told.supersedes):
            return arrival
        tasks = [learnings.task(state, e) for e in sync.named(state, told.supersedes).values()]
        tasks += [arriving.get(id_, "") for id_ in told.supersedes]
        masked = next((each for each in tasks if _is_masked_as(task, each)), None)
        return replace(arrival, body=arrival.body | {"task": masked}) if masked else arrival

    return [cleaned(each) for each in news]


def lost_secrets(state: State, share: Share, feed: Feed) -> set[str]:
    """What this installation has redacted in a feed, and the log holds in clear."""
    outgoing, found = Outgoing(state, gate_of(state, share)), set()
    for line in _redacted(feed):
        entry, here = line.entry, []
        if isinstance(entry, Learning) and (learning := learnings.find(state, entry.id)):
            here = [outgoing.text(learning)]
        elif isinstance(entry, Mark):
            here = [
                outgoing.reason(e) for e in sync.marks_here(state, [entry.id])[entry.id].values()
            ]
        for text in here:
            for old, masked in zip(_strings(text), _strings(line.text), strict=False):
                if _is_masked_as(old, masked):
                    runs = re.finditer(rb"\*+", msgspec.json.encode(masked))
                    found |= _pieces(msgspec.json.encode(old), (run.span() for run in runs))
    return found


def _strings(text: Text) -> tuple[str, ...]:
    return (text.learning, text.task, text.reason, *text.files)


class Follow(Arguments, kw_only=True, frozen=True):
    reason: str


def _may_rewrite(look: Look, args: Follow) -> Sequence[Line]:
    look.store.log.check_rewrite()
    lines: Sequence[Line] = look.input
    return lines


def _announce(call: Call[Sequence[Line]], args: Follow) -> Decision:
    return Decision(_owed(call.state, call.observed, call.new_uuid))


MASK = Command("sync", Follow, _announce, observe=_may_rewrite)
