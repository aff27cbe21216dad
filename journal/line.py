"""Format 1, as functions over bytes. docs/reference/format.md is the specification.

    {"hash":"<64 hex>","head":{...},"body":{...}}\\n

`hash` is the SHA-256 of the head's stored bytes and `head.sum` that of the body's, so a body can
be masked without touching the chain. Nothing is ever serialised again to be hashed.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from itertools import chain, pairwise
from typing import Annotated, Any, Literal

import msgspec

from journal import limits
from journal.facts import Fact

FORMAT = 1
NO_HASH = "0" * 64
SHORT_ID_CHARACTERS = 8
CallOutcome = Literal["ok", "refused", "invalid", "error"]

_OPEN, _HEAD, _BODY = b'{"hash":"', b'","head":', b',"body":'
_HASH_END = len(_OPEN) + 64
_HEAD_START = _HASH_END + len(_HEAD)
REFORMATTED = "the line was reformatted, by an editor or a JSON tool"
_MERGE_MARKER = re.compile(rb"(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)")
_OTHER_JSON = re.compile(rb'\s*[\[{]\s*(?:"(?:hash|head|body)"\s*:.*[{}]\s*)?', re.DOTALL)


class Head(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True, gc=False):
    """An event's structure. `facts` stay undecoded here, so that an unknown one stops nothing."""

    v: int
    seq: Annotated[int, msgspec.Meta(le=limits.INTEGER)]
    ts: str
    prev: str
    actor: str
    tool: str
    outcome: str
    ticket: str | None = None
    facts: list[msgspec.Raw]
    sum: str
    more: bool = False


class Position(msgspec.Struct, frozen=True, gc=False):
    """An event and where its line lies. Only the log that gave `place` knows what it means."""

    seq: int = 0
    hash: str = NO_HASH
    place: int = 0
    size: int = 0


START = Position()


class Event(msgspec.Struct, frozen=True, gc=False):
    """One line of the log. `line` is its stored bytes, newline included."""

    hash: str
    head: Head
    line: bytes
    place: int = 0

    @property
    def facts(self) -> list[dict[str, Any]]:
        """What the event established; each has its tag under "type"."""
        return [_decode_object(raw) for raw in self.head.facts]

    @property
    def body(self) -> dict[str, Any]:
        """The event's free text."""
        return _decode_object(self.raw_body)

    @property
    def raw_body(self) -> bytes:
        return self.line[body_start(self.line) : -2]

    @property
    def position(self) -> Position:
        return Position(self.head.seq, self.hash, self.place, len(self.line))


class Draft(msgspec.Struct, frozen=True):
    """An event that has no place in the chain yet. `body` comes from `encode_body`."""

    actor: str
    tool: str
    outcome: CallOutcome
    body: bytes
    facts: Sequence[Fact] = ()
    ticket: str | None = None


class BadLine(ValueError):
    """A line is not a valid event. The message is the cause, as a clause."""


_encode = msgspec.json.Encoder().encode
_decode_head = msgspec.json.Decoder(Head).decode


