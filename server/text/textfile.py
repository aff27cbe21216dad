"""Reading a user's file as people really save it. Every reader of such files starts here."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from server.refusal import Failure

FILE_BYTES = 256 * 1024 * 1024
_LINE_END = re.compile(r"\r*\n|\r")
_LINE = re.compile(r"([^\r\n]*+)(?:\r*+\n|\r|\Z)")
# Left at a line's ends by editors, by joining files, and by DOS.
_PADDING = " \t\ufeff\u00a0\x1a\0"
_ENDLESS = "The JSON is nested too deeply, or has an endless number."


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > FILE_BYTES
            data = b"" if too_large else file.read(FILE_BYTES + 1)
    except OSError as error:
        raise Failure(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if too_large or len(data) > FILE_BYTES:
        raise Failure(f"{path} is over the limit of 256 MiB. Split it into smaller files.")
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        # Any guess at a legacy encoding would store wrong text for ever.
        number = data.count(b"\n", 0, error.start) + 1
        name = encoding.removesuffix("-sig").upper()
        raise Failure(
            f"{path}, line {number}, is not {name} text. Save the file as UTF-8."
        ) from None


def lines(text: str) -> list[str]:
    """Without what joining files leaves at the start of a line, and DOS at the end of the last."""
    return [line.lstrip("\ufeff") for line in _LINE_END.split(text.rstrip("\x1a\0"))]


def json_lines(text: str) -> Iterator[tuple[int, Any]]:
    """Each value with its line's number. A line that is not JSON gives a `ValueError`."""
    for number, padded in enumerate(_LINE.finditer(text), 1):
        if line := padded[1].strip(_PADDING):
            try:
                yield number, json.loads(line, strict=False)
            except json.JSONDecodeError as error:
                yield number, ValueError(f"Not JSON: {error.msg}, at column {error.colno}.")
            except (ValueError, RecursionError):
                yield number, ValueError(_ENDLESS)


def json_value(text: str) -> Any:
    """A whole text as one value. Raises `ValueError`, whose message names the place."""
    try:
        # Not `strip`, which would move the line numbers.
        return json.loads(text.lstrip("\ufeff").rstrip(_PADDING + "\r\n"), strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"Not JSON: {error.msg}, at {place}.") from None
    except (ValueError, RecursionError):
        raise ValueError(_ENDLESS) from None
