"""What a line of a feed can say. Some of it goes into heads, so each field has a narrow shape."""

import re
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from journal import limits
from journal.code.records import Citation
from journal.facts.sync import MarkKind, Outcome

MINE = "mine"
"""Stands for a project in a feed that has all of one user's, for their other machines."""
ID = r"[A-Za-z0-9][A-Za-z0-9._:-]{0,127}"
Id = Annotated[str, Meta(pattern=rf"\A{ID}\Z")]
Token = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
Hash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Time = Annotated[datetime, Meta(tz=True)]
_ROOTED = re.compile(r"~/|[A-Za-z]:")


class _FeedEntry(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="type", gc=False):
    pass


class Start(_FeedEntry, frozen=True, tag="start"):
    """The first line, whose hash names the feed."""

    key: Annotated[str, Meta(pattern=r"\Aed25519:[0-9a-f]{64}\Z")]
    project: Id
    nonce: Token


class Learning(_FeedEntry, frozen=True, tag="learning"):
    """It is published again if its task ends later, to give the outcome."""

    id: Id
    at: Time
    by: Literal["agent", "person", "import"]
    supersedes: Annotated[tuple[Id, ...], Meta(max_length=limits.LIST_ITEMS)] = ()
    """Directly or through others, so that a reader needs no link of the chain."""
    outcome: Outcome | None = None
    quiet: bool = False
    rule: bool = False
    """It is its writer's rule. A reader is only offered it as one."""
    project: Id | None = None
    """In a feed of `MINE`, which holds every project's."""
    sets_aside: Annotated[tuple[Id, ...], Meta(max_length=limits.LIST_ITEMS)] = ()
    """There too: what it replaces for its own project alone, as an heir's correction does."""


class Mark(_FeedEntry, frozen=True, tag="mark"):
    id: Id
    token: Token
    kind: MarkKind
    of: Id | None = None


class Lift(_FeedEntry, frozen=True, tag="lift"):
    """Ends the mark with this token, whoever set it."""

    id: Id
    token: Token


class Inheritance(_FeedEntry, frozen=True, tag="inheritance"):
    """In a feed of `MINE`: the project `id` sees what `former` had at that time."""

    id: Id
    former: Id
    at: Time


class Redaction(_FeedEntry, frozen=True, tag="redaction"):
    """The body of the earlier line with this hash was replaced by one with this sum."""

    line: Hash
    sum: Hash


class Seal(_FeedEntry, frozen=True, tag="seal"):
    """Signs all the lines before it, and a checkpoint of the writer's log."""

    log: Hash
    """The hash of that log's first event."""
    seq: Annotated[int, Meta(ge=1, le=limits.INTEGER)]
    hash: Hash
    signature: Annotated[str, Meta(pattern=r"\A[0-9a-f]{128}\Z")]


Statement = Learning | Mark | Lift | Inheritance
Entry = Start | Statement | Redaction | Seal


class Text(msgspec.Struct, frozen=True, omit_defaults=True):
    """A line's body."""

    learning: str = ""
    task: str = ""
    files: tuple[str, ...] = ()
    commit: str = ""
    cites: tuple[Citation, ...] = ()
    reason: str = ""
    project: str = ""
    """The name of the project that the entry names."""
    said_at: str = ""


def portable(text: Text) -> Text:
    """Less the paths that could lead out of a checkout, and a commit that is no commit's id."""
    return msgspec.structs.replace(
        text,
        files=tuple(filter(_is_inside, text.files))[: limits.LEARNING_FILES],
        commit=text.commit if re.fullmatch("[0-9a-f*]{40,64}", text.commit) else "",
        cites=tuple(each for each in text.cites if all(map(_is_inside, (each.path, *each.also)))),
    )


def _is_inside(path: str) -> bool:
    parts = set(re.split(r"[/\\]", path))
    return path.isprintable() and not _ROOTED.match(path) and not parts & {"", ".."}
