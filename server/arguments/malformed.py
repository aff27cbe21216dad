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
    """An argument's text, split from the call markup that ran on at its end."""

    text: str
    """Without the markup."""
    swallowed: dict[str, str]
    """The arguments that stood in the markup."""


def unwrapped(sent: Any, declared: Collection[str]) -> Any:
    """The arguments inside a lone envelope, such as {"arguments": {…}}."""
    for _ in range(_MOST_ENVELOPES):
        if not isinstance(sent, dict) or len(sent) != 1:
            break
        ((key, inner),) = sent.items()
        if key not in _ENVELOPES or key in declared:
            break
        if isinstance(inner, str):
            with suppress(ValueError, RecursionError):
                inner = json.loads(inner)
        if not isinstance(inner, dict):
            break
        sent = inner
    return sent


def leak_in(text: str, name: str, declared: Collection[str]) -> Leak | None:
    """The call markup at the end of argument `name`, if any leaked into it.

    A model that closes an argument with the wrong tag sends the rest of its call as its text.
    Markup counts as leaked only if it runs to the text's end, closes nothing that the text opened,
    and stands in no quotation.
    """
    if "<" not in text:
        return None
    opening_tag = rf"{_PARAMETER}|<(?P<bare>{'|'.join(map(re.escape, declared))})>"
    closing_tag = rf"</(?:{re.escape(name)}|{_PREFIX}parameter)>"
    # After a space a tag is part of a sentence, unless it ends its line and another follows.
    not_in_a_sentence = r"(?:(?<! )|(?=</[^<>]++>\r?\n\s*+<))"
    end_of_call = rf"{_CALL_ENDS}{{0,3}}+\s*+\Z"
    wrong_close = re.search(
        rf"{not_in_a_sentence}{closing_tag}\s*+(?:(?={opening_tag})|{end_of_call})", text
    )
    # With no closing tag at all, the next argument simply starts on a new line.
    boundary = wrong_close or re.search(rf"(?m)^(?={_PARAMETER})", text)
    if boundary is None:
        return None
    kept, markup = text[: boundary.start()], text[boundary.end() :]
    opened = re.search(rf"<(?:{re.escape(name)}|{_PREFIX}(?:parameter|invoke))[\s>]", kept)
    if opened or _ends_in_a_quotation(kept) or not kept.strip():
        return None
    swallowed = _arguments_in(markup, opening_tag)
    if swallowed is None:
        return None
    if not wrong_close and any(key not in declared for key in swallowed):
        return None
    return Leak(kept.rstrip(), swallowed)


def _ends_in_a_quotation(text: str) -> bool:
    """Whether a quotation is open at the text's end. An inch mark or an apostrophe opens none."""
    last_follows_a_digit = text.rpartition('"')[0][-1:].isdigit()
    in_double_quotes = text.count('"') % 2 == 1 and not last_follows_a_digit
    in_backticks = text.count("`") % 2 == 1
    return in_double_quotes or in_backticks or text.endswith((" '", "('"))


def _arguments_in(markup: str, opening_tag: str) -> dict[str, str] | None:
    """The arguments that the markup spells out, by name.

    None if prose follows a closing tag, which shows that the markup was an example.
    """
    tags = list(re.finditer(opening_tag, markup))
    ends = [*(tag.start() for tag in tags[1:]), len(markup)]
    arguments = {}
    for tag, end in zip(tags, ends, strict=False):
        name = tag["named"] or tag["bare"]
        value = markup[tag.end() : end]
        if close := re.search(rf"</(?:{re.escape(name)}|{_PREFIX}(?:parameter|invoke))>", value):
            if not re.fullmatch(rf"{_CALL_ENDS}*+\s*+", value[close.end() :]):
                return None
            value = value[: close.start()]
        arguments[name] = value.strip()
    return arguments
