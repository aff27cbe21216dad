"""Reading a JSON-RPC message ahead of the SDK, which leaves some bad ones unanswered."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from journal import limits
from server.arguments.screening import call_too_large, well_formed

PARSE_ERROR, INVALID_REQUEST = -32700, -32600
BATCH_REVISION = "2025-03-26"
EDGE_BYTES = 4096
"""How much of each end of an oversized message is kept, to find out whom to answer."""
_PATIENCE_BYTES = 8 * limits.MESSAGE_BYTES
"""How far to read on for the id at the end of an oversized request, before answering without."""
_KEPT_DEPTH = limits.DEPTH + 8
_KEPT_DIGITS = 2000
_BATCH_MESSAGES = 100
_NEVER_IN_A_BATCH = ("initialize", "subscriptions/listen")
_STRUCTURE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]+|[\]}]+', re.DOTALL)
_ID = r'"id"\s*:\s*(-?[0-9]{1,18}|"[^"\\]{0,200}")'
_META = re.compile(r'"_meta"\s*:\s*')


@dataclass(frozen=True)
class Message:
    """`arguments` are a tool call's, kept out of `fields` so that they arrive untouched."""

    fields: dict[str, Any]
    arguments: Any = None


@dataclass(frozen=True)
class Rejection:
    code: int
    message: str
    id: int | str | None = None

    def encode(self) -> bytes:
        """MCP's schemas have no null id, so one that is not known is left out."""
        known = {} if self.id is None else {"id": self.id}
        error = {"code": self.code, "message": self.message}
        return json.dumps({"jsonrpc": "2.0", **known, "error": error}).encode()


Batch = list[Message | Rejection]
NO_BATCHES = Rejection(
    INVALID_REQUEST,
    f"Only protocol revision {BATCH_REVISION} has batches. Send one JSON-RPC object at a time.",
)


def joined(answers: list[bytes]) -> bytes:
    return b"[" + b",".join(answers) + b"]"


def messages(source: BinaryIO) -> Iterator[Message | Rejection | Batch]:
    """Split standard input into messages, in bounded memory."""
    while line := source.readline(limits.MESSAGE_BYTES):
        if len(line) == limits.MESSAGE_BYTES and not line.endswith(b"\n"):
            yield from _skip_oversized(source, line)
        elif not line.isspace():
            yield read(line)


def _skip_oversized(source: BinaryIO, first: bytes) -> Iterator[Message | Rejection]:
    """Answers as soon as it knows whom, because the line may never end."""
    start, end, size = first[:EDGE_BYTES], first[-EDGE_BYTES:], len(first)
    early = oversized(start, b"", size)
    if isinstance(early, Message):
        # The newer protocol's envelope may follow the arguments.
        answered = False
    else:
        answered = early.id is not None or b'"method"' not in start
    if answered:
        yield early
    while not end.endswith(b"\n") and (piece := source.readline(limits.CALL_BYTES)):
        end, size = (end + piece)[-EDGE_BYTES:], size + len(piece)
        if not answered and size > _PATIENCE_BYTES:
            answered = True
            yield oversized(start, b"", size)
    if not answered:
        yield oversized(start, end, size)


def read(raw: bytes) -> Message | Rejection | Batch:
    text = raw.decode("utf-8-sig", errors="replace")
    try:
        fields = _loads(text)
    except ValueError as error:
        message = f"The message is not valid JSON ({error}). Send one JSON object a line."
        return Rejection(PARSE_ERROR, message, _id_at_edges(text[:EDGE_BYTES], text[-EDGE_BYTES:]))
    if not isinstance(fields, list):
        return _message(fields)
    if not 0 < len(fields) <= _BATCH_MESSAGES:
        message = f"A batch holds 1 to {_BATCH_MESSAGES} messages, not {len(fields):,}."
        return Rejection(INVALID_REQUEST, message)
    return [_in_batch(_message(member)) for member in fields]


def _in_batch(read: Message | Rejection) -> Message | Rejection:
    if isinstance(read, Message) and read.fields.get("method") in _NEVER_IN_A_BATCH:
        message = f"Send {read.fields['method']} by itself, not in a batch."
        return Rejection(INVALID_REQUEST, message, id_of(read.fields))
    return read


