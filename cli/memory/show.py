"""`journal show`."""

from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, options, terminal
from journal import limits
from projections import catalog, items
from projections.learnings import learnings, rules
from projections.snapshot import Snapshot
from server.text import events
from server.text.quoting import quoted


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
        return events.record(state.event(int(id_))), []
    item = access.item_named(state, id_)
    details = catalog.details(state, item)
    if item.kind not in ("ticket", "learning"):
        return details, []
    learning = learnings.find(state, item.id)
    if learning and (quotes := rules.quotes(state, learning, None)):
        details["quotes"] = msgspec.to_builtins(quotes)
    points = learnings.turning_points(state, learning) if learning else []
    seqs = state.seqs_under(item.id) if item.kind == "ticket" else points
    lines = [events.line(state.event(seq)) for seq in sorted({*seqs, *points})]
    return details | {"events": seqs}, lines
