"""A message of a conversation, and what the parsers of the three formats share."""

import re
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
Who = Literal["user", "agent"]
WRAPPER_TAG = r"<(?:[a-z]+[-_][\w-]+|channel|heartbeat|tick)[\s>]"
"""How a client's own text often begins. Pasted HTML seldom has such a name."""


class Message(NamedTuple):
    who: Who
    """`user` only for words that the user typed."""
    text: str
    time: datetime | None
    id: str
    """The same for a line that a fork repeats."""
    session: str
    """As hooks are given it."""
    folder: str


class Parser:
    """Takes a transcript's lines in order. Text that it cannot attribute is left out."""

    def __init__(self) -> None:
        self.session = ""
        self.folder = ""
        self.subagent = False
        """The conversation is between two agents, so no part of it is the user's."""
        self.saw_prompt = False
        """Some line had the shape that typed words have, whether or not it held any."""

    def knows(self, line: Json) -> bool:
        """Whether the line is of this format, even if it is no message."""
        raise NotImplementedError

    def parse(self, line: Json) -> Message | None:
        raise NotImplementedError

    def skip(self) -> None:
        """Some lines were not read, and may have been anything."""

    def message(self, who: Who, text: str, line: Json, id_: object = None) -> Message | None:
        if self.subagent or not text.strip():
            return None
        # JSON can hold half a character, which could be neither printed nor stored.
        text = text.strip().encode(errors="replace").decode()
        stamp = string(line.get("timestamp"))
        return Message(
            who, text, _time(stamp), string(id_) or _id(stamp, text), self.session, self.folder
        )


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def texts(content: object) -> list[str]:
    """The text of a message's content, which is a string or a list of parts. No reasoning."""
    if isinstance(content, str):
        return [content]
    return [
        part["text"]
        for part in mappings(content)
        if isinstance(part.get("text"), str)
        and part.get("type", "text") in ("text", "Text")
        and not part.get("thought")
    ]


def without_command(text: str) -> str:
    """Of a slash command, only the arguments."""
    return re.sub(r"\A/[\w:-]+(?:\s+|\Z)", "", text)


def own_answers(answers: list[object], questions: object) -> str:
    """Leaves out the options that were picked from a list, since the model wrote those."""
    labels = {
        string(option.get("label"))
        for question in mappings(questions)
        for option in mappings(question.get("options"))
    }
    longest_first = sorted(filter(None, labels), key=len, reverse=True)
    typed = []
    for answer in map(string, answers):
        # Several picks are joined by commas, and the user's own words come last.
        while pick := next((x for x in longest_first if f"{answer}, ".startswith(f"{x}, ")), None):
            answer = answer[len(pick) + 2 :]
        typed.append(answer)
    return "\n".join(filter(None, typed))


def _time(stamp: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _id(stamp: str, text: str) -> str:
    from hashlib import sha256  # Slow to import, and few lines lack an id.

    return sha256(ascii((stamp, text)).encode()).hexdigest()[:32]
