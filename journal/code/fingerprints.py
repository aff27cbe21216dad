"""Six bytes that recognise a line: four for its text, and one for each of its neighbours."""

import re
import struct
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2s
from typing import NamedTuple

_LAYOUT = struct.Struct(">IBB")
_BOM = b"\xef\xbb\xbf"
_FEWEST_CHARACTERS = 4
_FILLER = re.compile(
    rb"\W|\b(?:else|try|finally|pass|break|continue|return|end|done|default|None|null|nil"
    rb"|[Tt]rue|[Ff]alse)\b"
)
_TRAILING = re.compile(rb"[,;](?=[)\]}]|\Z)")
_ASCII = bytes(range(128))


class Fingerprint(NamedTuple):
    text: int
    before: int
    after: int


def digest(line: bytes) -> int:
    """Ignores what formatters change: white space, the kind of quotes, and commas and semicolons
    at the end of the line or before a closing bracket. 0 if blank."""
    return _hash(_unformatted(_bare(line)))


def exact(line: bytes) -> int:
    """Ignores white space only. It is the digest that 0.2.0 stored."""
    return _hash(_bare(line))


def exact_before_formatting(line: bytes) -> set[int]:
    """What `exact` gives for the line, and for its likely forms before a formatter ran."""
    bare = _bare(line)
    plain = _unformatted(bare)
    quoted = {bare.rstrip(b",;"), plain, plain.replace(b'"', b"'")}
    return set(map(_hash, {bare, *(each + end for each in quoted for end in (b"", b",", b";"))}))


def _bare(line: bytes) -> bytes:
    return b"".join(line.removeprefix(_BOM).split())


def _unformatted(bare: bytes) -> bytes:
    return _TRAILING.sub(b"", bare.replace(b"'", b'"')) or bare


def _hash(text: bytes) -> int:
    return int.from_bytes(blake2s(text, digest_size=4).digest()) if text else 0


def is_trivial(line: bytes) -> bool:
    """Such as `}` or `return None`, which anyone might have written."""
    line = line.removeprefix(_BOM)
    return len(_FILLER.sub(b"", line)) + len(line.translate(None, _ASCII)) < _FEWEST_CHARACTERS


def of_lines(lines: Sequence[bytes], by: Callable[[bytes], int] = digest) -> dict[int, Fingerprint]:
    """By index, for lines that are not blank. A neighbour is the nearest such line."""
    filled = [(index, text) for index, text in enumerate(map(by, lines)) if text]
    around = [0, *(text & 0xFF for _, text in filled), 0]
    return {
        index: Fingerprint(text, around[n], around[n + 2]) for n, (index, text) in enumerate(filled)
    }


def pack(prints: Iterable[Fingerprint]) -> str:
    return b64encode(b"".join(_LAYOUT.pack(*each) for each in prints)).decode()


def unpack(packed: str | None) -> list[Fingerprint]:
    """Empty for what was masked or is malformed."""
    try:
        data = b64decode(packed or "", validate=True)
        return list(map(Fingerprint._make, _LAYOUT.iter_unpack(data)))
    except (ValueError, struct.error):
        return []
