"""A feed as bytes: reading and checking one, and adding to one's own.

As in the log, the chain covers heads, and a head has its body's sum. So a body can be replaced
while the chain stays whole, and a redaction is not mistaken for a fork.
"""

import codecs
import os
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal

import msgspec

from journal import limits
from journal.feeds import keys
from journal.feeds.entries import Entry, Redaction, Seal, Start, Text
from journal.line import NO_HASH, encode_body

FORMAT = 1
NAME = "[0-9a-f]{32}"
"""Of a feed or of an entry: the start of a line's hash."""

Fault = Literal[
    "altered", "incomplete", "forked", "rolled back", "newer", "too large", "unreadable"
]


class BadFeed(Exception):
    """The message says what is wrong and how to fix it, to follow "the feed"."""

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault


class _Frame(msgspec.Struct, gc=False):
    hash: str
    head: msgspec.Raw
    body: msgspec.Raw = msgspec.Raw()


class _Version(msgspec.Struct, gc=False):
    v: int


class _Head(msgspec.Struct, omit_defaults=True, gc=False):
    v: int
    prev: str
    entry: msgspec.Raw
    sum: str = ""


class Line(msgspec.Struct, frozen=True, gc=False):
    hash: str
    entry: Entry
    head: bytes
    body: bytes = b""

    @property
    def name(self) -> str:
        return self.hash[:32]

    @property
    def text(self) -> Text:
        """Raises `ValueError` for a body of another shape."""
        try:
            return _text(self.body or b"{}")
        except RecursionError as error:
            raise ValueError("it is nested too deeply") from error

    def __bytes__(self) -> bytes:
        body = self.body and b',"body":' + self.body
        return b'{"hash":"%s","head":%s%s}\n' % (self.hash.encode(), self.head, body)


_encode = msgspec.json.Encoder().encode
_frame = msgspec.json.Decoder(_Frame).decode
_head = msgspec.json.Decoder(_Head).decode
_text = msgspec.json.Decoder(Text).decode
_entry: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


@dataclass
class Feed:
    start: Start
    lines: list[Line] = field(default_factory=list)

    @classmethod
    def new(cls, key: str, project: str) -> "Feed":
        feed = cls(Start(key, project, os.urandom(16).hex()))
        feed.add(feed.start)
        return feed

    @property
    def name(self) -> str:
        return self.lines[0].name

    @property
    def seal(self) -> Seal | None:
        """The newest."""
        return next((e.entry for e in reversed(self.lines) if isinstance(e.entry, Seal)), None)

    @property
    def redactions(self) -> list[Redaction]:
        return [each.entry for each in self.lines if isinstance(each.entry, Redaction)]

    def holds(self, count: int, hash_: str) -> bool:
        """Whether it starts with the `count` lines of which the last had this hash."""
        return count <= len(self.lines) and (not count or self.lines[count - 1].hash == hash_)

    def continues(self, other: "Feed") -> bool:
        return self.holds(len(other.lines), other.lines[-1].hash)

    def add(self, entry: Entry, text: Text | None = None) -> None:
        body = encode_body(msgspec.to_builtins(text)) if text and text != Text() else b""
        prev = self.lines[-1].hash if self.lines else NO_HASH
        head = _encode(_Head(FORMAT, prev, msgspec.Raw(_encode(entry)), _sum(body)))
        self.lines.append(Line(sha256(head).hexdigest(), entry, head, body))

    def redact(self, at: int, text: Text) -> None:
        """The new salt voids the old sum, which could otherwise confirm a guess."""
        body = encode_body(msgspec.to_builtins(text))
        self.lines[at] = msgspec.structs.replace(self.lines[at], body=body)
        self.add(Redaction(self.lines[at].hash, _sum(body)))

    def close(self, secret: bytes, log: str, seq: int, hash_: str) -> None:
        signature = keys.sign(secret, _signed(self.lines[-1].hash, log, seq, hash_))
        self.add(Seal(log, seq, hash_, signature))

    def __bytes__(self) -> bytes:
        return b"".join(map(bytes, self.lines))


