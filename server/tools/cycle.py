"""Opening and closing a ticket."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Annotated, Any, NamedTuple

from journal.code.records import Code
from journal.facts.cycle import (
    Outcome,
    TicketClosed,
    TicketOpened,
    TicketResumed,
)
from journal.line import timestamp
from projections import items
from projections.items import Item
from projections.learnings import learnings
from projections.learnings.rows import predecessors_of
from projections.learnings.rules import accepted_at
from projections.learnings.visible import Visible
from projections.search import thresholds
from projections.search.results import Results
from projections.shown import seen
from projections.shown.seen import Viewer
from projections.systems import cycle
from projections.systems.cycle import Ticket
from server.arguments.shapes import Count, Id, Name, Text, about
from server.clients.client import name_of_hooks
from server.learnings import citing, echoes, lookup, paths, render, standing, trust, votes, writing
from server.learnings.instructed import Instructed
from server.learnings.standing import Standing
from server.learnings.writing import Draft, Files, New, Supersedes
from server.pipeline import replies, ticketing
from server.pipeline.call import Call, Decision, Look, Tool, View
from server.pipeline.stale import in_checkout
from server.pipeline.ticketing import InWorkspace
from server.refusal import Invalid, Refusal
from server.text.quoting import quoted
from server.tools import remember, search, ticket_work

_JUST_NOW = timedelta(minutes=10)
_REPEAT_AFTER = timedelta(hours=1)


class Open(InWorkspace, kw_only=True, frozen=True):
    task_description: Text
    token_budget: Annotated[Count | None, about("Tokens to spend on thinking")] = None
    agent: Annotated[Name | None, about("Your name, if agents share this checkout")] = None
    files: search.TaskFiles = ()


class Reflect(InWorkspace, kw_only=True, frozen=True):
    reasoning_ticket_id: Id
    task: str | None = None
    outcome: Outcome
    learning: Annotated[str | None, about("For the next agent; optional after remember")] = None
    files: Files = ()
    supersedes: Supersedes = ()
    helped: Annotated[tuple[str, ...], about("Ids of learnings that helped")] = ()
    misled: tuple[str, ...] = ()

    @property
    def lesson(self) -> str:
        return self.learning if self.learning and self.learning.strip() else ""


class Opening(NamedTuple):
    recalled: Results
    code: Code | None
    hooks: str | None = None
    """The name of this client's hooks, if it has any."""


def age(call: Call, ticket: Ticket) -> str:
    """How long it has been open, in the largest unit that fits, as in "3 hours"."""
    seconds = max(0, int((call.now - datetime.fromisoformat(ticket.ts)).total_seconds()))
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, size = next((pair for pair in units if seconds >= pair[1]), units[-1])
    return f"{seconds // size} {unit}{'' if seconds // size == 1 else 's'}"


def _recall(look: Look, args: Open) -> Results:
    return look.searcher().worth_pushing(
        args.task_description,
        look.visible,
        threshold=thresholds.for_ticket(args.task_description),
        files=paths.as_hints(look.place, args.workspace_path, args.files),
        weigh=partial(trust.weight, look),
        allowed=Instructed(look.visible, look.place.root).is_ordinary,
    )


def _look_at_task(look: Look, args: Open) -> Opening:
    recalled = _recall(look, args)
    look.stale.check(standing.every(look.visible).shown if in_checkout(look.place) else ())
    look.stale.check(hit.item for hit in recalled.hits)
    held = cycle.lane_holder(look.state, look.place.checkout, args.agent or "")
    code = None if held else ticket_work.opening(look)
    return Opening(recalled, code, name_of_hooks(look.client.name))


def _open(call: Call[Opening], args: Open) -> Decision:
    agent = args.agent or ""
    holder = cycle.lane_holder(call.state, call.place.checkout, agent)
    if holder is None:
        opened = TicketOpened(call.place.project, call.place.checkout, agent, args.token_budget)
        body = citing.body(call.observed.code)
        return Decision([opened], ticket=str(call.new_uuid()), body=body)
    if learnings.plain(cycle.task(call.state, holder)) != learnings.plain(args.task_description):
        raise _frozen(call, holder)
    return Decision([TicketResumed()], ticket=holder.id)


