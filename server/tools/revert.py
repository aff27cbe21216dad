"""Revert and restore: the events that withdraw a ticket's work, and bring it back."""

from collections import Counter
from dataclasses import replace
from typing import Any

from journal.facts.cycle import TicketRestored, TicketReverted
from projections import catalog, items
from projections.items import Item
from projections.systems import cycle, shown
from server.arguments.shapes import Arguments, Id
from server.call import Call, Decision, Tool, View
from server.refusal import Refusal, excerpt
from server.tools.cycle import InWorkspace, own_ticket, still_showing


class Compensate(InWorkspace, kw_only=True, frozen=True):
    reasoning_ticket_id: Id
    reason: str | None = None


class ByPerson(Arguments, kw_only=True, frozen=True):
    reasoning_ticket_id: Id
    reason: str | None = None


def _tally(made: list[Item]) -> str:
    counts = Counter(catalog.noun(item) for item in made if catalog.KINDS[item.kind].tallied(item))
    listed = [f"{count} {noun}{'s' if count > 1 else ''}" for noun, count in counts.items()]
    return ", ".join(["the ticket", *listed])


def _revert(call: Call, args: Compensate | ByPerson) -> Decision:
    ticket = own_ticket(call, args.reasoning_ticket_id)
    return Decision([] if ticket.reverted else [TicketReverted()], ticket=ticket.id)


def _reverted(call: Call, args: Compensate | ByPerson, decision: Decision) -> View:
    ticket = cycle.need_ticket(call.state, call.ticket)
    if not decision.facts:
        return View(f"Ticket {ticket.id} is already reverted. Nothing changed.")
    audience = shown.audience(call.state, ticket.id)
    sentences = [
        f"Ticket {ticket.id} is reverted. Withdrawn: {_tally(items.under(call.state, ticket.id))}.",
        f"{audience} later ticket{'' if audience == 1 else 's'} had been shown it.",
    ]
    if cycle.superseded(call.state, ticket.id):
        sentences.append("What it superseded shows again, unless another learning supersedes that.")
    if twins := still_showing(call, [ticket.id]):
        sentences.append(twins.strip())
    if not ticket.closed:
        sentences.append("Its lane is free.")
    sentences.append("The history is kept, and restore_reasoning_transaction undoes this.")
    return View(" ".join(sentences))


def _restore(call: Call, args: Compensate | ByPerson) -> Decision:
    ticket = own_ticket(call, args.reasoning_ticket_id)
    if not ticket.reverted:
        return Decision(ticket=ticket.id)
    if not ticket.closed and (
        holder := cycle.lane_holder(call.state, ticket.checkout, ticket.agent)
    ):
        raise Refusal(
            "ticket_open",
            f"Ticket {ticket.id} was open, and its lane is now taken by {holder.id} "
            f"(“{excerpt(cycle.task(call.state, holder))}”). Restore it once that one is closed "
            "with log_reasoning_reflection.",
            ticket=ticket.id,
        )
    return Decision([TicketRestored()], ticket=ticket.id)


def _restored(call: Call, args: Compensate | ByPerson, decision: Decision) -> View:
    ticket = cycle.need_ticket(call.state, call.ticket)
    if not decision.facts:
        return View(f"Ticket {ticket.id} is not reverted. Nothing changed.")
    made = items.under(call.state, ticket.id)
    blocked = [item for item in made if item.kind == "document" and not item.live]
    back = [item for item in made if item not in blocked]
    sentences = [f"Ticket {ticket.id} is restored. Back: {_tally(back)}."]
    if blocked:
        names = excerpt(", ".join(item.id for item in blocked), 1000)
        sentences.append(f"These documents stay hidden, as their names have been taken: {names}.")
    if cycle.superseders(call.state, ticket.id):
        sentences.append("Its learning stays hidden, as a later one supersedes it.")
    if not ticket.closed:
        sentences.append("It is open again.")
    return View(" ".join(sentences))


TOOLS: list[Tool[Any]] = [
    Tool(
        "revert_reasoning_transaction",
        "Withdraw a ticket whose work was wrong: its learning, thoughts, plans and documents stop "
        "showing. History is kept.",
        Compensate,
        _revert,
        _reverted,
        idempotent=True,
        destructive=True,
        attaches=False,
    ),
    Tool(
        "restore_reasoning_transaction",
        "Undo a revert.",
        Compensate,
        _restore,
        _restored,
        idempotent=True,
        attaches=False,
    ),
]
REVERT_COMMAND = replace(TOOLS[0], name="revert", arguments=ByPerson)
RESTORE_COMMAND = replace(TOOLS[1], name="restore", arguments=ByPerson)
