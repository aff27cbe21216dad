"""Which ticket a call belongs to, and what working under one demands."""

from typing import Annotated

from journal.facts import Fact
from journal.facts.cycle import BudgetSpent, ResearchSkipped
from projections.items import Item
from projections.systems import cycle
from projections.systems.cycle import Ticket
from server.arguments.shapes import Arguments, Id, about
from server.call import Call
from server.refusal import Refusal, excerpt

_BYTES_A_TOKEN = 4
_TICKETS_LISTED = 8


class Attached(Arguments, kw_only=True, frozen=True):
    reasoning_ticket_id: Annotated[Id | None, about("Needed if several are open")] = None


def named_ticket(call: Call, id_: str) -> Ticket:
    found = cycle.ticket(call.state, id_) or cycle.ticket(call.state, id_.lower())
    if found is None:
        raise Refusal(
            "not_found",
            f"There is no ticket {excerpt(id_)}. Call journal_status for the open ones, or "
            "set_reasoning_budget for a new one.",
        )
    return found


def held(call: Call) -> list[Ticket]:
    """The open tickets that this client opened or resumed, oldest first."""
    tickets = (cycle.ticket(call.state, id_) for id_ in call.client.tickets)
    return [each for each in tickets if each and each.is_open]


def still_held(call: Call) -> list[str]:
    """The client's tickets, with the call's. Closed ones never open again, so they are let go."""
    tickets = (cycle.ticket(call.state, id_) for id_ in call.client.tickets)
    unclosed = [each.id for each in tickets if each and not each.closed]
    return list(dict.fromkeys(filter(None, [*unclosed, call.ticket])))


def attach(call: Call, named: str | None, continued: Item | None, *, writes: bool) -> None:
    if named is not None:
        _attach_named(call, named_ticket(call, named), writes=writes)
        return
    began = cycle.ticket(call.state, continued.ticket) if continued else None
    candidates = [began] if began and began.is_open else held(call)
    if len(candidates) == 1:
        call.ticket = candidates[0].id
    elif candidates:
        listed = ", ".join(each.id for each in candidates[-_TICKETS_LISTED:])
        call.notes.append(
            f"Recorded under no ticket, because you have {len(candidates)} open: {listed}. "
            "Pass reasoning_ticket_id to choose."
        )
    elif writes and (call.client.tickets or cycle.any_open(call.state)):
        call.notes.append(
            "Recorded under no ticket. To work under one, pass reasoning_ticket_id, or call "
            "set_reasoning_budget to open or resume it."
        )


def _attach_named(call: Call, ticket: Ticket, *, writes: bool) -> None:
    if ticket.is_open or writes:
        call.ticket = ticket.id
    else:
        call.notes.append(f"Recorded under no ticket, because {ticket.id} is {ticket.status}.")
    if writes:
        need_open(ticket)


def need_open(ticket: Ticket) -> None:
    if not ticket.is_open:
        restore = "restore_reasoning_transaction to bring it back, or " if ticket.reverted else ""
        raise Refusal(
            f"ticket_{ticket.status}",
            f"Ticket {ticket.id} is {ticket.status}, so nothing can be written under it. Call "
            f"{restore}set_reasoning_budget for a new one.",
        )


def research_first(call: Call, *, excused: bool = False) -> list[Fact]:
    """Refuse work under a ticket that has not been researched, or record the breach."""
    ticket = cycle.ticket(call.state, call.ticket)
    if ticket is None or ticket.researched:
        return []
    if call.policy == "enforce" and not excused:
        raise Refusal(
            "research_required",
            f"Ticket {ticket.id} has not been researched. Call search_learnings for this task, "
            "with that reasoning_ticket_id, then repeat this call.",
        )
    call.notes.append("No search_learnings came before this; the audit will show the breach.")
    return [ResearchSkipped()]


def thinking(call: Call, *texts: str | None) -> list[Fact]:
    """What a thought costs its ticket. Going over the budget is noted, and never refused."""
    ticket = cycle.ticket(call.state, call.ticket)
    if ticket is None:
        return []
    breach = [] if ticket.researched else research_first(call)
    tokens = -(-sum(len(text.encode()) for text in texts if text) // _BYTES_A_TOKEN)
    if ticket.budget is not None and ticket.spent + tokens > ticket.budget:
        call.notes.append(
            f"Warning: over budget, at an estimated {ticket.spent + tokens} of {ticket.budget} "
            "tokens. The thought is kept. Move to a decision."
        )
    return [*breach, BudgetSpent(tokens)]