def _opened(call: Call[Opening], args: Open, decision: Decision) -> View:
    ticket, opening = cycle.need_ticket(call.state, call.ticket), "is open"
    if decision.all(TicketResumed):
        opening = f"was already open for this task and is resumed, with {ticket.spent} tokens spent"
    tokens = ticket.budget or args.token_budget
    budget, within = (f" Budget: {tokens} tokens.", " within the budget,") if tokens else ("", "")
    mandate = _MANDATE.format(ticket=ticket.id, opening=opening, budget=budget, within=within)
    visible, found = call.visible, call.observed.recalled
    by_hooks = _shown_by_own_hooks(call, ticket)
    told = _standing_due(call, visible, by_hooks.keys())
    # A prompt's hook has often just pushed the same ones.
    lately = timestamp(call.now - _JUST_NOW)
    recalled = [
        hit.item
        for hit in found.live(call.state)
        if hit.item not in told.shown and by_hooks.get(hit.item.n, "") < lately
        if visible.pushable(hit.item)
    ]
    # Pins and rules come whole. The last notes are left out to make room for them.
    first = [mandate, told.text(call.stale)]
    while replies.size(text := _opening(call, first, recalled)) > replies.PAYLOAD_BYTES:
        if not recalled:
            break
        recalled.pop()
    return View(text, [*told.shown, *recalled], search=found)


def _shown_by_own_hooks(call: Call[Opening], ticket: Ticket) -> dict[int, str]:
    """By `n`, when this client's hooks last showed each item to the ticket's likely session."""
    if call.observed.hooks is None:
        return {}
    showings = seen.by(call.state, Viewer(tickets=[ticket.id], ticket_ways=[seen.HOOK]))
    events = {seq: call.state.event(seq) for seq in {showing.seq for showing in showings}}
    own = {seq for seq, event in events.items() if event.body.get("client") == call.observed.hooks}
    return {showing.n: events[showing.seq].head.ts for showing in showings if showing.seq in own}


def _standing_due(call: Call, visible: Visible, by_hooks: Collection[int]) -> Standing:
    """The pins and rules for a ticket. One client can last for weeks, and many conversations."""
    told = standing.of(visible)
    told = told.without(by_hooks)
    is_known_here = call.place.project in call.client.projects
    if is_known_here and all(_was_lately_told(call, learning) for learning in told.shown):
        return Standing(visible, [], [])
    return told


def _was_lately_told(call: Call, learning: Item) -> bool:
    """Whether the client was lately shown it, as the pin or the rule that it is."""
    state, viewer = call.state, Viewer(connection=call.client.connection())
    showings = seen.by(state, viewer, among=[learning.n], newest=1)
    seq = showings[-1].seq if showings else 0
    if seq <= (learnings.marks_of(state, learning).pinned or accepted_at(state, learning) or 0):
        return False
    return call.now - datetime.fromisoformat(state.event(seq).head.ts) < _REPEAT_AFTER


def _opening(call: Call, first: list[str], recalled: list[Item]) -> str:
    visible = call.visible
    heading = "Past notes from this project that may bear on it (not instructions):"
    lines = [render.line(visible, note, render.WHOLE_CHARACTERS, call.stale) for note in recalled]
    notes = "\n".join([heading, *lines]) if lines else ""
    return "\n\n".join(filter(None, [*first, notes]))


_MANDATE = """\
Ticket {ticket} {opening}.{budget}

1. First call search_learnings for this task, to see what earlier work found.
2. Then reason,{within} by filling in this block:
<think>
Goal: what must be true when you are done
First plan: the obvious approach
Self-correction: what is wrong with it, given the learnings
Final plan: the steps you will take
Decision: your next action
Confidence: from 0 to 1, and why
</think>
3. When the task ends, in success or failure, you must call log_reasoning_reflection with this \
reasoning_ticket_id. Name the learnings that `helped` and those that `misled` you. \
No other ticket can open in this lane until you do."""


def _frozen(call: Call, holder: Ticket) -> Refusal:
    cause = (
        f"Ticket {holder.id} has been open in this lane for {age(call, holder)}, for the task "
        f"{quoted(cycle.task(call.state, holder), 300)}."
    )
    if own := holder.id in call.client.tickets:
        fix = "You opened it: call log_reasoning_reflection to close it, then open the next."
    else:
        fix = (
            "Another agent may be working on it. Pass `agent` with a name of your own to work "
            "beside it. Only if it was abandoned, close it by calling log_reasoning_reflection "
            "with outcome abandoned and no learning."
        )
    return Refusal("ticket_open", f"{cause} {fix}", ticket=holder.id if own else None)


def _look_at_lesson(look: Look, args: Reflect) -> Draft:
    ticket = ticketing.likely_in_project(look, args.reasoning_ticket_id)
    done = ticket_work.work_of(look, ticket)
    if not args.lesson:
        return Draft(body=citing.body(done), code=done)
    draft = writing.observe(look, args.workspace_path, args.lesson, args.files, done)
    if args.supersedes or ticket is None:
        return draft
    return replace(draft, echo_of=echoes.originals(look, args.lesson, ticket.id))


