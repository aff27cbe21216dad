"""The tools that give an agent its bearings back."""

import json
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from journal import legacy_store
from projections import catalog, items
from projections.items import Item
from projections.systems import cycle, plans
from projections.systems.cycle import Ticket
from server import replies
from server.arguments.shapes import Arguments, Id, Name, about
from server.call import Call, Decision, Tool
from server.refusal import Invalid, Refusal, excerpt
from server.tools.cycle import InWorkspace, age, learning_row

_TICKETS, _PLANS, _LEARNINGS = 20, 10, 5
_COUNTED = 500
_FRAME = ("kind", "id", "seq", "timestamp", "reasoning_ticket_id", "standing")


class Status(InWorkspace, kw_only=True, frozen=True):
    agent: Name | None = None


class Get(Arguments, kw_only=True, frozen=True):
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


def _status(call: Call, args: Status) -> Decision:
    state, project, agent = call.state, call.place.project, args.agent or ""
    own = cycle.lane_holder(state, call.place.checkout, agent)
    others = [each for each in cycle.open_in_project(state, project, _COUNTED) if each != own]
    tickets = [own, *others] if own else others
    unfinished = plans.unfinished(state, project, _COUNTED)
    distinct: dict[int | None, Item] = {}
    newest = items.latest(state, "learning", project, _COUNTED)
    # By time, because an import brings old ones last.
    for each in sorted(newest, key=lambda each: each.ts, reverse=True):
        distinct.setdefault(each.number, each)
    learnings = list(distinct.values())[:_LEARNINGS]
    total = len(tickets) + len(unfinished) + len(learnings)
    lists = {
        "open_tickets": [_ticket_row(call, each, agent) for each in tickets[:_TICKETS]],
        "unfinished_plans": [_plan_row(call, each) for each in unfinished[:_PLANS]],
        "latest_learnings": [learning_row(call, each) for each in learnings],
    }
    reply = {
        "store": call.store,
        "workspace": call.place.project_path,
        "current_library": call.client.library,
        **lists,
    }
    texts = ("task", "problem", "learning", "ready_steps")
    replies.fit(call, reply, texts, *lists.values(), total=total, mend="These are the newest.")
    call.show(unfinished[: len(lists["unfinished_plans"])])
    call.show(learnings[: len(lists["latest_learnings"])])
    if own and own.id not in call.client.tickets:
        call.notes.append("To resume your lane's ticket, call set_reasoning_budget with its task.")
    if advice := legacy_store.advice(Path(call.store), lambda id_: cycle.ticket(state, id_)):
        call.notes.append(advice)
    return Decision(reply, credit=call.place.checkout if own and not call.ticket else None)


def _get(call: Call, args: Get) -> Decision:
    item = _item(call, args.id)
    details = catalog.details(call.state, item)
    frame = {key: details[key] for key in _FRAME}
    if details["standing"] == "reverted":
        call.notes.append(
            "It was withdrawn with its ticket, so its text is not shown. `journal show` has the "
            "history, and restore_reasoning_transaction brings it back."
        )
        return Decision(frame | {"status": "reverted"})
    learning = items.find(call.state, "learning", item.id) if item.kind == "ticket" else None
    call.show([learning or item])
    if not args.offset and replies.size(details) <= replies.PAYLOAD_BYTES:
        return Decision(details)
    rest = {key: value for key, value in details.items() if key not in frame and value is not None}
    return Decision(frame | _page(_as_text(rest), args.offset))


def _item(call: Call, id_: str) -> Item:
    found = items.matching(call.state, id_)
    found = [item for item in found if item.live] or found[:1]
    if not found:
        raise Refusal(
            "not_found",
            f"No item has the id {excerpt(id_)}. Take an id from journal_status or from a search.",
        )
    if len({item.id for item in found}) > 1:
        listed = ", ".join(item.id for item in found)
        raise Refusal("ambiguous", f"Several ids start so: {listed}. Pass a whole one.")
    if len(found) > 1:
        others = " and a ".join(item.kind for item in found[1:])
        call.notes.append(f"A {others} has this id too; its own tool fetches it.")
    return found[0]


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
        "Open tickets, unfinished plans and latest learnings. Call it after losing your context.",
        Status,
        _status,
        writes=False,
    ),
    Tool(
        "journal_get",
        "Any item whole, by id: a ticket, thought, plan, document or theory. Long ones are paged.",
        Get,
        _get,
        writes=False,
    ),
]
