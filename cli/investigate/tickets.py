"""`journal tickets`."""

from dataclasses import replace
from itertools import islice
from typing import Annotated, Any

import typer

from cli.common import access, options, terminal
from cli.investigate import filters
from journal.line import short_id
from projections import catalog, items
from projections.snapshot import Snapshot
from projections.systems import cycle
from server.text import display


def tickets(
    store: options.Store = None,
    workspace: options.Workspace = None,
    status: Annotated[
        str | None, typer.Option(metavar="open|closed|reverted", help="Only those in this state.")
    ] = None,
    outcome: options.TicketOutcome = None,
    since: options.Since = None,
    until: options.Until = None,
    limit: options.Limit = None,
    at: options.At = None,
    as_json: options.Json = False,
) -> None:
    """List tickets, newest first.

    \b
    Examples:
      journal tickets --workspace . --status open
      journal tickets --outcome failure --since 7d
    """
    status = options.choice("--status", status, "open", "closed", "reverted")
    outcome = options.choice("--outcome", outcome, *options.OUTCOMES)
    period, most = filters.period(since, until), options.limit_of(limit, as_json)

    def listed(view: Snapshot) -> list[dict[str, Any]]:
        state = view.state
        selection = replace(filters.selection(state, store, workspace, period), outcome=outcome)
        chosen = (
            ticket
            for ticket in cycle.newest_tickets(state)
            if selection.takes(ticket) and status in (None, ticket.status)
        )
        newest = [items.need(state, "ticket", ticket.id) for ticket in islice(chosen, most)]
        return [catalog.details(state, item) for item in newest]

    rows = access.ask(store, listed, at)
    if as_json:
        terminal.say_json(rows)
    elif rows:
        terminal.table(["TICKET", "OPENED", "STATUS", "OUTCOME", "TASK"], list(map(_row, rows)))
        if len(rows) == most:
            terminal.note(f"The newest {most} tickets; --limit 0 lists them all.")
    else:
        terminal.note("No ticket matches.")


def _row(ticket: dict[str, Any]) -> list[object]:
    opened = display.when(ticket["timestamp"])
    return [short_id(ticket["id"]), opened, ticket["status"], ticket["outcome"], ticket["task"]]
