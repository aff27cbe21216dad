"""Which ticket a call belongs to, and what working under one demands."""

from typing import Annotated, Any

from journal import limits
from journal.facts.cycle import BudgetSpent, ResearchSkipped, TicketOpened, TicketResumed
from projections.items import Item
from projections.state import State
from projections.systems import cycle
from projections.systems.cycle import Ticket
from server.arguments.shapes import Arguments, Id, about
from server.pipeline import ids
from server.pipeline.call import Call, Decision, Look
from server.refusal import Refusal, excerpt
from server.text import quoting

_TICKETS_LISTED = 8


class UnderTicket(Arguments, kw_only=True, frozen=True):
    """The arguments of a call that goes under its client's ticket, as `attach` chooses it."""

    def continues(self, state: State) -> Item | None:
        """The session or plan that the call goes on with."""
        return None


class AboutTicket(Arguments, kw_only=True, frozen=True):
    """The arguments of a call that may name any ticket, and not only one that it works under."""


class Attached(UnderTicket, kw_only=True, frozen=True):
    reasoning_ticket_id: Annotated[Id | None, about("Needed if several are open")] = None


class InWorkspace(Arguments, kw_only=True, frozen=True):
    workspace_path: Annotated[Id, about("Absolute path of the project")]


def names_its_own(args: Arguments) -> bool:
    """Whether the arguments name a ticket that the caller works under."""
    return bool(getattr(args, "reasoning_ticket_id", None)) and not isinstance(args, AboutTicket)


def takes_up_its_ticket(decision: Decision[Any]) -> bool:
    """Whether the decision opens or resumes a ticket."""
    return any(isinstance(fact, TicketOpened | TicketResumed) for fact in decision.facts)


def named_ticket(call: Call, id_: str) -> Ticket:
    """The ticket with this id, or this start of one. Raises `Refusal` if there is none."""
    if ticket := cycle.ticket(call.state, id_):
        return ticket
    found = ids.find(call.state, id_, "ticket")
    if found is None and ids.find(call.state, id_, "learning"):
        raise Refusal(
            "not_found",
            f"{excerpt(id_)} is a learning, and no ticket. To correct it, call remember with it in "
            "`supersedes`. journal_status lists the open tickets.",
        )
    if found is None:
        raise Refusal(
            "not_found",
            f"There is no ticket {excerpt(id_)}. Call journal_status for the open ones, or "
            "set_reasoning_budget for a new one.",
        )
    return cycle.need_ticket(call.state, found.id)


def own_ticket(call: Call, id_: str) -> Ticket:
    """As `named_ticket`, but it must be of the call's project, if the call names one."""
    ticket = named_ticket(call, id_)
    place = call.place
    if (
        place.project_path
        and ticket.project not in place.projects
        and place.checkout != ticket.checkout
    ):
        raise Refusal(
            "not_found",
            f"Ticket {quoting.named(ticket.id)} is not in this project but in "
            f"{quoting.quoted(cycle.workspace(call.state, ticket), 400)}. "
            "Pass that as workspace_path if you mean it.",
        )
    return ticket


def held(call: Call | Look) -> list[Ticket]:
    """The open tickets that this client opened or resumed, oldest first."""
    tickets = (cycle.ticket(call.state, id_) for id_ in call.client.tickets)
    return [ticket for ticket in tickets if ticket and ticket.is_open]


def still_held(call: Call) -> list[str]:
    """The ids of the client's tickets and the call's. Closed ones are let go."""
    tickets = (cycle.ticket(call.state, id_) for id_ in call.client.tickets)
    unclosed = [ticket.id for ticket in tickets if ticket and not ticket.closed]
    return list(dict.fromkeys(filter(None, [*unclosed, call.ticket])))


def attach(call: Call, named: str | None, continued: Item | None, *, writes: bool) -> Decision:
    """Choose the ticket that a call goes under, or say in a note why it has none.

    That is the one it names, else that of the session or plan it continues, else its client's.
    """
    if named is not None:
        ticket = named_ticket(call, named)
        if writes:
            need_open(ticket)
        if ticket.is_open:
            return Decision(ticket=ticket.id)
        return _unattached(f", because {quoting.named(ticket.id)} is {ticket.status}.")
    began = cycle.ticket(call.state, continued.ticket) if continued else None
    candidates = [began] if began and began.is_open else held(call)
    if len(candidates) == 1:
        return Decision(ticket=candidates[0].id)
    if candidates:
        return _undecided(candidates)
    if writes and (call.client.tickets or cycle.any_open(call.state)):
        return _unattached(
            ". To work under one, pass reasoning_ticket_id, or call set_reasoning_budget to open "
            "or resume it."
        )
    return Decision()


