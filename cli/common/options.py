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
_LAST_UNIT = {0: "days", 2: "hours", 4: "minutes"}
_TIME_HELP = "an ISO date or time (UTC unless it says otherwise), or an age such as 2h or 7d"


def _warn_of_lost_log(context: typer.Context, location: str | None) -> str | None:
    """Clients hide a server's standard error, so it warns in a reply. The doctor has a check."""
    if context.command.name not in ("serve", "doctor"):
        with suppress(JournalError):  # The command reports a store that it cannot find.
            store = find_store(location)
            with closing(store.log):
                terminal.warn(filter(None, [known_logs.warn_once(store)]))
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
    """A script is never handed a list that was cut without its asking."""
    return (None if as_json else 50) if limit is None else limit or None


def time_of(text: str, *, end: bool = False) -> str:
    """As a head writes it. With `end`, a day, a minute or a second stands for its last moment."""
    try:
        if ago := _AGO.fullmatch(text):
            return timestamp(datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])}))
        moment = datetime.fromisoformat(text)
        if end and "." not in text:
            clock = re.split("[Zz+-]", text[11:])[0]
            moment += timedelta(**{_LAST_UNIT.get(len(clock.replace(":", "")), "seconds"): 1})
            moment -= timedelta(microseconds=1)
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"{text!r} is not a time. Give {_TIME_HELP}.") from None


def stop_at(at: str | None) -> Callable[[Event], bool] | None:
    """Whether an event comes after the point that `--at` names."""
    if at is None:
        return None
    if at.isdecimal():
        return lambda event: event.head.seq > int(at)
    last = time_of(at, end=True)
    return lambda event: event.head.ts > last


def choice(option: str, given: str | None, *choices: str) -> str | None:
    if given is not None and given.lower() not in choices:
        raise typer.BadParameter(f"{option} takes {', '.join(choices)}; not {given!r}.")
    return given.lower() if given else None
