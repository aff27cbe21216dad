"""`remember`: one call saves one learning."""

from typing import Annotated

from journal.facts.learnings import LearningRemembered
from projections import items
from projections.learnings import learnings
from projections.systems import cycle
from projections.systems.cycle import Ticket
from server import replies, repository, ticketing
from server.arguments.shapes import Id, Text, about
from server.call import Call, Decision, Look, Tool, View
from server.learnings import echoes, lookup, render, writing
from server.learnings.writing import Draft, Files, Supersedes
from server.ticketing import InWorkspace


class Remember(InWorkspace, kw_only=True, frozen=True):
    learning: Annotated[Text, about("One fact or lesson, able to stand alone")]
    files: Files = ()
    supersedes: Supersedes = ()
    reasoning_ticket_id: Id | None = None


def _observe(look: Look, args: Remember) -> Draft:
    done = None if args.files else repository.work_of(look, _likely_ticket(look, args))
    changed = repository.paths_only(done)
    return writing.observe(look, args.workspace_path, args.learning, args.files, changed)


def _likely_ticket(look: Look, args: Remember) -> Ticket | None:
    if args.reasoning_ticket_id:
        return repository.ticket_named(look, args.reasoning_ticket_id)
    held = (cycle.ticket(look.state, id_) for id_ in look.client.tickets)
    here = [each for each in held if each and each.is_open and each.checkout == look.place.checkout]
    return here[0] if len(here) == 1 else None


def _remember(call: Call[Draft], args: Remember) -> Decision:
    under = ticketing.attach_in_project(call, args.reasoning_ticket_id)
    older, notes = lookup.to_supersede(call, args.supersedes, call.place.project, under.ticket)
    twin = writing.twin_of(call.state, args.learning)
    fact = LearningRemembered(str(call.new_uuid()), call.place.project, twin, older)
    echoed = [] if args.supersedes else echoes.of(call, fact.id, args.learning, under.ticket)
    notes = [*notes, *repository.notes(call.observed.code)]
    return Decision([fact, *echoed], notes, under.ticket, call.observed.body) + under


def _remembered(call: Call[Draft], args: Remember, decision: Decision) -> View:
    state, fact = call.state, decision.the(LearningRemembered)
    similar = call.observed.still_similar(state, fact.supersedes)
    message = "Remembered." + render.still_showing(state, fact.supersedes, besides=fact.id)
    if similar:
        message += (
            " If this corrects one of the similar learnings, call remember again with that "
            "learning_id and this one in `supersedes`."
        )
    rows = [render.row(state, each, call.stale) for each in similar]
    reply = {
        "learning_id": fact.id,
        "reasoning_ticket_id": call.ticket,
        "files": learnings.files(state, items.need(state, "learning", fact.id)),
        "superseded": list(fact.supersedes),
        "similar": rows,
        "message": message,
    }
    notes = replies.fit(reply, (*render.TEXTS, "superseded"), rows)
    return View(reply, similar[: len(rows)], notes, call.observed.similar)


TOOL = Tool(
    "remember",
    Remember,
    _remember,
    _remembered,
    _observe,
    description="Save one thing that a later agent should know, as soon as you learn it. Needs no "
    "ticket.",
    always_loaded=True,
)
