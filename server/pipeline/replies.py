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
    """A call's answer: `blocks` of text for an agent, and the parts of them for a command."""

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
    """The payload as JSON in which nothing can act on its reader."""
    try:
        text = _ENCODER.encode(payload).decode()
        # JSON has escaped the control characters already, so in ASCII only these two are left.
        return text if text.isascii() and "<" not in text and "\x7f" not in text else escaped(text)
    except UnicodeError:  # Half a character, as in the name of a file that is not UTF-8.
        text = json.dumps(payload, ensure_ascii=False, default=msgspec.to_builtins)
        return escaped(well_formed(text))


def size(payload: Any) -> int:
    """Its bytes in a reply."""
    return len(_json(payload).encode())


def success(payload: Payload, notes: list[str], apart: bool = False) -> Reply:
    """The payload with its notes. With `apart`, the notes go in a block of their own."""
    all_notes = notes
    notes = _within_room(all_notes)
    if isinstance(payload, dict):
        blocks = [_json(payload | {"notes": notes} if notes else payload)]
    elif isinstance(payload, str) and not apart:
        blocks = [escaped("\n\n".join([payload, *notes]))]
    else:
        # A text that stands apart is the caller's own, given back as it came.
        text = payload if isinstance(payload, str) else _json(payload)
        blocks = [text, escaped("\n".join(notes))] if notes else [text]
    return Reply(list(map(well_formed, blocks)), payload, all_notes)


def _within_room(notes: list[str]) -> list[str]:
    """The notes, fewer and shorter if they must be."""
    room = _ROOM_FOR_NOTES - _ROOM_FOR_THE_TICKET
    if size(notes) <= room:
        return notes
    if (more := len(notes) - _MOST_NOTES) > 0:
        notes = [*notes[:_MOST_NOTES], f"{more} more notes are left out."]
    # The widest that fits. At the narrowest, this many notes fit whatever they hold.
    shortened = ([_cut(note, width) for note in notes] for width in _NOTE_WIDTHS)
    return next(cut for cut in shortened if size(cut) <= room)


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
    """Cut the values under the keys in `texts`, in place and at any depth. Returns if any was."""
    changed = False
    if isinstance(value, list):
        for member in value:
            changed |= _shorten(member, texts, width)
    elif isinstance(value, dict):
        for key, member in value.items():
            if key in texts:
                value[key] = _cut(member, width)
                changed |= value[key] != member
            else:
                changed |= _shorten(member, texts, width)
    return changed


def _cut(value: Any, width: int) -> Any:
    """A text's start, or a list's last few members with each of them cut."""
    if isinstance(value, list):
        return [_cut(member, width) for member in value[-max(3, width // 20) :]]
    if isinstance(value, str) and len(value) > width:
        return f"{value[: width - 1]}…"
    return value


def nothing_found(results: Results, what: str) -> list[str]:
    """For a search with no hits, a note that says what was searched."""
    return [] if results.hits else [f"Nothing matched among the {results.searched} {what}."]
