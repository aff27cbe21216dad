"""Undoing what goes wrong when a model writes a call: a wrapper too many, or a tag too few."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

_ENVELOPES = ("arguments", "params", "input", "kwargs")
_MOST_ENVELOPES = 3
_PREFIX = r"(?:\w{1,16}:)?"
_PARAMETER = rf"""<{_PREFIX}parameter\s++name=["'](?P<named>[\w-]{{1,64}})["']\s*+>"""
_CALL_ENDS = rf"(?:\s*+</{_PREFIX}(?:parameter|invoke|function_calls|function|tool_call)>)"


class Leak(NamedTuple):
    text: str
    """Without the markup."""
    swallowed: dict[str, str]
    """The arguments that stood in the markup."""


def unwrapped(given: Any, declared: Collection[str]) -> Any:
    """The arguments inside a lone envelope, such as {"arguments": {…}}."""
    for _ in range(_MOST_ENVELOPES):
        if not isinstance(given, dict) or len(given) != 1:
            break
        ((key, inner),) = given.items()
        if key not in _ENVELOPES or key in declared:
            break
        if isinstance(inner, str):
            with suppress(ValueError, RecursionError):
                inner = json.loads(inner)
        if not isinstance(inner, dict):
            break
        given = inner
    return given


def leak_in(text: str, name: str, declared: Collection[str]) -> Leak | None:
    """A model that closes an argument with the wrong tag sends the rest of its call as its text.

    Markup counts as leaked only if it runs to the text's end, closes nothing that the text opened,
    and stands in no quotation. After a space it is part of a sentence, unless it ends its line.
    """
    if "<" not in text:
        return None
    opens = rf"{_PARAMETER}|<(?P<bare>{'|'.join(map(re.escape, declared))})>"
    closes = rf"</(?:{re.escape(name)}|{_PREFIX}parameter)>"
    apart = r"(?:(?<! )|(?=</[^<>]++>\r?\n\s*+<))"
    start = re.search(
        rf"{apart}{closes}\s*+(?:(?={opens})|{_CALL_ENDS}{{0,3}}+\s*+\Z)", text
    ) or re.search(rf"(?m)^(?={_PARAMETER})", text)
    if start is None:
        return None
    kept, rest = text[: start.start()], text[start.end() :]
    opened = re.search(rf"<(?:{re.escape(name)}|{_PREFIX}(?:parameter|invoke))[\s>]", kept)
    if opened or _ends_in_a_quotation(kept) or not kept.strip():
        return None
    swallowed = _arguments(rest, opens)
    if swallowed is None or not (start[0] or all(each in declared for each in swallowed)):
        return None
    return Leak(kept.rstrip(), swallowed)


def _ends_in_a_quotation(text: str) -> bool:
    """An inch mark or an apostrophe opens none."""
    double = text.count('"') % 2 and not text.rpartition('"')[0][-1:].isdigit()
    return bool(double or text.count("`") % 2 or text.endswith((" '", "('")))


def _arguments(markup: str, opens: str) -> dict[str, str] | None:
    """None if prose follows a closing tag, which shows that the markup was an example."""
    tags = list(re.finditer(opens, markup))
    found = {}
    for tag, following in zip(tags, [*tags[1:], None], strict=False):
        name = tag["named"] or tag["bare"]
        value = markup[tag.end() : following and following.start()]
        if end := re.search(rf"</(?:{re.escape(name)}|{_PREFIX}(?:parameter|invoke))>", value):
            if not re.fullmatch(rf"{_CALL_ENDS}*+\s*+", value[end.end() :]):
                return None
            value = value[: end.start()]
        found[name] = value.strip()
    return found