def _message(fields: Any) -> Message | Rejection:
    if not isinstance(fields, dict):
        return Rejection(INVALID_REQUEST, "Send a JSON-RPC object, not a bare value.")
    arguments = None
    if fields.get("method") == "tools/call" and isinstance(fields.get("params"), dict):
        arguments = fields["params"].pop("arguments", None)
    return Message(_safe(fields, 0), arguments)


def oversized(start: bytes, end: bytes, size: int) -> Message | Rejection:
    """A message past the limit, of which only the ends were kept. A tool call stays a tool call."""
    head, tail = (edge.decode(errors="replace") for edge in (start, end))
    id_ = _id_at_edges(head, tail)
    refusal = call_too_large(size)
    if id_ is None or not re.search(r'"method"\s*:\s*"tools\\?/call"', f"{head}{tail}"):
        return Rejection(INVALID_REQUEST, str(refusal), id_)
    pattern = r'"name"\s*:\s*"(\w{1,128})"'
    name = re.search(pattern, head.partition('"arguments"')[0]) or re.search(pattern, tail)
    params: dict[str, Any] = {"name": name[1] if name else "?"}
    if meta := _meta_in(head) or _meta_in(tail):
        params["_meta"] = _safe(meta, 0)
    return Message({"jsonrpc": "2.0", "id": id_, "method": "tools/call", "params": params}, refusal)


def id_of(fields: dict[str, Any]) -> int | str | None:
    id_ = fields.get("id")
    return id_ if isinstance(id_, int | str) and not isinstance(id_, bool) else None


def id_in(raw: bytes) -> int | str | None:
    """The id of a request that will not be read, by its ends alone."""
    if raw.lstrip().startswith(b"["):
        return None
    head, tail = (edge.decode(errors="replace") for edge in (raw[:EDGE_BYTES], raw[-EDGE_BYTES:]))
    return _id_at_edges(head, tail)


def _meta_in(text: str) -> Any:
    found = _META.search(text)
    try:
        return json.JSONDecoder().raw_decode(text, found.end())[0] if found else None
    except (ValueError, RecursionError):
        return None


def _id_at_edges(head: str, tail: str) -> int | str | None:
    """Clients put the id before the params, or last of all."""
    found = re.search(_ID, head.partition('"params"')[0]) or re.search(
        _ID + r'\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?}\s*$', tail
    )
    if found is None:
        return None
    return found[1][1:-1] if found[1].startswith('"') else int(found[1])


def _whole_number(digits: str) -> int:
    """Python refuses to read a very long one. Cut, it is still refused, but as a call."""
    return int(digits[:_KEPT_DIGITS])


_decode = json.JSONDecoder(parse_int=_whole_number).decode


def _loads(text: str) -> Any:
    try:
        return _decode(text)
    except RecursionError:
        return _decode(_pruned(text))


def _pruned(text: str) -> str:
    """Without what is nested far past the limit. What is left is still past it, and is refused."""
    pieces, depth, kept_from = [], 0, 0
    for token in _STRUCTURE.finditer(text):
        size, before = len(token[0]), depth
        if token[0][0] in "[{":
            depth += size
            if before <= _KEPT_DEPTH < depth:
                pieces += [text[kept_from : token.start() + _KEPT_DEPTH - before], "null"]
        elif token[0][0] in "]}":
            depth -= size
            if depth <= _KEPT_DEPTH < before:
                kept_from = token.start() + before - _KEPT_DEPTH
    return "".join(pieces) + (text[kept_from:] if depth <= _KEPT_DEPTH else "")


def _safe(value: Any, depth: int) -> Any:
    """What the SDK can hold and send back: no lone surrogate, and no great depth."""
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, dict | list) and depth > limits.DEPTH:
        return None
    if isinstance(value, dict):
        return {well_formed(key): _safe(each, depth + 1) for key, each in value.items()}
    return [_safe(member, depth + 1) for member in value] if isinstance(value, list) else value
