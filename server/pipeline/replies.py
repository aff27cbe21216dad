"""Turning a view into text, within the limit of a reply."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import msgspec

from journal import limits
from projections.search.results import Results
from server.arguments.screening import well_formed
from server.pipeline.call import Payload
from server.text.quoting import escaped

_ROOM_FOR_NOTES = 1500
_ROOM_FOR_THE_TICKET = 100
PAYLOAD_BYTES = limits.REPLY_BYTES - _ROOM_FOR_NOTES
_WIDTHS = (4000, 2000, 1200, 800, 500, 300, 200, 120, 80, 50)
_MOST_NOTES = 8
_NOTE_WIDTHS = range(_ROOM_FOR_NOTES, 0, -20)
_ENCODER = msgspec.json.Encoder()


@dataclass(frozen=True)
class Reply:
    blocks: list[str]
    payload: Payload
    notes: list[str]
    failed: bool = False

    @property
    def fields(self) -> dict[str, Any]:
        """The payload as an object, as a command prints it."""
        return self.payload if isinstance(self.payload, dict) else {"message": self.payload}

    def or_raise(self, error: type[Exception]) -> dict[str, Any]:
        """The fields, unless the call failed."""
        if self.failed:
            raise error(self.fields["error"])
        return self.fields


def _json(payload: Any) -> str:
    try:
        text = _ENCODER.encode(payload).decode()
        # JSON has escaped the control characters already, so in ASCII only these two are left.
        return text if text.isascii() and "<" not in text and "\x7f" not in text else escaped(text)
    except UnicodeError:  # Half a character, as in the name of a file that is not UTF-8.
        text = json.dumps(payload, ensure_ascii=False, default=msgspec.to_builtins)
        return escaped(well_formed(text))


def size(payload: Any) -> int:
    return len(_json(payload).encode())


def success(payload: Payload, notes: list[str], apart: bool = False) -> Reply:
    whole, notes = notes, _within_room(notes)
    if isinstance(payload, dict):
        blocks = [_json(payload | {"notes": notes} if notes else payload)]
    elif isinstance(payload, str) and not apart:
        blocks = [escaped("\n\n".join([payload, *notes]))]
    else:
        # A text that stands apart is the caller's own, given back as it came.
        text = payload if isinstance(payload, str) else _json(payload)
        blocks = [text, escaped("\n".join(notes))] if notes else [text]
    return Reply(list(map(well_formed, blocks)), payload, whole)


def _within_room(notes: list[str]) -> list[str]:
    room = _ROOM_FOR_NOTES - _ROOM_FOR_THE_TICKET
    if size(notes) <= room:
        return notes
    if (more := len(notes) - _MOST_NOTES) > 0:
        notes = [*notes[:_MOST_NOTES], f"{more} more notes are left out."]
    # The widest that fits. At the narrowest, this many notes fit whatever they hold.
    fitting = ([_cut(note, width) for note in notes] for width in _NOTE_WIDTHS)
    return next(each for each in fitting if size(each) <= room)


def failure(code: str, message: str, notes: list[str]) -> Reply:
    payload = {"error": message, "code": code, "status": "failed"}
    return Reply(success(payload, notes).blocks, payload, notes, failed=True)


def fit(
    payload: dict[str, Any] | list[Any],
    texts: Collection[str],
    *lists: list[Any],
    total: int = 0,
    fix: str = "Narrow the request.",
    room: int = PAYLOAD_BYTES,
) -> list[str]:
    """Bring a list or search reply under its limit, in place, and return notes on what that took.

    First the values under the keys in `texts` are shortened. Then `lists` lose their last items.
    `total` is how many items the caller asked for and could have had, if that is more than given.
    """
    total = max(total, sum(map(len, lists)))
    shortened = False
    for width in _WIDTHS:
        if (over := size(payload) - room) <= 0:
            break
        shortened |= _shorten(payload, texts, width)
    else:
        over = size(payload) - room
    while over > 0 and any(lists):
        over -= size(max(lists, key=len).pop()) + 1
    notes = []
    if shortened:
        notes.append(
            "Long texts were shortened to fit (…), and long inner lists cut to their newest; "
            "journal_get gives an item whole."
        )
    if (shown := sum(map(len, lists))) < total:
        notes.append(f"{shown} of {total} items are shown, and the rest left out. {fix}")
    return notes


def _shorten(value: Any, texts: Collection[str], width: int) -> bool:
    if isinstance(value, list):
        return sum(_shorten(each, texts, width) for each in value) > 0
    changed = False
    for key, each in value.items() if isinstance(value, dict) else ():
        if key in texts:
            value[key] = _cut(each, width)
            changed |= value[key] != each
        else:
            changed |= _shorten(each, texts, width)
    return changed


def _cut(value: Any, width: int) -> Any:
    if isinstance(value, list):
        return [_cut(each, width) for each in value[-max(3, width // 20) :]]
    return f"{value[: width - 1]}…" if isinstance(value, str) and len(value) > width else value


def nothing_found(results: Results, what: str) -> list[str]:
    """An empty search says what it searched."""
    return [] if results.hits else [f"Nothing matched among the {results.searched} {what}."]
