"""An entry of someone else's feed, checked and screened as a call's arguments are."""

from dataclasses import dataclass
from typing import Any, get_args

import msgspec

from journal.code.records import KEY, Code
from journal.facts.sync import TeamMarkKind
from journal.feeds.entries import Inheritance, Learning, Mark, Statement, portable
from journal.feeds.feed import Line
from journal.line import timestamp
from server.arguments.screening import Screening
from server.refusal import Invalid, excerpt
from server.secrets import secrets

_OF_NOTHING = ("forgotten", "reverted", "pinned", "private", "rule")


@dataclass(frozen=True)
class Arrival:
    name: str
    """The entry's."""
    writer: str
    statement: Statement
    body: dict[str, Any]
    """For the events that come of it. `writer` is the name under which the key is trusted, or
    `machine` if it is one of the owner's own."""


def admit(line: Line, statement: Statement, writer: str, called: str, *, mine: bool) -> Arrival:
    """`mine` says that the feed is from another machine of the owner's. Raises `Refusal`."""
    ids = [statement.id]
    if isinstance(statement, Learning | Inheritance):
        try:
            timestamp(statement.at)
        except OverflowError:
            raise Invalid("Its time is out of range.") from None
    if isinstance(statement, Learning):
        ids += [*statement.supersedes, *statement.sets_aside, *filter(None, [statement.project])]
    elif isinstance(statement, Inheritance):
        ids.append(statement.former)
    elif isinstance(statement, Mark):
        if bool(statement.of) == (statement.kind in _OF_NOTHING):
            raise Invalid("Its mark does not fit its kind.")
        ids += filter(None, [statement.of])
    if not _fits_its_feed(statement, mine=mine):
        raise Invalid("It belongs in another kind of feed.")
    if any(map(secrets.looks_secret, ids)):
        raise Invalid("One of its ids looks like a secret, which could never be masked.")
    body = fields(line)
    if isinstance(statement, Learning) and not body["args"].get("learning", "").strip():
        raise Invalid("It has no text.")
    if mine:
        return Arrival(line.name, writer, statement, body | {"machine": called})
    body = {key: value for key, value in body.items() if key not in ("project", "said_at")}
    return Arrival(line.name, writer, statement, body | {"writer": called})


def _fits_its_feed(statement: Statement, *, mine: bool) -> bool:
    """A teammate has no say in the owner's rules, or in any other project."""
    if isinstance(statement, Learning):
        return bool(statement.project) == mine
    if isinstance(statement, Mark):
        return mine or statement.kind in get_args(TeamMarkKind)
    return mine or not isinstance(statement, Inheritance)


def fields(line: Line) -> dict[str, Any]:
    """Its text, laid out as in the body of an event. Raises `Refusal`."""
    try:
        text = portable(line.text)
    except ValueError as error:
        raise Invalid(f"Its text is not valid: {excerpt(str(error))}.") from None
    args = {"learning": text.learning, "reason": text.reason}
    code = msgspec.json.decode(msgspec.json.encode(Code(text.commit or None, cites=text.cites)))
    more = {"task": text.task, "files": list(text.files), KEY: code}
    more |= {"project": text.project, "said_at": text.said_at}
    body: dict[str, Any] = Screening(screen=True).admit({"args": _filled(args), **_filled(more)})
    return body


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}
