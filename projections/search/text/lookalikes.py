"""Texts that share most of their words, and are about different things."""

import re
from collections import defaultdict

from projections.search.text import scripts

Marks = dict[str, set[str]]
"""By family, which of its members a text names: `TS` and `7006`, or `db.py` and its folder."""

_CODE = r"\b([A-Za-z]{1,7})[-(]?([0-9]{3,}(?:-[0-9]+)?)\b"
_ADDRESS = r"(?<![\w.])([0-9]{1,3}\.[0-9]{1,3})\.([0-9]{1,3}\.[0-9]{1,3})(?!\.?[0-9])"
_MESSAGE = r"""\b(\w+Error:|[a-z]+ [a-z]+) ['"]([\w@./-]{2,})['"]"""
_PATH = r"(?<![\w-])([\w-]+)[/\\]([\w-]+(?:\.[\w-]+)*\.[A-Za-z]+)\b"


def _by_family(pairs: list[tuple[str, str]]) -> Marks:
    marks = defaultdict(set)
    for family, member in pairs:
        marks[family].add(member)
    return marks


def causes(text: str) -> Marks:
    """What tells one error from its lookalikes: codes, addresses, and names that it quotes."""
    text = scripts.spaced(text)
    messages = [(words, name.partition(".")[0]) for words, name in re.findall(_MESSAGE, text)]
    return _by_family([*re.findall(_CODE, text), *re.findall(_ADDRESS, text), *messages])


def has_another_cause(asked: Marks, text: str) -> bool:
    """Whether the text names the same families as `asked`, but only other members of them."""
    named = causes(text)
    shared = [
        (asked_members, named_members)
        for asked_family, asked_members in asked.items()
        for named_family, named_members in named.items()
        if _is_one_family(asked_family, named_family)
    ]
    return bool(shared) and all(members.isdisjoint(others) for members, others in shared)


def _is_one_family(one: str, other: str) -> bool:
    # `sleep(100)` and `py311` are no codes, so one of the two must have a capital.
    is_a_word = one.isalpha() and (one + other).islower()
    return one.lower() == other.lower() and not is_a_word


def files(text: str) -> Marks:
    """For each file's name in the text, the folders that it is in there."""
    return _by_family([(name, folder) for folder, name in re.findall(_PATH, scripts.spaced(text))])


def in_other_folders(asked: Marks, text: str) -> list[str]:
    """The names of the files that the text has only in other folders."""
    named = files(text)
    return [name for name in asked if name in named and asked[name].isdisjoint(named[name])]
