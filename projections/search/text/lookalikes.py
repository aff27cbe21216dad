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
    found = defaultdict(set)
    for family, member in pairs:
        found[family].add(member)
    return found


def causes(text: str) -> Marks:
    """Error codes, addresses, and the names that a message quotes."""
    text = scripts.spaced(text)
    messages = [(words, name.partition(".")[0]) for words, name in re.findall(_MESSAGE, text)]
    return _by_family([*re.findall(_CODE, text), *re.findall(_ADDRESS, text), *messages])


def has_another_cause(asked: Marks, text: str) -> bool:
    """Whether the text names only other members of the same families.

    `sleep(100)` and `py311` are no codes. So one of the two must have the prefix in capitals.
    """
    named = causes(text)
    pairs = [
        (members, others)
        for family, members in asked.items()
        for own, others in named.items()
        if family.lower() == own.lower() and not (family.isalpha() and (family + own).islower())
    ]
    return bool(pairs) and all(members.isdisjoint(others) for members, others in pairs)


def files(text: str) -> Marks:
    return _by_family([(name, folder) for folder, name in re.findall(_PATH, scripts.spaced(text))])


def in_other_folders(asked: Marks, text: str) -> list[str]:
    """The names of the files that the text has only in other folders."""
    own = files(text)
    return [name for name in asked if name in own and asked[name].isdisjoint(own[name])]