def _sum(body: bytes | msgspec.Raw) -> str:
    return sha256(body).hexdigest() if body else ""


def _signed(prev: str, log: str, seq: int, hash_: str) -> bytes:
    return f"reasoning-journal feed {prev} {log} {seq} {hash_}".encode()


def check_size(size: int) -> None:
    if size > limits.FEED_BYTES:
        raise BadFeed(
            "too large",
            f"has {size:,} bytes; the limit is {limits.FEED_BYTES:,}. "
            "Its writer must share so many learnings through PostgreSQL.",
        )


def claimed_key(data: bytes, name: str) -> str:
    """Whose feed has this name, whatever is wrong after its first line. Empty if unknown."""
    with suppress(ValueError, RecursionError):
        head = _frame(data[:4096].removeprefix(codecs.BOM_UTF8).partition(b"\n")[0]).head
        start = _entry.decode(_head(head).entry)
        if isinstance(start, Start) and _sum(head)[:32] == name:
            return start.key
    return ""


def read(data: bytes) -> Feed:
    """Raises `BadFeed` unless all of it is signed by the key on its first line."""
    check_size(len(data))
    chain = _chain(data)
    start, seal = (_entry_or_none(chain[at][1]) if chain else None for at in (0, -1))
    if not isinstance(seal, Seal):
        raise _incomplete()
    signed = _signed(chain[-1][1].prev, seal.log, seal.seq, seal.hash)
    if not (isinstance(start, Start) and keys.has_signed(start.key, signed, seal.signature)):
        raise _altered("its signature is not its writer's")
    feed = Feed(start)
    for number, (frame, head) in enumerate(chain, 1):
        if (entry := _entry_or_none(head)) is None:
            raise _newer(f"an entry on line {number}")
        feed.lines.append(Line(frame.hash, entry, bytes(frame.head), bytes(frame.body)))
    sums = {each.line: each.sum for each in feed.redactions}
    for number, (frame, head) in enumerate(chain, 1):
        if _sum(frame.body) != sums.get(frame.hash, head.sum):
            raise _altered(f"the text of line {number} is not what was signed")
    return feed


def _chain(data: bytes) -> list[tuple[_Frame, _Head]]:
    data = data.removeprefix(codecs.BOM_UTF8).rstrip()
    chain: list[tuple[_Frame, _Head]] = []
    prev, end = NO_HASH, -1
    while end + 1 < len(data):
        start, end = end + 1, data.find(b"\n", end + 1) % (len(data) + 1)
        where = f"line {len(chain) + 1}"
        try:
            frame = _frame(data[start:end])
            if _sum(frame.head) != frame.hash:
                raise _altered(f"{where} does not match its hash")
            if (version := msgspec.json.decode(frame.head, type=_Version).v) > FORMAT:
                raise _newer(f"format {version:d}")
            head = _head(frame.head)
        except (ValueError, RecursionError):
            if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise _altered("it was saved as UTF-16") from None
            # A copy may be cut short, or have its room filled with zeros first.
            cut = end == len(data) or b"\0\0" in data[start:end]
            raise (_incomplete() if cut else _altered(f"{where} is not a feed's")) from None
        if head.prev != prev:
            raise _altered(f"{where} does not follow the one before")
        chain.append((frame, head))
        prev = frame.hash
    return chain


def _entry_or_none(head: _Head) -> Entry | None:
    try:
        return _entry.decode(head.entry)
    except (ValueError, RecursionError):
        return None


def _altered(cause: str) -> BadFeed:
    return BadFeed("altered", f"was altered: {cause}. Its writer's next sync puts it right.")


def _incomplete() -> BadFeed:
    return BadFeed(
        "incomplete",
        "is incomplete, as a file is while it is being copied. Sync again when the copy is done, "
        "or after its writer has synced.",
    )


def _newer(what: str) -> BadFeed:
    message = f"holds {what}, which this release does not know. Upgrade reasoning-journal."
    return BadFeed("newer", message)
