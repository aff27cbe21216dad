"""`journal show`."""

from typing import Annotated, Any

import msgspec
import typer

from cli.common import access, options, terminal
from cli.investigate.narration import fate_of
from journal import limits
from journal.line import short_id
from projections import catalog, items
from projections.audit.asides import Asides
from projections.learnings import learnings, rules
from projections.state import State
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
    details, history = access.ask(store, lambda view: _look_up(view.state, id_), at)
    if as_json:
        terminal.say_json(details)
        return
    is_learning = details.get("kind") == "learning"
    told_apart = ("events", "quotes", "learning_id") if is_learning else ("events",)
    if details.get("kind") in ("learning", "ticket") and "set_aside" in details:
        details["set_aside"] = "\n".join(map(fate_of, details["set_aside"]))
    terminal.fields({key: value for key, value in details.items() if key not in told_apart})
    if is_learning and "quotes" in details:
        terminal.say("\nWhat the user said", bold=True)
        for quote in details["quotes"]:
            words = quoted(quote["text"], limits.QUOTE_CHARACTERS)
            terminal.say(f"  {quote['at'][:10]}, session {short_id(quote['session'])}: {words}")
    if history:
        terminal.say("\nHistory", bold=True)
        terminal.say("\n".join(history))


def _look_up(state: State, id_: str) -> tuple[dict[str, Any], list[str]]:
    """The fields of an item or an event, and a line for each event of the item's history."""
    if _is_a_seq(state, id_):
        return events.record(state.event(int(id_))), []
    item = access.item_named(state, id_)
    details = catalog.details(state, item)
    if item.kind not in ("ticket", "learning"):
        return details, []
    turning_points = []
    if learning := learnings.find(state, item.id):
        turning_points = learnings.turning_points(state, learning)
        if asides := Asides(state).of(learning):
            details["set_aside"] = asides
            turning_points = sorted({*turning_points, *(aside.since for aside in asides)})
        if quotes := rules.quotes(state, learning, None):
            details["quotes"] = msgspec.to_builtins(quotes)
    seqs = state.seqs_under(item.id) if item.kind == "ticket" else turning_points
    history = [events.line(state.event(seq)) for seq in sorted({*seqs, *turning_points})]
    return details | {"events": seqs}, history


def _is_a_seq(state: State, id_: str) -> bool:
    """Eight digits are the start of a ticket's id as lists print it, long before they are a seq."""
    if not (id_.isdecimal() and len(id_) < 8 and state.has_event(int(id_))):
        return False
    return not any(item.id == id_ for item in items.matching(state, id_))
