"""Listing events. This reads the log alone, so it works on any log, at any size, at once."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from typing import Annotated

import typer

from cli.common import options, privacy, terminal
from cli.investigate import filters
from journal import reader
from journal.errors import LogDamaged
from journal.line import START, Event, Position
from journal.log import Log
from journal.store import find_store
from server.audit.event_filter import EventFilter
from server.text import display
from server.text.events import line, record

_FOLLOW_SECONDS = 0.2


def log(
    store: options.Store = None,
    workspace: options.Workspace = None,
    ticket: options.Ticket = None,
    tool: options.Tool = None,
    outcome: options.Outcome = None,
    since: options.Since = None,
    until: options.Until = None,
    limit: options.Limit = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on printing; with --json, as JSON Lines.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """List events, oldest first, reverted ones too.

    \b
    Examples:
      journal log --since 2h --outcome refused
      journal log --ticket 3f2a --json
      journal log --follow
    """
    journal = find_store(store)
    source, period = journal.existing_log(), filters.period(since, until)
    chosen = filters.of_events(
        store, workspace=workspace, ticket=ticket, tool=tool, outcome=outcome, within=period
    )
    events = listed(source, chosen, options.limit_of(limit, as_json and not follow), follow)
    events = map(privacy.as_shown_to_the_user(journal), events)
    if as_json and not follow:
        _print_array(events)
        return
    with suppress(KeyboardInterrupt):
        for event in events:
            terminal.say(display.as_json(record(event), indent=None) if as_json else line(event))


def _print_array(events: Iterable[Event]) -> None:
    separator = ""
    typer.echo("[", nl=False)
    try:
        for event in events:
            typer.echo(f"{separator}\n{display.as_json(record(event), indent=None)}", nl=False)
            separator = ","
    finally:
        typer.echo("\n]")


def listed(source: Log, chosen: EventFilter, limit: int | None, follow: bool) -> Iterator[Event]:
    """The newest `limit` chosen events, oldest first, and with `follow` those yet to come."""
    position = _before_the_newest(source, chosen, limit) if limit else START
    for attempt in count():
        for event in reader.whole_events(source, position):
            position = event.position
            if chosen.passes(event):
                yield event
        if attempt == 0 and (unknown := chosen.unknown_tool()):
            terminal.note(unknown)
        if not follow:
            return
        time.sleep(_FOLLOW_SECONDS)


def _before_the_newest(source: Log, chosen: EventFilter, limit: int) -> Position:
    """Where to read on from, to meet the newest `limit` chosen events."""
    # Damage near the end is named by the forward read, after the events before it.
    with suppress(LogDamaged):
        newest = list(islice(filter(chosen.passes, reader.newest_first(source)), limit + 1))
        if len(newest) > limit:
            terminal.note(f"The newest {limit} events; --limit 0 lists them all.")
            return newest[-1].position
    return START
