"""`journal search`."""

from typing import Annotated, Any

import typer

from cli.common import access, options, terminal
from journal.line import short_id
from journal.store import find_store
from projections import catalog, items
from projections.items import Item
from projections.learnings.visible import Visible
from projections.search.results import Scope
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
    kinds = groups.get(options.choice("--kind", kind, *groups) or "", ())
    outcome = options.choice("--outcome", outcome, *options.OUTCOMES)
    first = options.time_of(since) if since else None
    last = options.time_of(until, end=True) if until else None

    def found(view: Snapshot) -> tuple[int, list[dict[str, Any]]]:
        state = view.state
        place = access.workspace_in(state, workspace, store) if workspace else None
        visible = access.visible_in(state, find_store(store), place)
        narrowing = (
            access.item_named(state, ticket, "ticket").id if ticket else None,
            first,
            last,
        )
        made = (
            n
            for each in visible.projects or [None]
            for n in items.numbers_made(state, each, *narrowing)
        )
        only = tuple(made) if workspace or any(narrowing) else None
        scope = Scope(kinds, tag=outcome, hidden_too=hidden, only=only)
        result = view.searcher().anything(" ".join(query), scope, limit, visible)
        for note in result.notes:
            terminal.note(note)
        return result.searched, [
            {
                "kind": hit.item.kind,
                "id": hit.item.id,
                "score": round(hit.score, 4),
                "standing": _standing(visible, hit.item),
                "timestamp": hit.item.ts,
                "reasoning_ticket_id": hit.item.ticket,
                "text": catalog.summary(state, hit.item),
            }
            for hit in result.hits
        ]

    searched, rows = access.ask(store, found, at)
    if as_json:
        terminal.say_json(rows)
    elif rows:
        terminal.table(
            ["KIND", "ID", "TEXT"],
            [[r["kind"], _short(r), _marked(r)] for r in rows],
        )
    else:
        more = "" if hidden else " --all adds what is reverted or superseded."
        terminal.note(f"Nothing matched among {searched} items.{more}")


def _standing(visible: Visible, item: Item) -> str:
    return visible.status(item) if item.kind == "learning" else catalog.status(visible.state, item)


def _short(row: dict[str, Any]) -> str:
    return str(short_id(row["id"]) if row["kind"] in ("ticket", "learning") else row["id"])


def _marked(row: dict[str, Any]) -> str:
    return str(row["text"] if row["standing"] == "live" else f"({row['standing']}) {row['text']}")
