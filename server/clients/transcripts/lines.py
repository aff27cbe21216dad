"""A transcript's file as a stream of JSON objects, in bounded memory."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from server.clients.loose_json import Json

LINE_BYTES = 16 * 1024 * 1024
"""A longer line is passed over, unless a reader gives its own `longest`."""
COMPRESSED = ".zst"
_BUFFER_BYTES = 256 * 1024


def objects(path: Path, start: int = 0, *, longest: int = 0) -> Iterator[Json]:
    """Each line's object, which is empty for a torn or overlong line. Raises OSError.

    A `start` within a line skips the rest of that line. A compressed file cannot be given one.
    """
    longest = longest or LINE_BYTES
    with _opened(path) as file:
        if start:
            file.seek(start - 1)
            _skip_line(file)
        while raw := file.readline(longest):
            if len(raw) == longest and not raw.endswith(b"\n"):
                _skip_line(file)
                yield {}
            elif (line := _decoded(raw)) is not None:
                yield line
            elif raw.endswith(b"\n") and not raw.isspace():
                yield {}  # Without its end, the client may still be writing it.


def _decoded(raw: bytes) -> Json | None:
    try:
        line = json.loads(raw.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    return line if isinstance(line, dict) else None


def _skip_line(file: IO[bytes]) -> None:
    while (part := file.readline(_BUFFER_BYTES)) and not part.endswith(b"\n"):
        pass


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
        raise OSError("it is not a regular file")
    with open(path, "rb", buffering=_BUFFER_BYTES) as file:
        if path.suffix != COMPRESSED:
            yield file
            return
        import zstandard  # No hook needs it.

        stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        try:
            yield io.BufferedReader(stream, _BUFFER_BYTES)
        except zstandard.ZstdError as error:
            raise OSError(str(error)) from None
