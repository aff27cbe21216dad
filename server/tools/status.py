"""journal_status and journal_get, for an agent that has lost its context."""

import json
from typing import Annotated, Any

from msgspec import Meta, to_builtins

from projections import catalog, items
from projections.items import Item
from projections.learnings import learnings, rows
from projections.learnings.rules import of_other_users
from projections.state import State
from projections.systems import cycle, plans
from projections.systems.cycle import Ticket
from server import ids, replies
from server.arguments.shapes import Id, Name, about
from server.call import Call, Decision, Look, Tool, View
from server.learnings import render
from server.learnings.briefing import Briefing, briefing
from server.learnings.rules import Briefed
from server.refusal import Invalid, Refusal, excerpt
from server.stale import in_checkout
from server.ticketing import InWorkspace, UnderTicket
from server.tools.cycle import age

_TICKETS, _PLANS = 20, 10
_COUNTED = 500
_PINS_AND_RULES_BYTES = 7000
_FRAME = ("kind", "id", "seq", "timestamp", "reasoning_ticket_id", "standing")
_WITHDRAWN = {
    "reverted": "It was withdrawn, so its text is not shown. `journal show` has the history, and "
    "restore_reasoning_transaction brings it back.",
    "forgotten": "A person had it forgotten, so its text is not shown.",
}


class Status(InWorkspace, UnderTicket, kw_only=True, frozen=True):
    agent: Name | None = None


class Get(UnderTicket, kw_only=True, frozen=True):
    id: Id
    offset: Annotated[int, Meta(ge=0), about("A reply's next_offset")] = 0


def _ticket_row(call: Call, ticket: Ticket, agent: str) -> dict[str, Any]:
    return {
        "reasoning_ticket_id": ticket.id,
        "task": cycle.task(call.state, ticket),
        "agent": ticket.agent or None,
        "age": age(call, ticket),
        "in_your_lane": (ticket.checkout, ticket.agent) == (call.place.checkout, agent),
        "researched": ticket.researched is not None,
        "token_budget": ticket.budget,
        "tokens_spent": ticket.spent,
    }


def _plan_row(call: Call, item: Item) -> dict[str, Any]:
    plan = plans.plan(call.state, item)
    return {
        "sessionId": item.id,
        "problem": plans.problem(call.state, item),
        "status": plan.status,
        "ready_steps": [step.id for step in plan.ready],
        "reasoning_ticket_id": item.ticket,
    }


def _brief_row(call: Call, learning: Item) -> dict[str, Any]:
    row = {"learning_id": learning.id, "learning": learnings.text(call.state, learning)}
    is_stale = call.stale.get(learning.id)
    return row | ({"stale": render.brief_stale(learning, call.stale)} if is_stale else {})


def _pin_row(call: Call, pin: Item) -> dict[str, Any]:
    row = rows.of(call.state, pin)
    teammate = {"pinned_by": row.pinned_by} if row.pinned_by else {}
    return _brief_row(call, pin) | {"author": row.author, **teammate, "owners_rule": not teammate}


def _rules_that_fit(call: Call, of: Briefing) -> Briefed:
    """Beside the pins, with room left for open work."""
    room = _PINS_AND_RULES_BYTES - replies.size([_pin_row(call, each) for each in of.pins.shown])
    briefed = of.rules
    while briefed.shown and replies.size([_brief_row(call, e) for e in briefed.shown]) > room:
        briefed = briefed.shorter()
    return briefed


def _look_at_store(look: Look, args: Status) -> str:
    """Returns the store's name."""
    if in_checkout(look.place):
        of = briefing(look.state, look.place, args.agent or "", _COUNTED)
        look.stale.check([*of.pins.shown, *of.rules.shown, *of.learnings])
    return look.store.label


