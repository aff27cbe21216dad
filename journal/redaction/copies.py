"""Masking the copy of a text as its original was masked, without being told the secret."""

from collections.abc import Iterator
from itertools import accumulate, groupby, takewhile
from typing import Any

import msgspec

from journal.line import Event
from journal.redaction.find import Range
from journal.redaction.mask import MASK

_RANGES_A_TEXT = 50
_encode = msgspec.json.Encoder().encode


def ranges(copy: Event, masked: dict[str, Any]) -> list[Range]:
    """What to mask in the body, given some of its fields as they should now read."""
    found: list[Range] = []
    body = copy.body
    # Only in a body that was stored as we encode one can a text's place be worked out.
    if _encode(body) == copy.raw_body:
        for start, old, new in _texts(body, {**body, **masked}, 0):
            found += [(start + first, start + last) for first, last in _differences(old, new)]
    return found


def _texts(old: Any, new: Any, at: int) -> Iterator[tuple[int, str, str]]:
    """Each string that differs: where its first character is stored, and what it is to be."""
    if old == new:
        return
    if isinstance(old, str):
        yield at + 1, old, new if isinstance(new, str) else ""
    elif isinstance(old, dict):
        for key, value in old.items():
            at += len(_encode(key)) + 2
            yield from _texts(value, new.get(key) if isinstance(new, dict) else None, at)
            at += len(_encode(value))
    elif isinstance(old, list):
        others = iter(new if isinstance(new, list) else ())
        for value in old:
            yield from _texts(value, next(others, None), at + 1)
            at += len(_encode(value)) + 1


def _differences(old: str, new: str) -> list[Range]:
    offsets = list(accumulate((len(_encode(each)) - 2 for each in old), initial=0))
    wanted = _encode(new)[1:-1]
    if len(wanted) == offsets[-1]:
        hidden = [MASK in wanted[offsets[at] : offsets[at + 1]] for at in range(len(old))]
    else:  # Screening has changed one of the two, so all between their common ends must go.
        first = _alike(old, new)
        last = len(old) - _alike(old[first:][::-1], new[first:][::-1])
        hidden = [first <= at < last for at in range(len(old))]
    found = []
    for hide, run in groupby(range(len(old)), lambda at: hidden[at] and old[at] != "*"):
        if hide:
            places = list(run)
            found.append((offsets[places[0]], offsets[places[-1] + 1]))
    return found if len(found) <= _RANGES_A_TEXT else [(found[0][0], found[-1][1])]


def _alike(one: str, other: str) -> int:
    """How many characters the two start with in common."""
    return len(list(takewhile(bool, map(str.__eq__, one, other))))
