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
from journal.line import START, Event
from journal.log import Log
from journal.store import find_store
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
    source = (found := find_store(store)).existing_log()
    chosen = filters.build(
        store,
        workspace=workspace,
        ticket=ticket,
        tool=tool,
        outcome=outcome,
        since=since,
        until=until,
    )
    events = listed(source, chosen, options.limit_of(limit, as_json and not follow), follow)
    events = map(privacy.as_shown_to_the_user(found), events)
    if as_json and not follow:
        _print_array(events)
        return
    with suppress(KeyboardInterrupt):
        for event in events:
            terminal.say(terminal.as_json(record(event), indent=None) if as_json else line(event))


def _print_array(events: Iterable[Event]) -> None:
    separator = ""
    typer.echo("[", nl=False)
    try:
        for event in events:
            typer.echo(f"{separator}\n{terminal.as_json(record(event), indent=None)}", nl=False)
            separator = ","
    finally:
        typer.echo("\n]")


def listed(source: Log, chosen: filters.Filter, limit: int | None, follow: bool) -> Iterator[Event]:
    seen = START
    if limit:
        # Damage near the end is named by the forward read below, after the events before it.
        with suppress(LogDamaged):
            found = list(islice(filter(chosen.passes, reader.newest_first(source)), limit + 1))
            if len(found) > limit:
                terminal.note(f"The newest {limit} events; --limit 0 lists them all.")
                seen = found[-1].position
    for round_ in count():
        for event in reader.whole_events(source, seen):
            seen = event.position
            if chosen.passes(event):
                yield event
        if round_ == 0 and (unknown := chosen.unknown_tool()):
            terminal.note(unknown)
        if not follow:
            return
        time.sleep(_FOLLOW_SECONDS)