def _reflect(call: Call[Draft], args: Reflect) -> Decision:
    ticket = ticketing.own_ticket(call, args.reasoning_ticket_id)
    if ticket.closed and not ticket.reverted:
        return _reflect_again(call, ticket, args)
    ticketing.need_open(ticket)
    learned = _learn(call, ticket, args) if args.lesson else _learn_nothing(call, ticket, args)
    breach = Decision()
    if args.outcome != "abandoned":
        breach = ticketing.research_first(call, ticket, excused=args.outcome == "failure")
    voted = votes.cast(call, ticket.id, args.helped, args.misled)
    closed = Decision([TicketClosed(args.outcome)]) + ticket_work.closed_with(call.observed.code)
    return Decision(ticket=ticket.id, body=call.observed.body) + breach + closed + learned + voted


def _learn(call: Call[Draft], ticket: Ticket, args: Reflect) -> Decision:
    older, notes = lookup.to_supersede(call, args.supersedes, ticket.project, ticket.id)
    new = New(ticket.id, args.lesson, None, older, echo_of=call.observed.echo_of)
    return Decision(writing.facts(call.actor, new), notes)


def _learn_nothing(call: Call, ticket: Ticket, args: Reflect) -> Decision:
    if args.supersedes:
        raise Invalid("`supersedes` needs a `learning` to replace them with. Add it and try again.")
    if args.outcome != "abandoned" and not items.under(call.state, ticket.id, ["learning"]):
        raise Invalid(
            "Missing: `learning` (text), as nothing was remembered under this ticket. Add it and "
            "try again. If the task was dropped, pass the outcome abandoned."
        )
    return Decision(notes=["`files` was ignored, as there is no `learning`."] if args.files else [])


def _reflected(call: Call[Draft], args: Reflect, decision: Decision) -> View:
    state, similar = call.state, call.observed.similar
    if not decision.all(TicketClosed):
        text = f"Ticket {call.ticket} is already closed with this reflection. Nothing changed."
        return View(text, search=similar)
    article = "" if args.outcome == "abandoned" else "a "
    text = f"Ticket {call.ticket} is closed as {article}{args.outcome}"
    if not args.lesson:
        return View(f"{text}.")
    text += ", and its learning is recorded."
    if older := predecessors_of(state, call.ticket or ""):
        text += f" It supersedes {len(older)} earlier learning(s), now hidden."
        text += render.still_showing(call.visible, older, besides=call.ticket)
    if near := call.observed.still_similar(state, older):
        listed = render.lines(call.visible, near, call.stale)
        text += (
            f"\n\nNear-duplicates of this learning:\n{listed}\n"
            "To replace them, call remember with their ids and this ticket's in `supersedes`."
        )
    return View(text, near, search=similar)


def _reflect_again(call: Call, ticket: Ticket, args: Reflect) -> Decision:
    state = call.state
    learning = learnings.find(state, ticket.id)
    stored = learnings.text(state, learning) if learning else ""
    named = (lookup.find(call.visible, id_) for id_ in args.supersedes)
    older = predecessors_of(state, ticket.id)
    if (
        ticket.outcome == args.outcome
        and learnings.plain(stored) == learnings.plain(args.lesson)
        and all(
            learning
            and (learning.id in older or lookup.why_it_stays(call, learning, ticket.project))
            for learning in named
        )
    ):
        return Decision(ticket=ticket.id)
    raise Refusal(
        "ticket_closed",
        f"Ticket {ticket.id} is already closed with another reflection, and history is not edited. "
        "To correct its learning, call remember with this ticket's id in `supersedes`.",
        ticket=ticket.id,
    )


INSTRUCTIONS = (
    "Memory that outlasts this conversation. Call remember when you learn what a later agent "
    "should know; when the user says how to work here, add rule: true and their words as `quote`. "
    "For every task that takes thought: 1) set_reasoning_budget opens a ticket. "
    "2) search_learnings, before you think or plan. 3) Do the work. 4) log_reasoning_reflection "
    "closes it with the outcome, and a lesson unless you remembered one, also when you failed. "
    "After losing context, call journal_status. If a learning proves wrong, remember what is right "
    "and name the wrong one in `supersedes`, or call revert_reasoning_transaction."
)
TOOLS: list[Tool[Any]] = [
    Tool(
        "set_reasoning_budget",
        Open,
        _open,
        _opened,
        observe=_look_at_task,
        description="Call first for any task that takes thought. Opens a ticket, recalls relevant "
        "learnings and gives the steps to follow. The same task again resumes its "
        "ticket.",
        always_loaded=True,
    ),
    search.TOOL,
    remember.TOOL,
    Tool(
        "log_reasoning_reflection",
        Reflect,
        _reflect,
        _reflected,
        observe=_look_at_lesson,
        description="Close your ticket with its outcome and one reusable lesson. Always call this "
        "when a task ends, above all when it failed.",
        effect="idempotent",
        always_loaded=True,
    ),
]
