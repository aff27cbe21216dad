"""`journal search`."""

from typing import Annotated, Any

import typer

from cli.common import access, options, terminal
from journal.line import short_id
from journal.store import find_store
from projections import catalog, items
from projections.learnings.visible import Visible
from projections.search.results import Hit, Scope
from projections.snapshot import Snapshot


def search(
    query: Annotated[
        list[str], typer.Argument(metavar="QUERY", help="Plain words; typos are fine.")
    ],
    store: options.Store = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--kind",
            metavar="KIND",
            help="Only one kind, such as learning, thought, plan or theory.",
        ),
    ] = None,
    workspace: options.Workspace = None,
    ticket: options.Ticket = None,
    outcome: options.TicketOutcome = None,
    since: options.Since = None,
    until: options.Until = None,
    hidden: Annotated[
        bool, typer.Option("--all", help="Also what is reverted or superseded.")
    ] = False,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many.")] = 10,
    at: options.At = None,
    as_json: options.Json = False,
) -> None:
    """Search every kind of item, best first.

    \b
    Examples:
      journal search database conect error
      journal search retry --kind learning --workspace . --all
    """
    groups = catalog.groups()
    kind = options.choice("--kind", kind, *groups)
    kinds = groups[kind] if kind else ()
    outcome = options.choice("--outcome", outcome, *options.OUTCOMES)
    first = options.time_of(since) if since else None
    last = options.time_of(until, end=True) if until else None

    def run_search(view: Snapshot) -> tuple[int, list[dict[str, Any]]]:
        state = view.state
        place = access.workspace_in(state, workspace, store) if workspace else None
        visible = access.visible_in(state, find_store(store), place)
        ticket_id = access.item_named(state, ticket, "ticket").id if ticket else None
        only = None
        if workspace or ticket_id or first or last:
            only = tuple(
                n
                for project in visible.projects or [None]
                for n in items.numbers_made(state, project, ticket_id, first, last)
            )
        scope = Scope(kinds, tag=outcome, hidden_too=hidden, only=only)
        results = view.searcher().anything(" ".join(query), scope, limit, visible)
        for note in results.notes:
            terminal.note(note)
        return results.searched, [_as_json(visible, hit) for hit in results.hits]

    searched, rows = access.ask(store, run_search, at)
    if as_json:
        terminal.say_json(rows)
    elif rows:
        terminal.table(["KIND", "ID", "TEXT"], [_cells(row) for row in rows])
    else:
        more = "" if hidden else " --all adds what is reverted or superseded."
        terminal.note(f"Nothing matched among {searched} items.{more}")


def _as_json(visible: Visible, hit: Hit) -> dict[str, Any]:
    state, item = visible.state, hit.item
    return {
        "kind": item.kind,
        "id": item.id,
        "score": round(hit.score, 4),
        "standing": visible.status(item)
        if item.kind == "learning"
        else catalog.status(state, item),
        "timestamp": item.ts,
        "reasoning_ticket_id": item.ticket,
        "text": catalog.summary(state, item),
    }


def _cells(row: dict[str, Any]) -> list[str]:
    """A hit's line in the table. Only the id of a ticket or a learning can be shortened."""
    id_ = short_id(row["id"]) if row["kind"] in ("ticket", "learning") else row["id"]
    text = row["text"] if row["standing"] == "live" else f"({row['standing']}) {row['text']}"
    return [row["kind"], id_, text]
