"""Read a transcript of any client, and look for a quote among what the user typed."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from server.clients.transcripts import codex, lines
from server.clients.transcripts.claude_code import ClaudeCode
from server.clients.transcripts.gemini import Gemini
from server.clients.transcripts.messages import Json, Message, Parser, Trace

LATELY_BYTES = 32 * 1024 * 1024
"""How much of a transcript's end a hook has the time to read."""
_HEAD_LINES = 500
_TAIL_BYTES = 128 * 1024


class UnknownFormat(Exception):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is in a format that this release does not recognise. "
            "The client may have changed it: upgrade reasoning-journal."
        )


class Conversation(NamedTuple):
    messages: list[Message]
    """The prompts that stand, and the last that the agent said between each two."""
    providers: frozenset[str]
    model: str
    copy_of: str
    """These three are as `Parser` has them."""


def read(path: Path, start: int = 0) -> Conversation:
    """The conversation in a transcript, from byte `start` on. Only its messages are held in memory.

    Raises OSError for a file that cannot be read, and UnknownFormat for one in which typed words
    could not have been recognised.
    """
    parser = _parser(path, start)
    numbered: list[tuple[int, Message]] = []
    total = known = 0
    for line in lines.objects(path, start):
        total += 1
        known += parser.knows(line)
        if message := parser.parse(line):
            if message.who == "agent" and numbered and numbered[-1][1].who == "agent":
                numbered.pop()
            numbered.append((parser.given - 1, message))
    # An agent does not answer unasked, and an unused session is mostly bookkeeping.
    looks_used = parser.given > 0 or known < total / 2
    if looks_used and not (start or parser.saw_prompt or parser.subagent):
        raise UnknownFormat(path)
    taken_back = set[int]().union(*parser.taken_back)
    messages = [message for number, message in numbered if number not in taken_back]
    return Conversation(messages, frozenset(parser.providers), parser.model, parser.copy_of)


def typed_lately(path: str | os.PathLike[str]) -> Iterator[str]:
    """The whole text of each message that a person typed in a transcript's end, newest first.

    A script's prompts and the client's own text are left out, and what the client marks as pasted
    is in a code fence. A transcript that cannot be read gives nothing.
    """
    try:
        messages = read(Path(path), _start_of_last(Path(path), LATELY_BYTES)).messages
    except (OSError, ValueError, UnknownFormat):
        return
    for message in reversed(messages):
        if message.who == "user" and not message.scripted:
            yield message.text


def origin(path: Path) -> Parser:
    """A parser that has read just far enough to know the session and the folder it began in."""
    parser = _parser(path)
    for line in islice(lines.objects(path), _HEAD_LINES):
        parser.parse(line)
        if parser.session and parser.folder:
            break
    return parser


def last_folders(path: Path) -> set[str]:
    """The folders of a transcript's last lines. Empty if it is compressed. Raises OSError."""
    if path.suffix == lines.COMPRESSED:
        return set()
    start = _start_of_last(path, _TAIL_BYTES)
    parser, folders = _parser(path, start), set()
    for line in lines.objects(path, start):
        parser.parse(line)
        folders.add(parser.folder)
    return folders - {""}


def traces(path: Path) -> Iterator[Trace]:
    """The files that a session touched, and the commands that it ran. Raises OSError."""
    parser = _parser(path)
    for line in lines.objects(path):
        yield from parser.traces(line)


def _start_of_last(path: Path, size: int) -> int:
    """Where a file's last `size` bytes begin. A compressed one can only be read from its start."""
    return 0 if path.suffix == lines.COMPRESSED else max(0, path.stat().st_size - size)


def _parser(path: Path, start: int = 0) -> Parser:
    """A parser for the file's format, ready for the lines from byte `start` on."""
    header: Json = next(filter(None, islice(lines.objects(path), _HEAD_LINES)), {})
    parser: Parser
    if codex.is_header(header):
        parser = codex.Codex()
    elif "projectHash" in header:
        parser = Gemini(path)
    else:
        parser = ClaudeCode()
    if start:
        parser.parse(header)
        parser.skip()
    return parser