def _decode_object(raw: bytes | msgspec.Raw) -> dict[str, Any]:
    """The JSON object in these bytes, or an empty one if they hold anything else."""
    # A log from elsewhere may hash correctly and still hold anything.
    try:
        value = msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def timestamp(moment: datetime) -> str:
    """The time as a head stores it: in UTC, to the microsecond, so that it sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def short_id(id_: str) -> str:
    """The start of an id, as people are shown it. Commands and tools take it for the whole."""
    return id_[:SHORT_ID_CHARACTERS]


def new_salt() -> str:
    return os.urandom(16).hex()


def encode_body(fields: dict[str, Any]) -> bytes:
    """The bytes of a body with these fields, and a new salt.

    The salt keeps `sum` from confirming a guess at text that was masked later.
    """
    return _encode({"salt": new_salt(), **fields})


def body_start(line: bytes) -> int:
    """The offset in a valid line at which its body begins."""
    return line.index(_BODY, _HEAD_START) + len(_BODY)


def frame(drafts: Sequence[Draft], tip: Position, ts: str) -> list[Event]:
    """Chain the drafts after `tip`, as one atomic batch."""
    return list(framed(drafts, tip, ts))


def framed(drafts: Iterable[Draft], tip: Position, ts: str) -> Iterator[Event]:
    """As `frame`, one at a time."""
    prev = tip.hash
    for count, (draft, following) in enumerate(pairwise(chain(drafts, [None])), 1):
        assert draft is not None  # Only `following` can be the None that marks the end.
        head = Head(
            v=FORMAT,
            seq=tip.seq + count,
            ts=ts,
            prev=prev,
            actor=draft.actor,
            tool=draft.tool,
            outcome=draft.outcome,
            ticket=draft.ticket,
            facts=[msgspec.Raw(_encode(fact)) for fact in draft.facts],
            sum=sha256(draft.body).hexdigest(),
            more=following is not None,
        )
        stored = _encode(head)
        prev = sha256(stored).hexdigest()
        line = b"".join((_OPEN, prev.encode(), _HEAD, stored, _BODY, draft.body, b"}\n"))
        yield Event(prev, head, line)


def parse(line: bytes, place: int = 0) -> tuple[Event, str]:
    """Check a line's frame and hash, or raise `BadLine`. Returns the event and its body's digest.

    The caller compares that digest with `head.sum`: they differ after damage or a redaction.
    """
    if line[-1:] != b"\n":  # The last line of a log may lack it.
        line += b"\n"
    body_at = line.find(_BODY, _HEAD_START)
    stored_head = line[_HEAD_START:body_at]
    digest = sha256(stored_head).hexdigest()
    if body_at < 0 or not line.startswith(_OPEN + digest.encode() + _HEAD) or line[-2:] != b"}\n":
        raise BadLine(diagnose(line))
    try:
        head = _decode_head(stored_head)
        if head.v == FORMAT and datetime.fromisoformat(head.ts).tzinfo is not UTC:
            raise ValueError("its time is not in UTC")
    except (ValueError, RecursionError) as error:
        raise BadLine(f"the head is not valid ({error!s:.200})") from error
    return Event(digest, head, line, place), sha256(line[body_at + len(_BODY) : -2]).hexdigest()


def starts_event(line: bytes, hash_: str) -> bool:
    """Whether the line starts as that of the event with this hash does. Nothing is hashed."""
    return line.startswith(_OPEN + hash_.encode())


def is_utf16(data: bytes) -> bool:
    """Whether the data starts with a UTF-16 byte order mark, or with `{"h` in UTF-16."""
    return data.startswith((b"\xff\xfe", b"\xfe\xff", b'{\0"\0h', b'\0{\0"\0h'))


def diagnose(line: bytes) -> str:
    """Why a line is no event, in terms of what people and their programs do to files."""
    if is_utf16(line):
        return "the file was saved as UTF-16"
    if line.startswith(b"\xef\xbb\xbf"):
        return "an editor put a byte order mark (BOM) before the line"
    if _MERGE_MARKER.match(line):
        return "the line is a merge marker, left by a conflict between two copies of the log"
    if b"}\r" in line:
        return "an editor or git changed the line ends to CRLF or CR"
    if b"\0" in line:
        return "the line holds NUL bytes, as a failing disk leaves them"
    if not line.strip():
        return "the line is blank"
    if line.startswith(_OPEN) and line[_HASH_END:_HEAD_START] == _HEAD:
        if _BODY in line and line.endswith(b"}\n"):
            return "the head does not match its hash"
        if not line.rstrip().endswith(b"}"):
            return "the line is cut short, or has something after its end"
    if _OTHER_JSON.fullmatch(line):
        return REFORMATTED
    return "the line is not framed as an event"
