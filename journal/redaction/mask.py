"""Applying an announced redaction to the stored line."""

import re
from collections.abc import Iterable
from hashlib import sha256

from journal.facts import decode_fact
from journal.facts.log import BodyRedacted
from journal.line import BadLine, Event, Position, body_start, parse
from journal.log import Log

MASK = b"*"
TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|-?[0-9][0-9.eE+-]*+|[][{}]')
"""A body's strings, numbers and brackets."""
SALTED = re.compile(rb'\{"salt":"[0-9a-f]{32}"')
_SALT_START = len(b'{"salt":"')


def masked_body(body: bytes, salt: str, ranges: Iterable[tuple[int, int]]) -> bytes:
    """The same length, so that no line moves. The new salt voids the old sum.

    A range lies inside a string, or is a whole number, which becomes a string to stay JSON.
    """
    masked = bytearray(body)
    masked[_SALT_START : _SALT_START + len(salt)] = salt.encode()
    tokens = {token.span() for token in TOKEN.finditer(body)}
    for start, end in ranges:
        mask = MASK * len(masked[start:end])
        masked[start:end] = b'"' + mask[2:] + b'"' if (start, end) in tokens else mask
    return bytes(masked)


def is_applied(event: Event, fact: BodyRedacted) -> bool:
    """Whether the body is the one announced, and really has the mask where it is said to."""
    body = event.raw_body
    return sha256(body).hexdigest() == fact.sum and body == masked_body(
        body, fact.salt, fact.ranges
    )


def announced_by(event: Event) -> list[BodyRedacted]:
    if b'"body.redacted"' not in event.line:
        return []
    return [fact for fact in map(decode_fact, event.head.facts) if isinstance(fact, BodyRedacted)]


def sums_announced_after(log: Log, after: Position) -> set[tuple[int, str]]:
    """For a view of the past, whose bodies have been masked by events that it does not cover."""
    sums = set()
    for _, line in log.lines(after):
        if b'"body.redacted"' in line:
            try:
                event = parse(line)[0]
            except BadLine:
                continue
            sums |= {(fact.target, fact.sum) for fact in announced_by(event)}
    return sums


def masked(event: Event, fact: BodyRedacted) -> Event | None:
    """The event as announced; None if it is so already, or if the announcement does not fit it."""
    body = masked_body(event.raw_body, fact.salt, fact.ranges)
    fits = len(body) == len(event.raw_body) and sha256(body).hexdigest() == fact.sum
    if not fits or body == event.raw_body:
        return None
    line = event.line[: body_start(event.line)] + body + b"}\n"
    return Event(event.hash, event.head, line, event.place)


def finish(log: Log, announced: Iterable[tuple[Event, BodyRedacted]]) -> bool:
    """Under the lock, mask the targets that are not masked yet. Returns whether any was."""
    changed = [new for event, fact in announced if (new := masked(event, fact))]
    if changed:
        log.rewrite(changed)
    return bool(changed)
