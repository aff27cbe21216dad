"""Listing events. This reads the log alone, so it works on any log, at any size, at once."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from typing import Annotated, Any

import typer

from cli import filters, options, privacy, terminal
from journal import reader
from journal.errors import LogDamaged
from journal.line import START, Event
from journal.log import Log
from journal.store import find_store

_GISTS = (
    "learning", "task_description", "query", "thought", "concern", "problem", "summary",
    "finalAnswer", "goal", "title", "name", "library_name", "theory_id", "id", "reason", "file",
    "outcome", "reasoning_ticket_id",
)  # fmt: skip
_FOLLOW_SECONDS = 0.2


def record(event: Event) -> dict[str, Any]:
    """An event as JSON values."""
    head = event.head
    return {
        "seq": head.seq,
        "ts": head.ts,
        "hash": event.hash,
        "actor": head.actor,
        "tool": head.tool,
        "outcome": head.outcome,
        "ticket": head.ticket,
        "facts": event.facts,
        "body": event.body,
    }


def gist(event: Event) -> str:
    """The text that says most about an event."""
    body = event.body
    args = found if isinstance(found := body.get("args"), dict) else {}
    given = [args.get(key) for key in _GISTS]
    if event.head.tool.startswith("learnings ") and "id" in args and "learning" not in args:
        given = [f"{str(args['id'])[:8]} {args.get('reason') or ''}"]
    tags = " ".join(str(fact.get("type")) for fact in event.facts)
    return next((text for text in (body.get("error"), *given) if isinstance(text, str)), tags)


def line(event: Event) -> str:
    head = event.head
    tool = head.tool.replace("containerized_reasoning_mcp_", "…")
    columns = (
        f"{terminal.when(head.ts)}  {tool:<29} {head.outcome:<7} {(head.ticket or '-')[:8]:<8}"
    )
    user = event.body.get("user")
    who = f"{terminal.one_line(user, 24)}: " if isinstance(user, str) else ""
    return f"{head.seq:>6}  {columns}  {who}{terminal.one_line(gist(event), 70)}".replace("\n", " ")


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
