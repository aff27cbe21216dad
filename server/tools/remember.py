"""`remember`: one call saves one learning."""

from dataclasses import replace
from typing import Annotated

from journal import limits
from journal.facts.learnings import LearningRemembered
from journal.facts.rules import RuleProposed
from projections import items
from projections.learnings import learnings
from server import replies, repository, ticketing
from server.arguments.shapes import Id, Text, about
from server.call import Call, Decision, Look, Tool, View
from server.learnings import echoes, lookup, related, render, rules, writing
from server.learnings.writing import Draft, Files, New, Supersedes
from server.refusal import Invalid
from server.ticketing import InWorkspace

_PROPOSED = (
    " It becomes a rule once a hook finds the quote in what the user typed, or they keep it in "
    "`journal learnings review`."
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
    changed = None if args.files else repository.paths_only(repository.work_of(look, ticket))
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
    notes += repository.notes(call.observed.code)
    new = New(str(call.new_uuid()), args.learning, project, older, echo_of=call.observed.echo_of)
    return Decision(writing.facts(call.state, new), notes, under.ticket, call.observed.body) + under


def _propose_rule(call: Call[Draft], args: Remember) -> Decision:
    """It goes under no ticket, since it must outlast the revert of one."""
    state, project = call.state, call.place.project
    if len(args.quote or "") > limits.QUOTE_CHARACTERS:
        raise Invalid(
            f"`quote` is over {limits.QUOTE_CHARACTERS} characters. Give only the words in which "
            "the user stated the rule."
        )
    if same := rules.with_text(state, call.place.projects, args.learning):
        return Decision([RuleProposed(same.id)])
    named = {given: lookup.find(state, given) for given in args.supersedes}
    replaced = {
        given: each.id
        for given, each in named.items()
        if each and lookup.is_visible(call, each) and lookup.is_replaceable_rule(state, each)
    }
    older, notes = lookup.to_supersede(call, named.keys() - replaced.keys(), project, None)
    new = New(str(call.new_uuid()), args.learning, project, sorted(older), private=True)
    facts = [*writing.facts(state, new), RuleProposed(new.id, tuple(replaced.values()))]
    return Decision(facts, [*notes, *repository.notes(call.observed.code)], body=call.observed.body)


def _remembered(call: Call[Draft], args: Remember, decision: Decision) -> View:
    if not decision.all(LearningRemembered):
        same = {"learning_id": decision.the(RuleProposed).id, "reasoning_ticket_id": None}
        empty: dict[str, object] = {"files": [], "superseded": [], "similar": [], "related": []}
        return View(same | empty | {"message": "That is the user's rule already. Keep to it."})
    state, fact = call.state, decision.the(LearningRemembered)
    similar = call.observed.still_similar(state, fact.supersedes)
    message = "Remembered." + render.still_showing(state, fact.supersedes, besides=fact.id)
    message += _PROPOSED if args.rule else ""
    others = related.to_show(state, call.observed, fact.supersedes)
    if similar or others:
        which = "similar" if similar else "related"
        message += (
            f" If this corrects one of the {which} learnings, call remember again with that "
            "learning_id and this one in `supersedes`."
        )
    rows = [render.row(state, each, call.stale) for each in similar]
    more = [render.row(state, each, call.stale) for each in others]
    reply = {
        "learning_id": fact.id,
        "reasoning_ticket_id": call.ticket,
        "files": learnings.files(state, items.need(state, "learning", fact.id)),
        "superseded": list(fact.supersedes),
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
