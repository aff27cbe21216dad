"""Keeping out of the log what the user has skipped or edited away, since it may be a password.

A skipped proposal is known again by fingerprints.
"""

import re
from collections.abc import Iterable
from hashlib import blake2b

from projections.learnings.readings import Skipped

_SHORTEST_PASSWORD = 4
_BITS = 64
_DIFFERING_BITS = 14
"""Texts with one word in six changed differ in about 12, and unrelated ones in about 32."""


def skipped(project: str, text: str, quotes: Iterable[str]) -> Skipped:
    return Skipped(project, _fingerprint(text), [_fingerprint(quote) for quote in quotes])


def is_repeat(new: Skipped, old: Skipped) -> bool:
    """Whether the texts are nearly the same, or the new one has no quote that the old one lacks."""
    differing = (int(new.text, 16) ^ int(old.text, 16)).bit_count()
    return differing <= _DIFFERING_BITS or set(new.quotes) <= set(old.quotes)


def words_taken_out(before: str, after: str) -> set[str]:
    """The words of a text that an edit has removed, if they are long enough for a password."""
    words = {word.strip(".,;:()[]\"'`“”‘’") for word in re.split(r"[\s=/:]+", before)}
    long_enough = {word for word in words if len(word) >= _SHORTEST_PASSWORD}
    return {word for word in long_enough if word.casefold() not in after.casefold()}


def _fingerprint(text: str) -> str:
    """A SimHash: each bit is the vote of the words' digests, so like texts get like bits."""
    words = set(re.findall(r"\w+", text.casefold()))
    digests = [blake2b(word.encode(), digest_size=_BITS // 8).digest() for word in words]
    numbers = list(map(int.from_bytes, digests))
    fingerprint = 0
    for bit in range(_BITS):
        votes = sum(number >> bit & 1 for number in numbers)
        if votes > len(numbers) / 2:
            fingerprint |= 1 << bit
    return f"{fingerprint:016x}"
