"""Finding and reading the transcripts of any client."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from server.clients.transcripts import lines
from server.clients.transcripts.parser import (
    HEAD_LINES,
    Message,
    Parser,
    Trace,
    Transcript,
    all_parsers,
    parser_of,
)

ONLY_CLIENT_VARIABLE = "REASONING_ONLY_TRANSCRIPTS_OF"
"""For the demo and the benchmarks, which must not read the user's own transcripts."""
LATELY_BYTES = 32 * 1024 * 1024
"""How much of a transcript's end a hook has the time to read."""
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


def find_all() -> list[Transcript]:
    """This machine's, oldest first, and none of a subagent. Reads only the first lines of each."""
    only = os.environ.get(ONLY_CLIENT_VARIABLE)
    parsers = [parser for parser in all_parsers() if not only or parser.client == only]
    found = (transcript for parser in parsers for transcript in parser.find())
    return sorted(found, key=lambda transcript: (transcript.modified, transcript.path))


def read(transcript: Transcript, start: int = 0) -> Conversation:
    """The conversation in a transcript, from byte `start` on. Only its messages are held in memory.

    Raises OSError for a file that cannot be read, and UnknownFormat for one in which typed words
    could not have been recognised.
    """
    parser = open_parser(transcript, start)
    numbered: list[tuple[int, Message]] = []
    total = known = 0
    for line in parser.lines(start):
        total += 1
        known += parser.knows(line)
        if message := parser.parse(line):
            if message.who == "agent" and numbered and numbered[-1][1].who == "agent":
                numbered.pop()
            numbered.append((parser.given - 1, message))
    # An agent does not answer unasked, and an unused session is mostly bookkeeping.
    looks_used = parser.given > 0 or known < total / 2
    if looks_used and not (start or parser.saw_prompt or parser.subagent):
        raise UnknownFormat(transcript.path)
    taken_back = set[int]().union(*parser.taken_back)
    messages = [message for number, message in numbered if number not in taken_back]
    return Conversation(messages, frozenset(parser.providers), parser.model, parser.copy_of)


def typed_lately(transcript: Transcript) -> Iterator[str]:
    """The whole text of each message that a person typed in a transcript's end, newest first.

    A script's prompts and the client's own text are left out, and what the client marks as pasted
    is in a code fence. A transcript gives nothing if it cannot be read, or if its prompts may be a
    script's.
    """
    parser_class = parser_of(transcript.client)
    if parser_class is None or not parser_class.marks_scripts:
        return
    try:
        messages = read(transcript, open_parser(transcript).start_of_last(LATELY_BYTES)).messages
    except (OSError, ValueError, UnknownFormat):
        return
    for message in reversed(messages):
        if message.who == "user" and not message.scripted:
            yield message.text


def last_folders(transcript: Transcript) -> set[str]:
    """The folders of its last lines. Empty if it cannot move, or is compressed. Raises OSError."""
    parser = open_parser(transcript)
    if parser.stays_in_one_folder or transcript.path.suffix == lines.COMPRESSED:
        return set()
    start = parser.start_of_last(_TAIL_BYTES)
    parser, folders = open_parser(transcript, start), set()
    for line in parser.lines(start):
        parser.parse(line)
        folders.add(parser.folder)
    return folders - {""}


def traces(transcript: Transcript) -> Iterator[Trace]:
    """The files that a session touched, and the commands that it ran. Raises OSError."""
    parser = open_parser(transcript)
    for line in parser.lines():
        yield from parser.traces(line)


def open_parser(transcript: Transcript, start: int = 0) -> Parser:
    """Its client's parser, ready for the lines from byte `start` on. Raises OSError."""
    parser_class = parser_of(transcript.client)
    assert parser_class, f"We read no transcripts of {transcript.client}."
    parser = parser_class(transcript)
    if start:
        header = next(filter(None, islice(parser.lines(), HEAD_LINES)), {})
        parser.parse(header)
        parser.skip()
    return parser
