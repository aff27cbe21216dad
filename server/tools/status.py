"""journal_status and journal_get, for an agent that has lost its context."""

import json
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, to_builtins

from projections import catalog, items
from projections.items import Item
from projections.learnings import learnings, rows, withholding
from projections.learnings.visible import Visible
from projections.systems import cycle, plans
from projections.systems.cycle import Ticket
from server.arguments.shapes import Id, Name, about
from server.learnings import render, standing
from server.learnings.briefing import latest_notes, open_work
from server.learnings.standing import Standing
from server.pipeline import ids, replies
from server.pipeline.call import Call, Decision, Look, Tool, View
from server.pipeline.stale import in_checkout
from server.pipeline.ticketing import InWorkspace, UnderTicket
from server.refusal import Invalid, Refusal, excerpt
from server.tools.cycle import age

_TICKETS, _PLANS = 20, 10
_COUNTED = 500
_LEAST_ROOM_FOR_THE_REST = 1000
_FRAME = ("kind", "id", "seq", "timestamp", "reasoning_ticket_id", "standing")
_WITHDRAWN = {
    "reverted": "It was withdrawn, so its text is not shown. `journal show` has the history, and "
    "restore_reasoning_transaction brings it back.",
    "forgotten": "A person had it forgotten, so its text is not shown.",
}


class ShowStatus(InWorkspace, UnderTicket, kw_only=True, frozen=True):
    agent: Name | None = None


class GetItem(UnderTicket, kw_only=True, frozen=True):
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


def _rule_row(call: Call, told: Standing, rule: Item) -> dict[str, Any]:
    earlier = [older.id for older in told.said_before(rule)]
    return _brief_row(call, rule) | ({"said_later_than": earlier} if earlier else {})


def _pin_row(call: Call, pin: Item) -> dict[str, Any]:
    row = rows.of(call.state, pin)
    teammate = {"pinned_by": row.pinned_by} if row.pinned_by else {}
    return _brief_row(call, pin) | {"author": row.author, **teammate, "owners_rule": not teammate}


class _Observed(NamedTuple):
    store: str
    latest: list[Item]


def _look_at_store(look: Look, args: ShowStatus) -> _Observed:
    latest = latest_notes(look.visible, look.place.root, _COUNTED)
    if in_checkout(look.place):
        look.stale.check([*standing.of(look.visible).shown, *latest])
    return _Observed(look.store.label, latest)


def _status(call: Call[_Observed], args: ShowStatus, decision: Decision) -> View:
    agent, visible = args.agent or "", call.visible
    work = open_work(call.state, call.place, agent, _COUNTED)
    as_they_are_now = (items.at(call.state, note.n) for note in call.observed.latest)
    told, latest = standing.of(visible), list(filter(visible.shows, as_they_are_now))
    lists = {
        "open_tickets": [_ticket_row(call, ticket, agent) for ticket in work.tickets[:_TICKETS]],
        "unfinished_plans": [_plan_row(call, plan) for plan in work.plans[:_PLANS]],
        "latest_learnings": [render.row(call.state, note, call.stale) for note in latest],
    }
    frame = {
        "store": call.observed.store,
        "workspace": call.place.in_replies,
        "project": call.place.project_path,
        "current_library": call.client.library,
    }
    pins_and_rules = {"pinned_learnings": [_pin_row(call, pin) for pin in told.pins]}
    if told.rules:
        pins_and_rules["rules"] = [_rule_row(call, told, rule) for rule in told.rules]
    # Pins and rules come whole, even if that takes the reply past the usual limit.
    room = max(replies.PAYLOAD_BYTES - replies.size(pins_and_rules), _LEAST_ROOM_FOR_THE_REST)
    notes = replies.fit(
        rest := frame | lists,
        (*render.TEXTS, "problem", "ready_steps"),
        *lists.values(),
        total=len(work.tickets) + len(work.plans) + len(latest),
        fix="These are the newest.",
        room=room,
    )
    if work.own and work.own.id not in call.client.tickets:
        notes.append("To resume your lane's ticket, call set_reasoning_budget with its task.")
    notes += [told.rules_heading] if told.rules else told.notes
    shown = [*told.shown, *work.plans[: len(lists["unfinished_plans"])]]
    shown += latest[: len(lists["latest_learnings"])]
    credit = call.place.checkout if work.own and not call.ticket else None
    return View(frame | pins_and_rules | rest, shown, notes, credit=credit)


def _look_at_item(look: Look, args: GetItem) -> None:
    found = (learnings.find(look.state, item.id) for item in _items(look.visible, args.id))
    look.stale.check(filter(None, found))


def _get(call: Call, args: GetItem, decision: Decision) -> View:
    visible = call.visible
    item, *namesakes = _items(visible, args.id)
    others = " and a ".join(namesake.kind for namesake in namesakes)
    notes = [f"A {others} has this id too; its own tool fetches it."] if others else []
    # A ticket's details have its reflection, which may be private to another user.
    details = catalog.details(withholding.private_to_others(visible), item)
    if item.kind == "learning" and (quotes := visible.quotes(item)):
        details["quotes"] = to_builtins(quotes)
    frame = {key: details[key] for key in _FRAME}
    if details["standing"] in _WITHDRAWN:
        notes.append(_WITHDRAWN[details["standing"]])
        return View(frame | {"status": details["standing"]}, notes=notes)
    learning = learnings.find(call.state, item.id) if item.kind == "ticket" else None
    if learning and learning not in visible:
        learning = None
    if learning and (why := _WITHDRAWN.get(learnings.status(call.state, learning))):
        details, learning = details | {"learning": None}, None
        notes.append(f"Its learning: {why}")
    if (learning or item).kind == "learning" and (stale := call.stale.get(item.id)):
        details = details | {"stale": to_builtins(stale)}
    if args.offset or replies.size(details) > replies.PAYLOAD_BYTES:
        rest = {k: value for k, value in details.items() if k not in frame and value is not None}
        details = frame | _page(_as_text(rest), args.offset)
    return View(details, [learning or item], notes)


def _items(visible: Visible, id_: str) -> list[Item]:
    named = ids.find_all(visible.state, id_)
    found = [item for item in named if item.n not in visible.private_to_others]
    if not found:
        raise Refusal(
            "not_found",
            f"No item has the id {excerpt(id_)}. Take an id from journal_status or from a search, "
            f"or at least its first {items.PREFIX_CHARACTERS} characters.",
        )
    live = [item for item in found if item.live]
    # A teammate's pin can keep a reflection showing when its ticket is reverted.
    reflection = None if live else visible.in_projects(None).find(found[0].id)
    return live or [reflection if reflection and reflection.live else found[0]]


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
        ShowStatus,
        present=_status,
        observe=_look_at_store,
        description="Open tickets, unfinished plans and latest learnings. Call it after losing "
        "your context.",
        effect="reads",
    ),
    Tool(
        "journal_get",
        GetItem,
        present=_get,
        observe=_look_at_item,
        description="Any item whole, by id: a ticket, learning, thought, plan, document or theory.",
        effect="reads",
    ),
]
