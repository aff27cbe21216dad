"""Looking at what the log has come to."""

from itertools import islice
from typing import Annotated, Any

import msgspec
import typer

from cli import access, history, options, terminal
from journal import limits
from journal.store import find_store
from projections import catalog, items
from projections.items import Item
from projections.learnings import learnings, rules
from projections.learnings.visible import Visible
from projections.search.results import Scope
from projections.snapshot import Snapshot
from projections.systems import cycle
from server.quoting import quoted

TicketOutcome = Annotated[
    str | None,
    typer.Option(
        "--outcome",
        metavar="success|failure|abandoned",
        help="Only tickets, or in a search learnings, that ended so.",
    ),
]


def show(
    id_: Annotated[str, typer.Argument(metavar="ID", help="An id, its start, or an event's seq.")],
    store: options.Store = None,
    at: options.At = None,
    as_json: options.Json = False,
) -> None:
    """Show one item whole, even a reverted one, or one event.

    \b
    Examples:
      journal show 3f2a
      journal show 42 --json
    """
    details, lines = access.ask(store, lambda view: _shown(view, id_), at)
    if as_json:
        terminal.say_json(details)
        return
    is_learning = details.get("kind") == "learning"
    quotes = msgspec.to_builtins(details.get("quotes", ())) if is_learning else ()
    apart = ("events", "quotes", "learning_id") if is_learning else ("events",)
    terminal.fields({key: value for key, value in details.items() if key not in apart})
    if quotes:
        terminal.say("\nWhat the user said", bold=True)
        for each in quotes:
            said = quoted(each["text"], limits.QUOTE_CHARACTERS)
            terminal.say(f"  {each['at'][:10]}, session {each['session'][:8]}: {said}")
    if lines:
        terminal.say("\nHistory", bold=True)
        terminal.say("\n".join(lines))


def _shown(view: Snapshot, id_: str) -> tuple[dict[str, Any], list[str]]:
    state = view.state
    # Eight digits are the start of a ticket's id as lists print it, long before they are a seq.
    is_seq = id_.isdecimal() and len(id_) < 8 and state.has_event(int(id_))
    if is_seq and not any(item.id == id_ for item in items.matching(state, id_)):
        return history.record(state.event(int(id_))), []
    item = access.item_named(state, id_)
    details = catalog.details(state, item)
    if item.kind not in ("ticket", "learning"):
        return details, []
    learning = learnings.find(state, item.id)
    if learning and (quotes := rules.quotes(state, learning, None)):
        details["quotes"] = msgspec.to_builtins(quotes)
    points = learnings.turning_points(state, learning) if learning else []
    seqs = state.seqs_under(item.id) if item.kind == "ticket" else points
    lines = [history.line(state.event(seq)) for seq in sorted({*seqs, *points})]
    return details | {"events": seqs}, lines


def tickets(
    store: options.Store = None,
    workspace: options.Workspace = None,
    status: Annotated[
        str | None, typer.Option(metavar="open|closed|reverted", help="Only those in this state.")
    ] = None,
    outcome: TicketOutcome = None,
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
    outcome: TicketOutcome = None,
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
    return str(row["id"][:8] if row["kind"] in ("ticket", "learning") else row["id"])


def _marked(row: dict[str, Any]) -> str:
    return str(row["text"] if row["standing"] == "live" else f"({row['standing']}) {row['text']}")
