"""The options that several commands share."""

import re
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from cli.common import terminal
from journal import JournalError, known_logs
from journal.line import Event, timestamp
from journal.store import find_store

OUTCOMES = ("success", "failure", "abandoned")
_AGO = re.compile(r"([0-9]{1,5})([smhdw])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_UNIT_BY_DIGITS = {0: "days", 2: "hours", 4: "minutes"}
"""The smallest unit in a time of day with so many digits."""
_USUAL_LIMIT = 50
_TIME_HELP = "an ISO date or time (UTC unless it says otherwise), or an age such as 2h or 7d"


def _warn_of_lost_log(context: typer.Context, location: str | None) -> str | None:
    """Warn if the store's log is gone. Typer calls this for every command with --store.

    A server warns in a reply instead, since clients hide its standard error. The doctor has a
    check.
    """
    if context.command.name not in ("serve", "doctor"):
        with suppress(JournalError):  # The command reports a store that it cannot find.
            store = find_store(location)
            with closing(store.log):
                if warning := known_logs.warn_once(store):
                    terminal.warn([warning])
    return location


Store = Annotated[
    str | None,
    typer.Option(
        "--store",
        metavar="STORE",
        callback=_warn_of_lost_log,
        help="A folder or postgresql:// URL. Default: $REASONING_STORAGE, else "
        "~/.reasoning_storage.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
At = Annotated[
    str | None, typer.Option(metavar="SEQ|TIME", help=f"As it was at this seq, or at {_TIME_HELP}.")
]
Workspace = Annotated[str | None, typer.Option(metavar="PATH", help="Only this project.")]
Project = Annotated[
    str | None, typer.Option("--workspace", metavar="PATH", help="Default: the current folder.")
]
AllProjects = Annotated[bool, typer.Option("--all-projects", help="Of every project.")]
Ticket = Annotated[str | None, typer.Option(metavar="ID", help="Only this ticket.")]
Tool = Annotated[str | None, typer.Option(metavar="NAME", help="Only calls of this tool.")]
Outcome = Annotated[
    str | None,
    typer.Option(
        metavar="WORD",
        help="Only calls that ended so: ok, refused, invalid, error, success, failure, abandoned.",
    ),
]
Since = Annotated[str | None, typer.Option(metavar="TIME", help=f"Not before {_TIME_HELP}.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Not after this time.")]
Limit = Annotated[
    int | None,
    typer.Option(
        "--limit",
        "-n",
        min=0,
        max=10**9,
        help="The newest N; 0 for all. Default: 50, or all with --json.",
    ),
]
TicketOutcome = Annotated[
    str | None,
    typer.Option(
        "--outcome",
        metavar="success|failure|abandoned",
        help="Only tickets, or in a search learnings, that ended so.",
    ),
]
Both = Annotated[
    bool, typer.Option("--both", help="If it is inherited, change it in its former project too.")
]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the record.")]
KeepSecrets = Annotated[
    bool,
    typer.Option(
        "--no-secret-screening", help="Store text as it is, even what looks like a secret."
    ),
]


def limit_of(limit: int | None, as_json: bool) -> int | None:
    """How many rows --limit asks for, or None for all. JSON is never cut unasked."""
    if limit is None:
        return None if as_json else _USUAL_LIMIT
    return None if limit == 0 else limit


def time_of(text: str, *, end: bool = False) -> str:
    """A date, a time or an age such as 2h, as an event's head would have it.

    With `end`, a day, a minute or a second stands for its last moment.
    """
    try:
        if ago := _AGO.fullmatch(text):
            count, unit = ago.groups()
            return timestamp(datetime.now(UTC) - timedelta(**{_UNITS[unit]: int(count)}))
        moment = datetime.fromisoformat(text)
        if end and "." not in text:
            time_of_day = re.split("[Zz+-]", text[len("2026-01-31T") :])[0]
            unit = _UNIT_BY_DIGITS.get(len(time_of_day.replace(":", "")), "seconds")
            moment += timedelta(**{unit: 1})
            moment -= timedelta(microseconds=1)
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"{text!r} is not a time. Give {_TIME_HELP}.") from None


def stop_at(at: str | None) -> Callable[[Event], bool] | None:
    """A test for whether an event comes after the point that --at names. None without --at."""
    if at is None:
        return None
    if at.isdecimal():
        return lambda event: event.head.seq > int(at)
    last = time_of(at, end=True)
    return lambda event: event.head.ts > last


def choice(option: str, value: str | None, *choices: str) -> str | None:
    """An option's value in lower case. Any but one of the choices is a usage error."""
    if value is not None and value.lower() not in choices:
        raise typer.BadParameter(f"{option} takes {', '.join(choices)}; not {value!r}.")
    return value.lower() if value else None
