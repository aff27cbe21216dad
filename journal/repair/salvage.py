"""Finding the events in a damaged segment, as a function over bytes.

Nothing is guessed. Where an editor changed a line, the change is undone, and the line counts only
if its hashes then show it to be the very bytes that were written.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from journal import limits
from journal.line import REFORMATTED, BadLine, Event, diagnose, is_utf16, parse
from journal.reader import looks_torn

_PADDING = b" \t\r\n\0\x1a"
_BOM = b"\xef\xbb\xbf"
_FRAME = b'{"hash":"'
_START = re.compile(r'\{\s*"hash"\s*:')
_TOP_LEVEL = re.compile(rb"(?m)^(?=\{)")
_EVENT_KEY = re.compile(rb'"(hash|head|body)"\s*:')
_FALSE_STARTS = 100
"""Each costs as much as the text is long."""


class Piece(msgspec.Struct, frozen=True, gc=False):
    """An event with its line as written, or else bytes that are none."""

    line_number: int
    cause: str | None = None
    """What was wrong with the bytes as found."""
    event: Event | None = None
    sum: str = ""
    """Of the event's body as found."""
    nested: bool = False
    """It stands where a JSON value would, so it may be an event that a caller quoted."""
    was_event: bool = False
    """These bytes are no event now, but look like one that was written to its end."""


def pieces(data: bytes) -> Iterator[Piece]:
    if is_utf16(data):
        yield Piece(1, diagnose(data[:16]))
        data = data.decode(json.detect_encoding(data), errors="replace").encode()
    if elements := _as_array(data):
        yield from elements
        return
    rubble: list[bytes] = []
    number = 0
    for number, line in enumerate(data.splitlines(keepends=True), 1):
        bare = line.removeprefix(_BOM).strip(_PADDING)
        found = _restored(bare)
        if found is None or (found[1] != found[0].head.sum and _FRAME in bare[1:]):
            rubble.append(line)
            continue
        yield from _search(b"".join(rubble), number - len(rubble))
        rubble = []
        as_written = line in (found[0].line, found[0].line[:-1])
        yield Piece(number, None if as_written else _change(line, bare, found[0]), *found)
    yield from _search(b"".join(rubble), number + 1 - len(rubble))


def _as_array(data: bytes) -> list[Piece]:
    """For a segment that was saved as one JSON array, as `jq --slurp` does."""
    try:
        elements = msgspec.json.decode(data.removeprefix(_BOM), type=list[msgspec.Raw])
    except (ValueError, RecursionError):
        return []
    listed, number, done = [], 1, 0
    for text in map(bytes, elements):
        start = data.index(text, done)
        number += data.count(b"\n", done, start)
        found = _restored(text)
        listed.append(
            Piece(number, REFORMATTED, *found) if found else _rubble(text + b"\n", number)
        )
        number, done = number + text.count(b"\n"), start + len(text)
    return listed


def _change(line: bytes, bare: bytes, event: Event) -> str:
    padded_only = bare == event.line[:-1]
    if padded_only and (line.startswith(_BOM) or b"}\r" in line or b"\0" in line):
        return diagnose(line)
    return REFORMATTED


def _restored(text: bytes) -> tuple[Event, str] | None:
    """The event that the text spells. Its sum may be off, as that of a masked body is."""
    best = None
    for spelling in _spellings(text):
        with suppress(BadLine):
            event, found = parse(spelling)
            if found == event.head.sum:
                return event, found
            best = best or (event, found)
    return best


def _spellings(text: bytes) -> Iterator[bytes]:
    if text.startswith(b"{") and len(text) < limits.LINE_BYTES:
        yield text
        with suppress(ValueError, RecursionError):
            yield msgspec.json.format(text, indent=-1)
            yield msgspec.json.encode(msgspec.json.decode(text))


def _search(rubble: bytes, number: int) -> Iterator[Piece]:
    """Events that share a line with something else, or are spread over several."""
    for chunk in filter(None, _TOP_LEVEL.split(rubble)):
        done = 0
        for start, end in _objects(chunk):
            if found := _restored(chunk[start:end]):
                before, text = chunk[done:start], chunk[start:end]
                if before.removeprefix(_BOM).strip(b" \t\r\n[],"):
                    yield _rubble(before + b"\n", number)
                number += before.count(b"\n")
                joined = text == found[0].line[:-1]
                cause = "the line is joined to other bytes" if joined else REFORMATTED
                nested = before.rstrip()[-1:] in (b":", b"[", b",")
                yield Piece(number, cause, *found, nested=nested)
                number, done = number + text.count(b"\n"), end
        rest = chunk[done:]
        if rest.strip(b" \t\r\n[],") or not done:
            yield _rubble(rest, number)
        number += rest.count(b"\n")


def _rubble(data: bytes, number: int) -> Piece:
    lines = data.lstrip().splitlines(keepends=True)
    number += data[: len(data) - len(data.lstrip())].count(b"\n") if lines else 0
    was_event = len(set(_EVENT_KEY.findall(data))) > 1 and not looks_torn(data)
    return Piece(number, diagnose(lines[0] if lines else data), was_event=was_event)


def _objects(chunk: bytes) -> Iterator[tuple[int, int]]:
    text = chunk.decode("latin-1")  # One character a byte, so that offsets carry over.
    decoder = json.JSONDecoder()
    at = failures = 0
    while failures < _FALSE_STARTS and (start := _START.search(text, at)):
        try:
            at = decoder.raw_decode(text, start.start())[1]
        except (ValueError, RecursionError):
            at, failures = start.end(), failures + 1
        else:
            yield start.start(), at
