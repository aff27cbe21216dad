"""What the pipeline works out between its reads and writes. None of this changes anything."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from journal.code.records import STALE_KEY
from journal.errors import JournalError
from journal.facts import Fact
from journal.facts.items import ItemsShown
from journal.line import CallOutcome, Draft, encode_body
from projections.state import CACHE_FAULTS
from projections.systems import cycle
from server.pipeline import notices, ticketing
from server.pipeline.call import Call, Decision, NothingToRecord, Rehearsed, Row, Tool, View
from server.pipeline.notices import Notices
from server.pipeline.request import Request
from server.pipeline.ticketing import UnderTicket
from server.policy import changing
from server.refusal import Refusal


class Fault(Refusal):
    """A bug of ours, as the caller is told of it."""

    outcome: CallOutcome = "error"

    def __init__(self, error: Exception) -> None:
        import logging  # A hook does not wait for it.

        logging.getLogger("journal").error("A call failed", exc_info=error)
        super().__init__(
            "internal_error",
            f"The server failed ({type(error).__name__}) and changed nothing. Retry; if it fails "
            "again, run `journal replay`. The server's error output has the details.",
        )


def as_refusal(error: Exception) -> Refusal:
    """What a step raised, as a refusal to record. What cannot be recorded is raised again."""
    if isinstance(error, (JournalError, NothingToRecord, *CACHE_FAULTS)):
        raise error
    return error if isinstance(error, Refusal) else Fault(error)


def attached(call: Call[Any], request: Request) -> tuple[Call[Any], list[str]]:
    """The call with the ticket that it goes under, and notes on that choice."""
    if request.args is None:
        return replace(call, ticket=ticketing.of_refused_call(call)), []
    if not isinstance(request.args, UnderTicket):
        return call, []
    named = getattr(request.args, "reasoning_ticket_id", None)
    continued = request.args.continues(call.state)
    chosen = ticketing.attach(call, named, continued, writes=request.command.writes)
    return replace(call, ticket=chosen.ticket), list(chosen.notes)


def decide(call: Call[Any], request: Request) -> tuple[Call[Any], Decision[Any]]:
    """Run the command's `decide`. Returns the call, under any ticket that it chose, too."""
    if request.refusal:
        raise request.refusal
    decision = permitted(call, request.command.decide(call, request.args))
    if decision.ticket:
        call = replace(call, ticket=decision.ticket)
    return call, decision


def permitted(call: Call[Any], decision: Decision[Any]) -> Decision[Any]:
    """The decision, if the policy on learnings allows all of it. Raises `Refusal`."""
    rows = decision.rows.for_the_policy if isinstance(decision.rows, Rehearsed) else decision.rows
    if decision.facts or rows:
        actor, ticket = call.actor, decision.ticket or call.ticket
        try:
            for row in rows:
                changing.enforce(actor, row.facts, row.ticket)
            changing.enforce(actor, decision.facts, ticket)
        except Refusal as refusal:
            refusal.ticket = decision.ticket if cycle.ticket(call.state, decision.ticket) else None
            raise
    return decision


def notices_due(call: Call[Any], request: Request) -> Notices:
    """The notices of withdrawn learnings that a tool's reply owes. A hook words its own."""
    if not isinstance(request.command, Tool):
        return Notices()
    return notices.for_call(call, call.ticket if ticketing.names_its_own(request.args) else None)


def present(call: Call[Any], request: Request, decision: Decision, notes: list[str]) -> View:
    """Run the command's `present`, and add every step's notes and the call's ticket."""
    view = request.command.present(call, request.args, decision)
    payload = view.payload
    notes = [*notes, *(view.search.notes if view.search else ()), *decision.notes, *view.notes]
    if isinstance(request.args, UnderTicket) and call.ticket:
        if isinstance(payload, dict) and "reasoning_ticket_id" not in payload:
            payload = payload | {"reasoning_ticket_id": call.ticket}
        else:
            notes.insert(0, f"Recorded under ticket {call.ticket}.")
    return replace(view, payload=payload, notes=notes)


def drafts(call: Call[Any], request: Request, decision: Decision) -> Iterator[Draft]:
    """The decision's events: any rows of a batch, and then the call's own."""
    own = Row(
        [*request.place.facts, *decision.facts], {**request.body, **decision.body}, call.ticket
    )
    actor, tool = call.client.actor, request.command.name
    rows = decision.rows.rows if isinstance(decision.rows, Rehearsed) else decision.rows
    # What sync takes in is its writer's, and not the doing of the user who synced.
    user = {"user": call.users[0]} if call.users[0] and call.role != "sync" else {}
    for row in chain(rows, [own]):
        yield Draft(actor, tool, "ok", encode_body(row.body | user), row.facts, row.ticket)


def body_with_warnings(request: Request, decision: Decision, view: View) -> bytes | None:
    """The event's body with what was stale in the learnings shown. None if nothing was."""
    shown = (item.id for item in view.shown if item.kind == "learning")
    warned = {id_: request.stale[id_] for id_ in shown if request.stale.get(id_)}
    return encode_body({**request.body, **decision.body, STALE_KEY: warned}) if warned else None


def refused(call: Call[Any], request: Request, refusal: Refusal) -> Draft:
    """The event of a call that failed."""
    body = encode_body(request.body | {"code": refusal.code, "error": str(refusal)})
    ticket = refusal.ticket or call.ticket
    return Draft(call.client.actor, request.command.name, refusal.outcome, body, ticket=ticket)


def showing(view: View) -> list[Fact]:
    """The fact that records what a reply showed, if it showed or searched anything."""
    as_of = view.search.as_of if view.search else None
    refs = list(dict.fromkeys(item.ref for item in view.shown))
    return [ItemsShown(refs, as_of, view.credit)] if refs or as_of is not None else []