def _status(call: Call[str], args: Status, decision: Decision) -> View:
    agent = args.agent or ""
    of = briefing(call.state, call.place, agent, _COUNTED)
    lists = {
        "open_tickets": [_ticket_row(call, each, agent) for each in of.tickets[:_TICKETS]],
        "unfinished_plans": [_plan_row(call, each) for each in of.plans[:_PLANS]],
        "latest_learnings": [render.row(call.state, each, call.stale) for each in of.learnings],
    }
    briefed = _rules_that_fit(call, of)
    rules = [_brief_row(call, each) for each in briefed.shown]
    reply = {
        "store": call.observed,
        "workspace": call.place.in_replies,
        "project": call.place.project_path,
        "current_library": call.client.library,
        "pinned_learnings": [_pin_row(call, each) for each in of.pins.shown],
        **({"rules": rules} if rules else {}),
        **lists,
    }
    texts = (*render.TEXTS, "problem", "ready_steps")
    total = len(of.tickets) + len(of.plans) + len(of.learnings)
    notes = replies.fit(reply, texts, *lists.values(), total=total, fix="These are the newest.")
    if of.own and of.own.id not in call.client.tickets:
        notes.append("To resume your lane's ticket, call set_reasoning_budget with its task.")
    notes += [*of.pins.notes, *([briefed.heading] if rules or briefed.left_out else [])]
    shown = [*of.pins.shown, *briefed.shown, *of.plans[: len(lists["unfinished_plans"])]]
    shown += of.learnings[: len(lists["latest_learnings"])]
    credit = call.place.checkout if of.own and not call.ticket else None
    return View(reply, shown, notes, credit=credit)


def _look_at_item(look: Look, args: Get) -> None:
    found = (learnings.find(look.state, each.id) for each in _items(look.state, args.id))
    look.stale.check(filter(None, found))


def _get(call: Call, args: Get, decision: Decision) -> View:
    item, *namesakes = _items(call.state, args.id)
    others = " and a ".join(each.kind for each in namesakes)
    notes = [f"A {others} has this id too; its own tool fetches it."] if others else []
    details = catalog.details(call.state, item)
    frame = {key: details[key] for key in _FRAME}
    if details["standing"] in _WITHDRAWN:
        notes.append(_WITHDRAWN[details["standing"]])
        return View(frame | {"status": details["standing"]}, notes=notes)
    learning = learnings.find(call.state, item.id) if item.kind == "ticket" else None
    if learning and (why := _WITHDRAWN.get(learnings.status(call.state, learning))):
        details, learning = details | {"learning": None}, None
        notes.append(f"Its learning: {why}")
    if (learning or item).kind == "learning" and (stale := call.stale.get(item.id)):
        details = details | {"stale": to_builtins(stale)}
    if args.offset or replies.size(details) > replies.PAYLOAD_BYTES:
        rest = {k: value for k, value in details.items() if k not in frame and value is not None}
        details = frame | _page(_as_text(rest), args.offset)
    return View(details, [learning or item], notes)


def _items(state: State, id_: str) -> list[Item]:
    others = of_other_users(state)
    found = [each for each in ids.find_all(state, id_) if each.n not in others]
    if not found:
        raise Refusal(
            "not_found",
            f"No item has the id {excerpt(id_)}. Take an id from journal_status or from a search, "
            f"or at least its first {items.PREFIX_CHARACTERS} characters.",
        )
    return [item for item in found if item.live] or found[:1]


def _as_text(fields: dict[str, Any]) -> str:
    return "\n".join(
        f"{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in fields.items()
    )


def _page(text: str, offset: int) -> dict[str, Any]:
    if offset > len(text):
        raise Invalid(
            f"`offset` is past the end, at {len(text)}. Pass the last reply's next_offset."
        )
    room = replies.PAYLOAD_BYTES - 1000
    page = text[offset : offset + room]
    while (size := replies.size(page)) > room:
        page = page[: len(page) * room // size - 1]
    end = offset + len(page)
    return {
        "text": page,
        "offset": offset,
        "next_offset": end if end < len(text) else None,
        "total_characters": len(text),
    }


TOOLS: list[Tool[Any]] = [
    Tool(
        "journal_status",
        Status,
        present=_status,
        observe=_look_at_store,
        description="Open tickets, unfinished plans and latest learnings. Call it after losing "
        "your context.",
        effect="reads",
    ),
    Tool(
        "journal_get",
        Get,
        present=_get,
        observe=_look_at_item,
        description="Any item whole, by id: a ticket, learning, thought, plan, document or theory.",
        effect="reads",
    ),
]
