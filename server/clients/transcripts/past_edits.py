"""The edits in a transcript, and the class that each client's reader of them extends."""

import difflib
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import ClassVar, NamedTuple, cast

from server.clients import catalog, edits
from server.clients.edits import Edit
from server.clients.loose_json import Json, string
from server.clients.transcripts.parser import Message, Transcript, time_of
from server.clients.transcripts.reading import open_parser


class PastEdit(NamedTuple):
    """One call of an edit tool that succeeded."""

    id: str
    """The client's id for the call. With `time`, it is the same where a fork repeats the call."""
    time: datetime | None
    folder: str
    """The working folder."""
    files: tuple[Edit, ...]
    agent_id: str = ""
    """For a subagent's edit in its parent's transcript, what hooks call the subagent."""
    whole_lines: bool = True
    """False if it was read from a tool's arguments, which may begin and end within a line."""


class Subagent(NamedTuple):
    """One that has a transcript of its own."""

    session: str
    """The session that started it, directly or through others."""
    id: str
    """As hooks are given it."""
    transcript: Transcript


class EditReader:
    """Takes one transcript's lines in order, as its `Parser` gives them.

    A client without a subclass has its sessions imported, and none of their edits.
    """

    has_exact_times: ClassVar[bool] = True
    """The prompts' times are good enough to tell which turn an edit was made in."""

    has_results: ClassVar[bool] = True
    """The transcript says whether a call succeeded. If not, its edits are marked uncertain."""

    def __init__(self, transcript: Transcript) -> None:
        self.folder = transcript.folder

    @classmethod
    def subagents(cls, transcripts: Sequence[Transcript]) -> Iterator[Subagent]:
        """At least the subagents of these sessions of the client's."""
        return iter(())

    def knows(self, line: Json) -> bool:
        """Whether the line is of the client's format. The others are counted and passed over."""
        return bool(line)

    def time_in(self, line: Json) -> datetime | None:
        return time_of(string(line.get("timestamp")))

    def untyped_prompt(self, line: Json) -> str:
        """What began a turn for the user with no words of theirs, such as a plan or a command."""
        return ""

    def edits(self, line: Json) -> Iterator[PastEdit]:
        """The calls that this line shows to have succeeded. One may be given more than once."""
        return iter(())


def reader_of(client: str) -> type[EditReader]:
    return cast(type[EditReader], catalog.load(client, "past_edits") or EditReader)


def every_message(transcript: Transcript) -> Iterator[Message]:
    """Each as it is read, with those that a rewind took back. Raises OSError.

    A plan or a command that began a turn counts as the user's.
    """
    parser, reader = open_parser(transcript), reader_of(transcript.client)(transcript)
    for line in parser.lines():
        message = parser.parse(line) or parser.message("user", reader.untyped_prompt(line), line)
        if message:
            yield message


def replaced(path: str, pairs: Sequence[tuple[str, str]]) -> tuple[Edit, ...]:
    """The edit that put each new text in place of an old one, where the file cannot be read."""
    hunks: list[str] = []
    for old, new in pairs:
        diff = difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="")
        hunks += edits.in_diff(path, "\n".join(diff))[0].hunks
    return (Edit(path, tuple(hunks)),)
