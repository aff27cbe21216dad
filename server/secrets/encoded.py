"""Named credentials in text that is percent-encoded or HTML-escaped, as in password%3D…."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from urllib.parse import unquote

from server.secrets import named
from server.secrets.values import Span

_ESCAPE = (
    r"%[2-7][0-9A-Fa-f]|&(?:quot|apos|amp|lt|gt|equals|colon|#[3-9][0-9]|#[xX][2-7][0-9A-Fa-f]);"
)
_REST_OF_FIELD = re.compile(r"""(?:%[0-9A-Fa-f]{2}[^\s&"'`%]*+)*+""")


def in_text(text: str) -> Iterator[Span]:
    # For each escape: its place in the decoded text, and how much longer the original is after it.
    places: list[int] = []
    shifts = [0]

    def decode(escape: re.Match[str]) -> str:
        places.append(escape.start() - shifts[-1])
        shifts.append(shifts[-1] + len(escape[0]) - 1)
        return html.unescape(unquote(escape[0]))

    decoded, done = re.sub(_ESCAPE, decode, text), 0
    for start, end, kind in named.in_text(decoded) if places else ():
        start, end = (at + shifts[bisect_left(places, at)] for at in (start, end))
        if start < done:
            continue
        # After a plain `=`, what is encoded belongs to the value and does not end it.
        if text[start - 1] == "=" and (rest := _REST_OF_FIELD.match(text, end)):
            end = rest.end()
        done = end
        yield start, end, kind
