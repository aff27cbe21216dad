"""Stream a transcript's messages in bounded memory, and look for a quote among the user's."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from cli.transcripts.claude_code import ClaudeCode
from cli.transcripts.codex import Codex
from cli.transcripts.gemini import Gemini
from cli.transcripts.messages import Json, Message, Parser

LINE_BYTES = 16 * 1024 * 1024
"""A longer line is passed over."""
_CONTEXT_BYTES = 1024 * 1024
"""How far apart two lines that belong together can be, such as a question and its answer."""
_BLOCK_BYTES = 4 * 1024 * 1024
_HEAD_LINES = 500
_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
_SPACE_IN_JSON = rb"(?:\s|\\+(?:[nrtf]|u[0-9a-f]{4})|[\x80-\xff])+"


class UnknownFormat(Exception):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is in a format that this release does not recognise. "
            "The client may have changed it: upgrade reasoning-journal."
        )


class Reading:
    """The messages of a transcript of any of the three clients, from byte `start` on.

    Iterating raises OSError for a file that cannot be read, and UnknownFormat at the end of one in
    which typed words could not have been recognised.
    """

    def __init__(self, path: str | os.PathLike[str], start: int = 0) -> None:
        self.path = Path(path)
        self.position = start
        """Just after the last message given, or the last whole line. A later `start`."""

    def __iter__(self) -> Iterator[Message]:
        start = self.position
        try:
            yield from self.until(float("inf"))
        except UnknownFormat:
            self.position = start  # So that a later release reads what this one could not.
            raise

    def until(self, stop: float) -> Iterator[Message]:
        """Reads no line that begins at or after byte `stop`."""
        with _open(self.path) as file:
            if self.position > os.fstat(file.fileno()).st_size:  # The file has been replaced.
                self.position = 0
            parser = _parser(file, self.path)
            # Earlier lines are parsed again, so that a position need hold nothing of them.
            if skipped := _line_start(file, self.position - _CONTEXT_BYTES):
                parser.parse(_header(file))
                parser.skip()
            file.seek(skipped)
            lines = known = answers = 0
            for end, line in _lines(file):
                message = parser.parse(line)
                lines += 1
                known += parser.knows(line)
                answers += message is not None
                if end > self.position:
                    self.position = end
                    if message:
                        yield message
                if end >= stop:
                    return
            # An agent does not answer unasked, and an unused session is mostly bookkeeping.
            suspect = answers > 0 or known < lines / 2
            if suspect and not (skipped or parser.saw_prompt or parser.subagent):
                raise UnknownFormat(self.path)


def origin(path: Path) -> Parser:
    """A parser that has read just far enough to know the session and the folder it began in."""
    with _open(path) as file:
        parser = _parser(file, path)
        for _, line in islice(_lines(file), _HEAD_LINES):
            parser.parse(line)
            if parser.session and parser.folder:
                break
    return parser


def was_typed(path: str | os.PathLike[str], quote: str) -> bool:
    """Whether the user typed these words in that transcript. False if it cannot be read."""
    # Only blocks that hold the quote's longest run of plain words are parsed, newest first.
    run = max(re.findall(r"[a-z0-9]+(?: [a-z0-9]+)*", _folded(quote)), key=len, default="")
    words = run.encode().split()[:20]
    phrase, longest = re.compile(_SPACE_IN_JSON.join(words)), max(words, key=len, default=b"")
    try:
        with _open(Path(path)) as file:
            for start in reversed(range(0, os.fstat(file.fileno()).st_size, _BLOCK_BYTES)):
                file.seek(start)
                block = file.read(_BLOCK_BYTES + 4096).lower()
                if longest not in block or not phrase.search(block):
                    continue
                messages = Reading(path, start).until(start + _BLOCK_BYTES + _CONTEXT_BYTES)
                if any(each.who == "user" and holds(each.text, quote) for each in messages):
                    return True
    except (OSError, ValueError, UnknownFormat):
        pass
    return False


def holds(text: str, quote: str) -> bool:
    """Whatever the spacing, case and quotation marks. "Never push" does not hold "ever push"."""
    text, quote = _folded(text), _folded(quote)
    if not quote or quote not in text:
        return False
    edge = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
    return re.search(f"{edge}{re.escape(quote)}{edge}", text) is not None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES).lower().split())


def _open(path: Path) -> BinaryIO:
    if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
        raise OSError(f"{path} is not a regular file")
    return open(path, "rb", buffering=256 * 1024)


def _parser(file: BinaryIO, path: Path) -> Parser:
    header = _header(file)
    if header.get("type") == "session_meta":
        return Codex()
    return Gemini(path) if "projectHash" in header else ClaudeCode()


def _header(file: BinaryIO) -> Json:
    """The first line, in which Codex and Gemini CLI name the session. Goes back to the start."""
    file.seek(0)
    header = next((line for _, line in islice(_lines(file), _HEAD_LINES) if line), {})
    file.seek(0)
    return header


def _line_start(file: BinaryIO, at: int) -> int:
    """Where the line that holds this byte begins."""
    while at > 0:
        start = file.seek(max(0, at - _CONTEXT_BYTES))
        if (newline := file.read(at - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        at = start
    return 0


def _lines(file: BinaryIO) -> Iterator[tuple[int, Json]]:
    """Where each line ends, and its object, which is empty for a torn or overlong line."""
    end = file.tell()
    while raw := file.readline(LINE_BYTES):
        end += len(raw)
        line: object = None
        if len(raw) < LINE_BYTES:
            try:
                line = json.loads(raw.decode("utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                if raw.isspace():
                    continue
        else:
            while not raw.endswith(b"\n") and (raw := file.readline(_BLOCK_BYTES)):
                end += len(raw)
        if isinstance(line, dict):
            yield end, line
        elif raw.endswith(b"\n"):  # Otherwise the client may still be writing it.
            yield end, {}
