"""Finding a leaked secret in stored events, and the byte ranges that mask it.

A body is JSON, so the secret is looked for in what each string says and not in how it is escaped.
A range always covers whole escapes and whole characters: the masked body is JSON too.
"""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import accumulate
from urllib.parse import quote

import msgspec

from journal.facts.log import BodyRedacted
from journal.line import Event, body_start
from journal.redaction.mask import SALTED, TOKEN, masked_body

SHORTEST = 6
"""Fewer characters would match ordinary text. Also the shortest piece that counts as the secret."""

Range = tuple[int, int]
_CUT = "…"
_CHARACTER = re.compile(
    rb"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|[\xc0-\xff][\x80-\xbf]*|.", re.DOTALL
)
_KEY_END = re.compile(rb"\s*:")
_ARGUMENTS_WITH_OUR_KEYS = ("steps", "links")
_CONTEXT_BYTES = 30
_TELLING_ROW = 16
"""With a row this long, a secret's rows do not follow each other in a text by chance."""
_BETWEEN_ROWS = 100


class Occurrence(msgspec.Struct, frozen=True):
    """Where one event holds the secret."""

    seq: int
    ranges: list[Range]
    fields: list[str]
    """Where the ranges lie, such as "args.thought"."""
    stuck: list[str]
    """Where it cannot be masked."""


class Secret:
    def __init__(self, secret: str) -> None:
        lines = re.sub(r"\r+\n?", "\n", secret)
        rows = [row for line in lines.split("\n") if (row := line.strip())]
        # Agents paste JSON and URLs, and a refusal quotes a text with its white space folded.
        forms = {secret, lines, lines.replace("\n", "\r\n"), " ".join(secret.split())}
        forms |= {"\n".join(rows), "\r\n".join(rows)}
        forms |= {quote(secret, safe=""), json.dumps(lines)[1:-1], _escaped(lines)}
        self._forms = [form for form in forms if len(form) >= SHORTEST]
        self._cues = {_escaped(form[:SHORTEST]).encode() for form in self._forms}
        stored = {*self._forms, *map(_escaped, self._forms)}
        self._stored = {form.encode() for form in stored}
        self._recoded = {form.encode(to) for form in stored for to in ("utf-16-le", "utf-16-be")}
        # A pasted key is often indented, numbered or quoted, row by row.
        self._rows = self._stored_rows = None
        if len(rows) > 1 and max(map(len, rows)) >= _TELLING_ROW:
            self._rows = re.compile(_in_order(rows))
            self._stored_rows = re.compile(_in_order([*map(_escaped, rows)]).encode())
            self._cues.add(_escaped(max(rows, key=len)).encode())

    def __repr__(self) -> str:
        return "Secret(…)"

    def is_in(self, data: bytes) -> bool:
        whole = any(form in data for form in (*self._stored, *self._recoded))
        return whole or bool(self._stored_rows and self._stored_rows.search(data))

    def is_in_damaged(self, data: bytes) -> bool:
        """For bytes that a crash may have cut off or zeroed in the middle of the secret."""
        pieces = re.split(rb"\0+", data) if b"\0\0" in data else [data]
        return self.is_in(data) or any(
            _overlap(piece, form) or _overlap(piece[: len(form)][::-1], form[::-1])
            for piece in pieces
            for form in self._stored
        )

    def find(self, event: Event) -> Occurrence | None:
        line = event.line
        if not (any(cue in line for cue in self._cues) or b"\\u" in line or b"\\/" in line):
            return None
        body = event.raw_body
        salt = SALTED.match(body)
        ranges: list[Range] = []
        fields, stuck = {}, {}
        for token, path, is_key in _tokens(body):
            if (salt and token.end() == salt.end()) or not (found := self._ranges_in(token)):
                continue
            field = self.hide(".".join(path[:2]))
            if not salt:
                stuck["a body without a salt"] = True
            elif is_key and _is_our_key(path, event):
                stuck["the name of a field"] = True
            else:
                ranges += found
                fields[field] = True
        if any(form in line[: body_start(line)] for form in self._stored) and self._in_head(event):
            stuck["the head"] = True
        return Occurrence(event.head.seq, ranges, [*fields], [*stuck]) if ranges or stuck else None

    def hide(self, text: str) -> str:
        """For whatever is printed or recorded about the secret."""
        for start, end in reversed(self._spans(text)):
            text = f"{text[:start]}******{text[end:]}"
        return text

    def _in_head(self, event: Event) -> bool:
        """Not in its hashes, where a short hexadecimal secret turns up by chance."""
        head = event.head
        named = [
            {key: value for key, value in fact.items() if key not in ("sum", "salt")}
            for fact in event.facts
        ]
        return self.is_in(msgspec.json.encode([head.actor, head.tool, head.ticket, named]))

    def _spans(self, text: str) -> list[Range]:
        spans = []
        for form in self._forms:
            start = -1
            while (start := text.find(form[:SHORTEST], start + 1)) >= 0:
                # A message that quotes a text may have cut it in the middle of the secret.
                cut = text.find(_CUT, start + SHORTEST, start + len(form))
                if text.startswith(form, start):
                    spans.append((start, start + len(form)))
                elif cut >= 0 and form.startswith(text[start:cut]):
                    spans.append((start, cut))
        for found in self._rows.finditer(text) if self._rows else ():
            spans += found.regs[1:]
        return _merged(spans)

    def _ranges_in(self, token: re.Match[bytes]) -> list[Range]:
        if not token[0].startswith(b'"'):
            return [token.span()] if self._spans(token[0].decode()) else []
        spans = self._spans(_text(token[0]))
        if not spans:
            return []
        sizes = map(len, _CHARACTER.findall(token[0][1:-1]))
        offsets = list(accumulate(sizes, initial=token.start() + 1))
        return [(offsets[start], offsets[end]) for start, end in spans]


