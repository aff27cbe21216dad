"""`journal tickets`."""

from itertools import islice
from typing import Annotated, Any

import typer

from cli.common import access, options, terminal
from projections import catalog, items
from projections.snapshot import Snapshot
from projections.systems import cycle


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
    first = options.time_of(since) if since else None
    last = options.time_of(until, end=True) if until else None
    most = options.limit_of(limit, as_json)

    def listed(view: Snapshot) -> list[dict[str, Any]]:
        projects = access.workspace_in(view.state, workspace, store).linked if workspace else None
        chosen = (
            each
            for each in cycle.newest_tickets(view.state)
            if (projects is None or each.project in projects)
            and status in (None, each.status)
            and outcome in (None, each.outcome)
            and (first or each.ts) <= each.ts <= (last or each.ts)
        )
        found = (items.need(view.state, "ticket", each.id) for each in islice(chosen, most))
        return [catalog.details(view.state, item) for item in found]

    rows = access.ask(store, listed, at)
    if as_json:
        terminal.say_json(rows)
    elif rows:
        terminal.table(
            ["TICKET", "OPENED", "STATUS", "OUTCOME", "TASK"],
            [
                [r["id"][:8], terminal.when(r["timestamp"]), r["status"], r["outcome"], r["task"]]
                for r in rows
            ],
        )
        if len(rows) == most:
            terminal.note(f"The newest {most} tickets; --limit 0 lists them all.")
    else:
        terminal.note("No ticket matches.")
