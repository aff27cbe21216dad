"""Stored text on its way to a person, where none of it may act on a terminal or an editor."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

CUT = " […] "
# Control characters, and those that reorder or break lines unseen.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """The text with an escape for each character that would act on a terminal."""
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str, width: int = 100) -> str:
    """The text, inert and on one line, cut to `width` characters."""
    line = inert(" ".join(text[: 8 * width].split()))
    return line if len(line) <= width else f"{line[: width - 1]}…"


def ends(text: str, most: int) -> str:
    """The text on one line. If that is longer than `most`, only its start and its end."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most // 2] + CUT + line[-most // 2 :]


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 event", "2 events"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def when(ts: str) -> str:
    """An event's time to the second, with its zone."""
    if not ts:
        return ""
    date_and_time = ts[:19].replace("T", " ").split()
    return " ".join([*date_and_time, "UTC"])


def as_json(value: Any, *, indent: int | None = 2) -> str:
    """The value, which may hold structs, as JSON that cannot act on a terminal."""
    if indent:
        # The standard encoder is several times slower when it indents, but takes lone surrogates.
        with suppress(UnicodeError):
            return inert(msgspec.json.format(msgspec.json.encode(value), indent=indent).decode())
    return inert(json.dumps(value, ensure_ascii=False, indent=indent, default=msgspec.to_builtins))