def announcement(event: Event, found: Occurrence, salt: str) -> BodyRedacted:
    masked = masked_body(event.raw_body, salt, found.ranges)
    return BodyRedacted(found.seq, sha256(masked).hexdigest(), salt, found.ranges)


def context(event: Event, found: Occurrence) -> str:
    """The stored text around the first range, as it will be once masked."""
    if not found.ranges:
        return ""
    start, end = found.ranges[0]
    body = masked_body(event.raw_body, "", found.ranges)
    inside = next(token for token, _, _ in _tokens(body) if token.end() >= end)
    before = body[max(inside.start() + 1, start - _CONTEXT_BYTES) : start]
    after = body[end : min(inside.end() - 1, end + _CONTEXT_BYTES)]
    return (before + b"******" + after).decode(errors="ignore")


def _in_order(rows: list[str]) -> str:
    """A pattern with a group for each row. No gap is tried again once its row is found."""
    first, *rest = (f"({re.escape(row)})" for row in rows)
    return "(?s)" + first + "".join(f"(?>.{{0,{_BETWEEN_ROWS}}}?{row})" for row in rest)


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _text(string: bytes) -> str:
    try:
        return str(json.loads(string.decode(), strict=False))
    except ValueError:
        return ""


def _overlap(data: bytes, form: bytes) -> bool:
    """Whether the data ends in the start of the form."""
    tail = data[-len(form) :]
    starts = re.finditer(b"(?=" + re.escape(form[:SHORTEST]) + b")", tail)
    return any(form.startswith(tail[each.start() :]) for each in starts)


def _merged(spans: list[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _tokens(body: bytes) -> Iterator[tuple[re.Match[bytes], list[str], bool]]:
    """Each string and number, with the keys that lead to it, and whether it is the last of them."""
    keys: list[str | None] = []
    for token in TOKEN.finditer(body):
        if token[0] in (b"{", b"["):
            keys.append(None)
        elif token[0] in (b"}", b"]"):
            keys = keys[:-1]
        else:
            is_key = bool(keys and _KEY_END.match(body, token.end()))
            if is_key:
                keys[-1] = _text(token[0])
            yield token, [key for key in keys if key is not None], is_key


def _is_our_key(path: list[str], event: Event) -> bool:
    """Replay finds text by these keys. The keys of a call that failed are as its caller chose."""
    if len(path) == 1:
        return True
    ours = len(path) == 2 or path[1] in _ARGUMENTS_WITH_OUR_KEYS
    return ours and path[0] == "args" and event.head.outcome == "ok"
