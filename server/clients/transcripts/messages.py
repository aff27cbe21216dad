"""A message of a conversation, and what the parsers of all the formats share."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
Who = Literal["user", "agent"]
_LIKELY_YEARS = range(2000, 3000)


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
    """Takes a transcript's lines in order. Text that it cannot attribute is left out."""

    def __init__(self) -> None:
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


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def well_formed(text: str) -> str:
    """JSON can hold half a character, which could be neither printed nor stored."""
    return text.encode(errors="replace").decode()


def texts(content: object) -> list[str]:
    """The text of a message's content, which is a string or a list of parts. No reasoning."""
    if isinstance(content, str):
        return [content]
    return [
        part["text"]
        for part in mappings(content)
        if isinstance(part.get("text"), str)
        and part.get("type", "text") in ("text", "Text", "input_text", "output_text")
        and not part.get("thought")
    ]


def unless_bare_command(text: str) -> str:
    """The text, or nothing for a slash command with no arguments, such as `/exit`."""
    return "" if re.fullmatch(r"/[\w:-]+\s*", text) else text


def own_answers(answers: list[object], questions: object) -> str:
    """The answers without the options that were picked from a list, since the model wrote those."""
    labels = {
        string(option.get("label"))
        for question in mappings(questions)
        for option in mappings(question.get("options"))
    }
    longest_first = sorted(filter(None, labels), key=len, reverse=True)
    typed = [_without_picks(string(answer), longest_first) for answer in answers]
    return "\n".join(filter(None, typed))


def _without_picks(answer: str, labels: list[str]) -> str:
    """Several picks are joined by commas, and the user's own words come last."""
    while True:
        picks = [label for label in labels if f"{answer}, ".startswith(f"{label}, ")]
        if not picks:
            return answer
        answer = answer[len(f"{picks[0]}, ") :]


def time_of(stamp: str) -> datetime | None:
    """None for a stamp that is missing or cannot be right, such as a program's zero time."""
    try:
        time = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    if time.year not in _LIKELY_YEARS:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _id(stamp: str, text: str) -> str:
    from hashlib import sha256  # Slow to import, and few lines lack an id.

    return sha256(ascii((stamp, text)).encode()).hexdigest()[:32]
