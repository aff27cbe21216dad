"""Transcripts, their messages, and the class that each client's reader extends."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, cast

from server.clients import catalog
from server.clients.loose_json import Json, string, well_formed
from server.clients.transcripts import lines

Who = Literal["user", "agent"]
HEAD_LINES = 500
"""How far into a transcript its header is looked for."""
_LIKELY_YEARS = range(2000, 3000)


class Transcript(NamedTuple):
    """Where a client keeps one session. A client and a path are enough to read a file."""

    client: str
    path: Path
    session: str = ""
    """The id that hooks are given."""
    folder: str = ""
    """Where the session began. Empty if the file does not say, or is in an unknown format."""
    size: int = 0
    """A number that changes when the session goes on."""
    modified: float = 0
    remote: str = ""
    """The URL of its repository's remote, if the header has it."""


class Message(NamedTuple):
    who: Who
    """`user` for a prompt, without the text that a client has added to it."""
    text: str
    time: datetime | None
    id: str
    """The same for a line that a fork repeats."""
    session: str
    """As hooks are given it."""
    folder: str
    scripted: bool = False
    """A script gave this prompt, and no person typed it."""


class Trace(NamedTuple):
    """Something that shows which repository a session worked in."""

    kind: Literal["file", "command"]
    text: str
    """The path that a tool read or wrote, or the command that it ran."""
    output: str = ""
    folder: str = ""
    """Where the command ran, if the line says."""


class Parser:
    """Takes one transcript's lines in order. Text that it cannot attribute is left out.

    A client's subclass has `files`, `knows`, `parse` and `traces`. If its transcripts are not
    files of JSON lines, it also has its own `lines`, and perhaps its own `find`.
    """

    client: ClassVar[str]
    stays_in_one_folder: ClassVar[bool] = False
    """No session ends in another folder than its `Transcript` names."""
    marks_scripts: ClassVar[bool] = True
    """A script's prompt can be told from a person's."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.session = ""
        self.folder = ""
        self.remote = ""
        """The URL of the repository's remote, if the transcript has it."""
        self.copy_of = ""
        """The session whose messages this one repeats under new ids."""
        self.providers: set[str] = set()
        """Who answered, as far as the transcript shows. Each client has its own names."""
        self.model = ""
        """The one that answered last."""
        self.subagent = False
        """The conversation is between two agents, so no part of it is the user's."""
        self.scripted = False
        """The turn that is being read was started by a script."""
        self.saw_prompt = False
        """Some line had the shape that typed words have, whether or not it held any."""
        self.given = 0
        """How many messages `parse` has returned."""
        self.taken_back: list[range] = []
        """The numbers, from 0, of the messages that a later line has shown not to count."""

    @classmethod
    def files(cls) -> Iterable[Path]:
        """The client's transcripts on this machine."""
        raise NotImplementedError

    @classmethod
    def find(cls) -> Iterator[Transcript]:
        """Each of them that can be opened and is not a subagent's."""
        for path in cls.files():
            with suppress(OSError):
                parser = cls(Transcript(cls.client, path))
                described = parser.describe()
                if not parser.subagent:
                    yield described

    def describe(self) -> Transcript:
        """Read just far enough to know the session and the folder it began in. Raises OSError."""
        status = self.transcript.path.stat()
        for line in islice(self.lines(), HEAD_LINES):
            self.parse(line)
            if self.session and self.folder:
                break
        return self.transcript._replace(
            session=self.session,
            folder=self.folder,
            size=status.st_size,
            modified=status.st_mtime,
            remote=self.remote,
        )

    def name(self) -> str:
        """What tells the transcript from the client's others, even if it is moved or compressed."""
        return self.transcript.path.name.removesuffix(lines.COMPRESSED)

    def lines(self, start: int = 0) -> Iterator[Json]:
        """The lines to give to `parse`, from byte `start` on. Raises OSError."""
        return lines.objects(self.transcript.path, start)

    def start_of_last(self, size: int) -> int:
        """Where the last `size` bytes begin, or 0 if it can only be read from its start."""
        path = self.transcript.path
        return 0 if path.suffix == lines.COMPRESSED else max(0, path.stat().st_size - size)

    def knows(self, line: Json) -> bool:
        """Whether the line is of this format, even if it is no message."""
        raise NotImplementedError

    def parse(self, line: Json) -> Message | None:
        raise NotImplementedError

    def traces(self, line: Json) -> Iterator[Trace]:
        """The files and commands in a line. Call it on every line, in place of `parse`."""
        raise NotImplementedError

    def skip(self) -> None:
        """Some lines were not read, and may have been anything."""

    def move_to(self, folder: object) -> None:
        """Take a line's working folder, if it names one."""
        self.folder = well_formed(string(folder)).replace("\0", "?") or self.folder

    def take_back(self, first: int) -> None:
        """Leave out the messages from number `first` to the latest, as after a rewind."""
        self.taken_back.append(range(first, self.given))

    def message(self, who: Who, text: str, line: Json, id_: object = None) -> Message | None:
        """The message for `parse` to return, or None if there is no text."""
        if self.subagent or not text.strip():
            return None
        self.given += 1
        text = well_formed(text.strip())
        stamp = string(line.get("timestamp"))
        known_as = string(id_) or _id(stamp, text)
        scripted = self.scripted and who == "user"
        return Message(who, text, time_of(stamp), known_as, self.session, self.folder, scripted)


def parser_of(client: str) -> type[Parser] | None:
    """None for a client whose transcripts we do not read."""
    return cast(type[Parser] | None, catalog.load(client, "transcripts"))


def all_parsers() -> list[type[Parser]]:
    return catalog.load_all("transcripts")


def time_of(stamp: str) -> datetime | None:
    """None for a stamp that is missing or cannot be right, such as a program's zero time."""
    try:
        time = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    if time.year not in _LIKELY_YEARS:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def stamp_of(milliseconds: object) -> str:
    """A time since 1970 as a line's `timestamp`. Empty if it is no such number."""
    if isinstance(milliseconds, int | float):
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat()
    return ""


def _id(stamp: str, text: str) -> str:
    from hashlib import sha256  # Slow to import, and few lines lack an id.

    return sha256(ascii((stamp, text)).encode()).hexdigest()[:32]
