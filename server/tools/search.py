"""`search_learnings`, and the ticket that it counts as research for."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from journal import limits
from journal.facts.cycle import (
    Outcome,
    TicketResearched,
)
from projections.learnings import learnings
from projections.learnings.visible import Visible
from projections.search.results import Hit, Results
from projections.systems import cycle
from server.arguments.shapes import Count, Id, Text, about
from server.learnings import echoes, paths, render, trust
from server.pipeline import replies, ticketing
from server.pipeline.call import Call, Decision, Look, Tool, View
from server.pipeline.ticketing import InWorkspace
from server.refusal import excerpt
from server.text.quoting import quoted

TaskFiles = Annotated[tuple[Id, ...], about("Paths the task touches")]


class SearchLearnings(InWorkspace, kw_only=True, frozen=True):
    query: Text
    limit: Annotated[Count, about("Default 5")] = 5
    scope: Literal["workspace", "all"] = "workspace"
    outcome: Outcome | None = None
    reasoning_ticket_id: Id | None = None
    files: TaskFiles = ()


def _in_scope(visible: Visible, args: SearchLearnings) -> Visible:
    return visible if args.scope == "workspace" else visible.in_projects(None)


def _look(look: Look, args: SearchLearnings) -> Results:
    visible = _in_scope(look.visible, args)
    limit = min(args.limit, limits.RESULTS)
    files, searcher = paths.as_hints(look.place, args.workspace_path, args.files), look.searcher()
    found = searcher.learnings(
        args.query,
        visible,
        limit,
        args.outcome,
        files=files,
        weigh=partial(trust.weight, look),
        most_weight=trust.MOST_WEIGHT,
    )
    found = trust.corrections_first(visible, found, limit)
    look.stale.check(hit.item for hit in found.hits)
    return replace(found, notes=(*found.notes, *_pointers(searcher.reference(args.query))))


def _pointers(hits: list[Hit]) -> list[str]:
    named = ", ".join(f"{hit.item.kind} {quoted(hit.item.id, 200)}" for hit in hits)
    return [f"These also match well, and journal_get reads them: {named}."] if hits else []


def _research(call: Call, args: SearchLearnings) -> Decision:
    chosen = ticketing.researched_by(call, args.reasoning_ticket_id)
    ticket = cycle.ticket(call.state, chosen.ticket)
    if ticket is None:
        return chosen
    note = f"This search counts as research for ticket {ticket.id}."
    return chosen + Decision([] if ticket.researched else [TicketResearched()], [note])


def _found(call: Call[Results], args: SearchLearnings, decision: Decision) -> View:
    found = call.observed
    hits = found.live(call.state)
    state = call.state
    visible = _in_scope(call.visible, args)
    with state.reading_once():
        rows = [
            render.row(state, hit.item, call.stale)
            | {
                "score": round(found.shortfall(hit), 4),
                "workspace": learnings.workspace(state, hit.item),
                "times": echoes.independent(visible, hit.item, hit.times),
            }
            | ({"same_text_in": render.same_text_in(visible, [hit.item])} if hit.times > 1 else {})
            for hit in hits
        ]
    capped = len(hits) == limits.RESULTS
    total = min(args.limit, found.total) if capped else 0
    notes = replies.fit(rows, render.TEXTS, rows, total=total)
    here = f"{excerpt(call.place.project_path, 200)}; scope “all” searches every project"
    where = here if args.scope == "workspace" else "every project"
    what = f"{f'{args.outcome} ' if args.outcome else ''}learnings of {where}"
    shown = [hit.item for hit in hits[: len(rows)]]
    return View(rows, shown, notes + replies.nothing_found(found, what), found)


TOOL = Tool(
    "search_learnings",
    SearchLearnings,
    _research,
    _found,
    observe=_look,
    description="Search what earlier tasks taught. Required after opening a ticket, before you "
    "think or plan. Plain words; typos are fine. Score 0 is best.",
    effect="reads",
    always_loaded=True,
)