def attach_in_project(call: Call, named: str | None) -> Decision:
    """As `attach`, for a write that names its project and may go without a ticket."""
    if named is not None:
        ticket = own_ticket(call, named)
        need_open(ticket)
        return Decision(ticket=ticket.id)
    candidates = _held_in_project(call)
    if len(candidates) > 1:
        return _undecided(candidates)
    return Decision(ticket=candidates[0].id if candidates else None)


def likely_in_project(look: Look, named: str | None) -> Ticket | None:
    """What `attach_in_project` will choose, unless another process changes it meanwhile."""
    if named is not None:
        found = ids.find_live(look.state, named, "ticket")
        return cycle.ticket(look.state, found.id) if found else None
    candidates = _held_in_project(look)
    return candidates[0] if len(candidates) == 1 else None


def _held_in_project(call: Call | Look) -> list[Ticket]:
    """The client's open tickets in this checkout, or else anywhere in the project."""
    ours = [ticket for ticket in held(call) if ticket.project in call.place.linked]
    return [ticket for ticket in ours if ticket.checkout == call.place.checkout] or ours


def of_refused_call(call: Call) -> str | None:
    """The client's one open ticket, so that its story shows the failed attempt."""
    own = held(call)
    return own[0].id if len(own) == 1 else None


def researched_by(call: Call, named: str | None) -> Decision:
    """The ticket that a search of learnings counts for."""
    if named:
        return attach(call, named, None, writes=False)
    checkout = call.place.checkout
    own = held(call)
    here = [ticket for ticket in own if ticket.checkout == checkout]
    waiting = sorted(
        (ticket for ticket in here if not ticket.researched), key=lambda ticket: ticket.opened
    )
    candidates = waiting[:1] or here or cycle.open_in_checkout(call.state, checkout, 2)
    if len(candidates) == 1:
        return Decision(ticket=candidates[0].id)
    if candidates:
        why = (
            f"several are open here, among them {candidates[0].id} and {candidates[1].id}. Pass "
            "reasoning_ticket_id to choose."
        )
    elif own:
        why = (
            f"yours ({own[-1].id}) is in another checkout. Pass reasoning_ticket_id if it is "
            "research for that one."
        )
    else:
        return Decision()
    return Decision(notes=[f"This search counts for no ticket, because {why}"])


def _undecided(candidates: list[Ticket]) -> Decision:
    listed = ", ".join(ticket.id for ticket in candidates[-_TICKETS_LISTED:])
    return _unattached(
        f", because you have {len(candidates)} open: {listed}. Pass reasoning_ticket_id to choose."
    )


def _unattached(why: str) -> Decision:
    return Decision(notes=[f"Recorded under no ticket{why}"])


def need_open(ticket: Ticket) -> None:
    """Raise `Refusal` unless the ticket is open."""
    if not ticket.is_open:
        restore = "restore_reasoning_transaction to bring it back, or " if ticket.reverted else ""
        raise Refusal(
            f"ticket_{ticket.status}",
            f"Ticket {quoting.named(ticket.id)} is {ticket.status}, so nothing can be written "
            f"under it. Call {restore}set_reasoning_budget for a new one.",
            ticket=ticket.id,
        )


def research_first(call: Call, ticket: Ticket | None = None, *, excused: bool = False) -> Decision:
    """Refuse work under a ticket that has not been researched, or record the breach."""
    ticket = ticket or cycle.ticket(call.state, call.ticket)
    if ticket is None or ticket.researched:
        return Decision()
    if call.policy == "enforce" and not excused:
        raise Refusal(
            "research_required",
            f"Ticket {ticket.id} has not been researched. Call search_learnings for this task, "
            "with that reasoning_ticket_id, then repeat this call.",
            ticket=ticket.id,
        )
    note = "No search_learnings came before this; the audit will show the breach."
    return Decision([ResearchSkipped()], [note])


def thinking(call: Call, *texts: str | None) -> Decision:
    """What a thought costs its ticket. Going over the budget is noted, and never refused."""
    ticket = cycle.ticket(call.state, call.ticket)
    if ticket is None:
        return Decision()
    tokens = limits.tokens("".join(filter(None, texts)))
    notes = []
    if ticket.budget is not None and ticket.spent + tokens > ticket.budget:
        notes.append(
            f"Warning: over budget, at an estimated {ticket.spent + tokens} of {ticket.budget} "
            "tokens. The thought is kept. Move to a decision."
        )
    return research_first(call, ticket) + Decision([BudgetSpent(tokens)], notes)
