"""`remember`: one call saves one learning."""

from dataclasses import replace
from typing import Annotated

from journal.facts.learnings import LearningRemembered
from projections import items
from projections.learnings import learnings
from server import replies, repository, ticketing
from server.arguments.shapes import Id, Text, about
from server.call import Call, Decision, Look, Tool, View
from server.learnings import echoes, lookup, render, writing
from server.learnings.writing import Draft, Files, New, Supersedes
from server.ticketing import InWorkspace


class Remember(InWorkspace, kw_only=True, frozen=True):
    learning: Annotated[Text, about("One fact or lesson, able to stand alone")]
    files: Files = ()
    supersedes: Supersedes = ()
    reasoning_ticket_id: Id | None = None


def _observe(look: Look, args: Remember) -> Draft:
    ticket = ticketing.likely_in_project(look, args.reasoning_ticket_id)
    changed = None if args.files else repository.paths_only(repository.work_of(look, ticket))
    draft = writing.observe(look, args.workspace_path, args.learning, args.files, changed)
    if args.supersedes:
        return draft
    echo_of = echoes.originals(look, args.learning, ticket.id if ticket else None)
    return replace(draft, echo_of=echo_of)


def _remember(call: Call[Draft], args: Remember) -> Decision:
    under, project = ticketing.attach_in_project(call, args.reasoning_ticket_id), call.place.project
    older, notes = lookup.to_supersede(call, args.supersedes, project, under.ticket)
    notes += repository.notes(call.observed.code)
    new = New(str(call.new_uuid()), args.learning, project, older, echo_of=call.observed.echo_of)
    return Decision(writing.facts(call.state, new), notes, under.ticket, call.observed.body) + under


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
