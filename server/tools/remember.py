"""`remember`: one call saves one learning."""

from dataclasses import replace
from typing import Annotated

from journal import limits
from journal.facts.learnings import LearningRemembered
from journal.facts.rules import RuleProposed
from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.rows import predecessors_of
from projections.learnings.rules import is_waiting
from server.arguments.shapes import Id, Text, about
from server.learnings import citing, echoes, lookup, related, render, rules, writing
from server.learnings.writing import Draft, Files, New, Supersedes
from server.pipeline import replies, ticketing
from server.pipeline.call import Call, Decision, Look, Tool, View
from server.pipeline.ticketing import InWorkspace
from server.refusal import Invalid
from server.tools import ticket_work

_PROPOSED = (
    " It waits until a hook finds the quote in what the user typed, which makes their own sentence "
    "a rule, or until they keep it in `journal learnings review`."
)


class Remember(InWorkspace, kw_only=True, frozen=True):
    learning: Annotated[Text, about("One fact or lesson, able to stand alone")]
    files: Files = ()
    supersedes: Supersedes = ()
    rule: Annotated[bool, about("How the user wants work done")] = False
    quote: Annotated[str | None, about("For a rule: their exact words")] = None
    reasoning_ticket_id: Id | None = None


def _observe(look: Look, args: Remember) -> Draft:
    ticket = ticketing.likely_in_project(look, args.reasoning_ticket_id)
    changed = None if args.files else ticket_work.paths_only(ticket_work.work_of(look, ticket))
    draft = writing.observe(look, args.workspace_path, args.learning, args.files, changed)
    draft = replace(draft, related=related.find(look, args.learning, draft))
    if args.supersedes or args.rule:
        return draft
    echo_of = echoes.originals(look, args.learning, ticket.id if ticket else None)
    return replace(draft, echo_of=echo_of)


def _remember(call: Call[Draft], args: Remember) -> Decision:
    if args.rule:
        return _propose_rule(call, args)
    under, project = ticketing.attach_in_project(call, args.reasoning_ticket_id), call.place.project
    older, notes = lookup.to_supersede(call, args.supersedes, project, under.ticket)
    notes += citing.notes(call.observed.code)
    new = New(str(call.new_uuid()), args.learning, project, older, echo_of=call.observed.echo_of)
    return Decision(writing.facts(call.actor, new), notes, under.ticket, call.observed.body) + under


def _propose_rule(call: Call[Draft], args: Remember) -> Decision:
    """Save a learning that waits to become a rule. It has no ticket, whose revert would hide it."""
    project = call.place.project
    if len(args.quote or "") > limits.QUOTE_CHARACTERS:
        raise Invalid(
            f"`quote` is over {limits.QUOTE_CHARACTERS} characters. Give only the words in which "
            "the user stated the rule."
        )
    if same := rules.with_text(call.visible, args.learning):
        return Decision([RuleProposed(same.id)])
    # It hides nothing while it waits, but for an earlier proposal that waits too.
    older = lookup.to_replace(call, args.supersedes, project, None)
    proposals = [learning.id for learning in older if _is_an_agents_proposal(call, learning)]
    others = [learning for learning in older if learning.id not in proposals]
    staying = {learning.id: _why_it_stays(call, learning, project) for learning in others}
    new = New(str(call.new_uuid()), args.learning, project, proposals, private=True)
    proposed = RuleProposed(new.id, tuple(id_ for id_, why in staying.items() if not why))
    notes = [*filter(None, staying.values()), *citing.notes(call.observed.code)]
    return Decision([*writing.facts(call.actor, new), proposed], notes, body=call.observed.body)


def _is_an_agents_proposal(call: Call, learning: Item) -> bool:
    is_of_a_run = learnings.marks_of(call.state, learning).batch
    return is_waiting(call.state, learning) and not is_of_a_run


def _why_it_stays(call: Call, older: Item, project: str) -> str | None:
    """The user's own rule is theirs to replace, so a proposal may name it."""
    is_theirs = call.visible.is_own_rule(older) and not render.is_pinned(call.state, older)
    return None if is_theirs else lookup.why_it_stays(call, older, project)


def _remembered(call: Call[Draft], args: Remember, decision: Decision) -> View:
    if not decision.all(LearningRemembered):
        same = {"learning_id": decision.the(RuleProposed).id, "reasoning_ticket_id": None}
        empty: dict[str, object] = {"files": [], "superseded": [], "similar": [], "related": []}
        return View(same | empty | {"message": "That is the user's rule already."})
    state, fact = call.state, decision.the(LearningRemembered)
    replaced = predecessors_of(state, fact.id)
    similar = call.observed.still_similar(state, replaced)
    message = "Remembered." + render.still_showing(call.visible, replaced, besides=fact.id)
    message += _PROPOSED if args.rule else ""
    others = related.to_show(state, call.observed, replaced)
    if similar or others:
        which = "similar" if similar else "related"
        message += (
            f" If this corrects one of the {which} learnings, call remember again with that "
            "learning_id and this one in `supersedes`."
        )
    rows = [render.row(state, learning, call.stale) for learning in similar]
    more = [render.row(state, learning, call.stale) for learning in others]
    reply = {
        "learning_id": fact.id,
        "reasoning_ticket_id": call.ticket,
        "files": learnings.files(state, items.need(state, "learning", fact.id)),
        "superseded": replaced,
        "similar": rows,
        "related": more,
        "message": message,
    }
    notes = replies.fit(reply, (*render.TEXTS, "superseded"), rows, more)
    return View(reply, [*similar[: len(rows)], *others[: len(more)]], notes, call.observed.similar)


TOOL = Tool(
    "remember",
    Remember,
    _remember,
    _remembered,
    _observe,
    description="Save at once what a later agent should know, or the user's rule. Needs no ticket.",
    always_loaded=True,
)
