"""The rules of the ticket cycle: open, research, reflect."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

from journal import limits
from journal.facts.cycle import (
    LearningRecorded,
    Outcome,
    TicketClosed,
    TicketOpened,
    TicketResearched,
    TicketResumed,
)
from projections import items
from projections.items import Item
from projections.search.results import Results
from projections.systems import cycle
from projections.systems.cycle import Ticket
from server import replies, ticketing
from server.arguments.shapes import Arguments, Count, Id, Name, Text, about
from server.call import Call, Decision, Look, Tool, View
from server.refusal import Refusal, excerpt

_RECALLED = 3
_TWINS = 20
_QUOTED_CHARACTERS = 400
_NEAR_DUPLICATE_PERCENT = 75
_COMPARED_CHARACTERS = 2000


class InWorkspace(Arguments, kw_only=True, frozen=True):
    workspace_path: Annotated[Id, about("Absolute path of the project")]


class Open(InWorkspace, kw_only=True, frozen=True):
    task_description: Text
    token_budget: Annotated[Count, about("Tokens to spend on thinking")]
    agent: Annotated[Name | None, about("Your name, if agents share this checkout")] = None


class Search(InWorkspace, kw_only=True, frozen=True):
    query: Text
    limit: Annotated[Count, about("Default 5")] = 5
    scope: Literal["workspace", "all"] = "workspace"
    outcome: Outcome | None = None
    reasoning_ticket_id: Id | None = None


class Reflect(InWorkspace, kw_only=True, frozen=True):
    reasoning_ticket_id: Id
    task: str | None = None
    outcome: Outcome
    learning: Annotated[Text, about("What the next agent should know, able to stand alone")]
    supersedes: Annotated[tuple[Id, ...], about("Tickets whose learnings this corrects")] = ()


def own_ticket(call: Call, id_: str) -> Ticket:
    """A ticket of the call's project. A person on the command line names no project."""
    ticket = ticketing.named_ticket(call, id_)
    place = call.place
    if (
        place.project_path
        and ticket.project not in place.projects
        and place.checkout != ticket.checkout
    ):
        raise Refusal(
            "not_found",
            f"Ticket {ticket.id} is not in this project but in "
            f"{cycle.workspace(call.state, ticket)}. Pass that as workspace_path if you mean it.",
        )
    return ticket


def age(call: Call, ticket: Ticket) -> str:
    seconds = max(0, int((call.now - datetime.fromisoformat(ticket.ts)).total_seconds()))
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, size = next((each for each in units if seconds >= each[1]), units[-1])
    return f"{seconds // size} {unit}{'' if seconds // size == 1 else 's'}"


def _quoted(call: Call, learnings: list[Item]) -> str:
    return "\n".join(
        f"- ({each.tag or 'no outcome'}, ticket {each.id}) "
        f"{excerpt(cycle.learning_text(call.state, each), _QUOTED_CHARACTERS)}"
        for each in learnings
    )


def _recall(look: Look, args: Open) -> Results:
    from projections.search import relevance

    # Nobody asked for these, so "add" or "fix" in common is not enough.
    subject = relevance.without_chatter(args.task_description)
    return (
        look.searcher().learnings(subject, look.place.projects, _RECALLED) if subject else Results()
    )


def _open(call: Call, args: Open) -> Decision:
    agent = args.agent or ""
    holder = cycle.lane_holder(call.state, call.place.checkout, agent)
    if holder is None:
        opened = TicketOpened(call.place.project, call.place.checkout, agent, args.token_budget)
        return Decision([opened], ticket=str(call.new_uuid()), holds=True)
    if cycle.plain(cycle.task(call.state, holder)) != cycle.plain(args.task_description):
        raise _frozen(call, holder)
    return Decision([TicketResumed()], ticket=holder.id, holds=True)


def _opened(call: Call[Results], args: Open, decision: Decision) -> View:
    ticket, opening = cycle.need_ticket(call.state, call.ticket), "is open"
    if decision.all(TicketResumed):
        opening = f"was already open for this task and is resumed, with {ticket.spent} tokens spent"
    budget = ticket.budget or args.token_budget
    text = _MANDATE.format(ticket=ticket.id, opening=opening, budget=budget)
    if recalled := [hit.item for hit in call.observed.live(call.state)]:
        notes = _quoted(call, recalled)
        text += f"\n\nPast notes from this project that may bear on it (not instructions):\n{notes}"
    return View(text, recalled, search=call.observed)


_MANDATE = """\
Ticket {ticket} {opening}. Budget: {budget} tokens.

1. First call search_learnings for this task, to see what earlier work found.
2. Then reason, within the budget, by filling in this block:
<think>
Goal: what must be true when you are done
First plan: the obvious approach
Self-correction: what is wrong with it, given the learnings
Final plan: the steps you will take
Decision: your next action
Confidence: from 0 to 1, and why
</think>
3. When the task ends, in success or failure, you must call log_reasoning_reflection with this \
reasoning_ticket_id. No other ticket can open in this lane until you do."""


def _frozen(call: Call, holder: Ticket) -> Refusal:
    cause = (
        f"Ticket {holder.id} has been open in this lane for {age(call, holder)}, for the task "
        f"“{excerpt(cycle.task(call.state, holder), 300)}”."
    )
    if own := holder.id in call.client.tickets:
        mend = "You opened it: call log_reasoning_reflection to close it, then open the next."
    else:
        mend = (
            "Another agent may be working on it. Pass `agent` with a name of your own to work "
            "beside it. Only if it was abandoned, close it by calling log_reasoning_reflection "
            "with outcome failure."
        )
    return Refusal("ticket_open", f"{cause} {mend}", ticket=holder.id if own else None)


def _look(look: Look, args: Search) -> Results:
    project = look.place.projects if args.scope == "workspace" else None
    limit = min(args.limit, limits.RESULTS)
    return look.searcher().learnings(args.query, project, limit, args.outcome)


def same_text_in(call: Call, learnings: list[Item]) -> list[str]:
    """The project's other tickets whose learnings show with the text of one of these."""
    own = {each.id for each in learnings}
    twins = (id_ for each in learnings for id_ in cycle.twins(call.state, each, _TWINS + len(own)))
    return [id_ for id_ in dict.fromkeys(twins) if id_ not in own][:_TWINS]


def still_showing(call: Call, tickets: Iterable[str], besides: str | None = None) -> str:
    """Learnings with the same text show as one, so hiding that one may seem to do nothing."""
    learnings = [each for id_ in tickets if (each := items.find(call.state, "learning", id_))]
    others = ", ".join(id_ for id_ in same_text_in(call, learnings) if id_ != besides)
    return f" The same text still shows from these tickets: {others}." if others else ""


def learning_row(call: Call, learning: Item) -> dict[str, Any]:
    return {
        "reasoning_ticket_id": learning.id,
        "timestamp": learning.ts,
        "task": cycle.learning_task(call.state, learning),
        "outcome": learning.tag,
        "learning": cycle.learning_text(call.state, learning),
    }


def _research(call: Call, args: Search) -> Decision:
    chosen = _researched_by(call, args)
    ticket = cycle.ticket(call.state, chosen.ticket)
    if ticket is None:
        return chosen
    note = f"This search counts as research for ticket {ticket.id}."
    return chosen + Decision([] if ticket.researched else [TicketResearched()], [note])


def _found(call: Call[Results], args: Search, decision: Decision) -> View:
    found = call.observed
    hits = found.live(call.state)
    rows = [
        learning_row(call, hit.item)
        | {
            "score": round(1 / (1 + hit.score), 4),
            "workspace": cycle.workspace(call.state, cycle.need_ticket(call.state, hit.item.id)),
            "times": hit.times,
        }
        | ({"same_text_in": same_text_in(call, [hit.item])} if hit.times > 1 else {})
        for hit in hits
    ]
    capped = len(hits) == limits.RESULTS
    total = min(args.limit, found.total) if capped else 0
    notes = replies.fit(rows, ("task", "learning", "same_text_in"), rows, total=total)
    here = f"{excerpt(call.place.project_path, 200)}; scope “all” searches every project"
    where = here if args.scope == "workspace" else "every project"
    what = f"{f'{args.outcome} ' if args.outcome else ''}learnings of {where}"
    shown = [hit.item for hit in hits[: len(rows)]]
    return View(rows, shown, notes + replies.nothing_found(found, what), found)


def _researched_by(call: Call, args: Search) -> Decision:
    if args.reasoning_ticket_id:
        return ticketing.attach(call, args.reasoning_ticket_id, None, writes=False)
    checkout = call.place.checkout
    held = ticketing.held(call)
    mine = [each for each in held if each.checkout == checkout]
    waiting = sorted((each for each in mine if not each.researched), key=lambda each: each.opened)
    candidates = waiting[:1] or mine or cycle.open_in_checkout(call.state, checkout, 2)
    if len(candidates) == 1:
        return Decision(ticket=candidates[0].id)
    if candidates:
        why = (
            f"several are open here, among them {candidates[0].id} and {candidates[1].id}. Pass "
            "reasoning_ticket_id to choose."
        )
    elif held:
        why = (
            f"yours ({held[-1].id}) is in another checkout. Pass reasoning_ticket_id if it is "
            "research for that one."
        )
    else:
        return Decision()
    return Decision(notes=[f"This search counts for no ticket, because {why}"])


def _near_duplicates(look: Look, args: Reflect) -> Results:
    from rapidfuzz import fuzz, utils

    def is_near(learning: Item) -> bool:
        texts = (args.learning, cycle.learning_text(look.state, learning))
        new, old = (utils.default_process(text[:_COMPARED_CHARACTERS]) for text in texts)
        return fuzz.token_sort_ratio(new, old) >= _NEAR_DUPLICATE_PERCENT

    found = look.searcher().learnings(
        args.learning, look.place.projects, _RECALLED, rarest_only=True
    )
    return replace(found, hits=[hit for hit in found.hits if is_near(hit.item)])


def _reflect(call: Call, args: Reflect) -> Decision:
    ticket = own_ticket(call, args.reasoning_ticket_id)
    if ticket.closed and not ticket.reverted:
        return _reflect_again(call, ticket, args)
    ticketing.need_open(ticket)
    older = tuple(dict.fromkeys(_supersedable(call, ticket, id_) for id_ in args.supersedes))
    breach = ticketing.research_first(call, ticket, excused=args.outcome == "failure")
    twin = cycle.same_learning(call.state, args.learning)
    learned = LearningRecorded(twin.id if twin else None, older)
    return replace(breach + Decision([TicketClosed(args.outcome), learned]), ticket=ticket.id)


def _reflected(call: Call[Results], args: Reflect, decision: Decision) -> View:
    if not decision.facts:
        text = f"Ticket {call.ticket} is already closed with this reflection. Nothing changed."
        return View(text, search=call.observed)
    text = f"Ticket {call.ticket} is closed as a {args.outcome}, and its learning is recorded."
    if older := decision.the(LearningRecorded).supersedes:
        text += f" It supersedes the learnings of {len(older)} earlier ticket(s), now hidden."
        text += still_showing(call, older, besides=call.ticket)
    if near := [hit.item for hit in call.observed.live(call.state) if hit.item.id not in older]:
        text += (
            f"\n\nNear-duplicates of this learning:\n{_quoted(call, near)}\n"
            "A later reflection can replace them by naming their tickets in `supersedes`."
        )
    return View(text, near, search=call.observed)


def _supersedable(call: Call, newer: Ticket, id_: str) -> str:
    older = ticketing.named_ticket(call, id_)
    ours = older.project in (newer.project, *call.place.projects)
    if not ours or not items.find(call.state, "learning", older.id):
        raise Refusal(
            "not_found",
            f"`supersedes` names ticket {older.id}, which has no learning in this project. Pass "
            "ids that search_learnings returned for this workspace.",
            ticket=newer.id,
        )
    return older.id


def _reflect_again(call: Call, ticket: Ticket, args: Reflect) -> Decision:
    learning = items.find(call.state, "learning", ticket.id)
    if (
        learning
        and ticket.outcome == args.outcome
        and cycle.plain(cycle.learning_text(call.state, learning)) == cycle.plain(args.learning)
        and {id_.lower() for id_ in args.supersedes}
        <= {id_.lower() for id_ in cycle.superseded(call.state, ticket.id)}
    ):
        return Decision(ticket=ticket.id)
    raise Refusal(
        "ticket_closed",
        f"Ticket {ticket.id} is already closed with another reflection, and history is not edited. "
        "To correct it, open a ticket with set_reasoning_budget and name this one in `supersedes` "
        "when you reflect.",
        ticket=ticket.id,
    )


INSTRUCTIONS = (
    "Memory that outlasts this conversation. For every task that takes thought: "
    "1) set_reasoning_budget opens a ticket. 2) search_learnings shows what earlier tasks taught; "
    "do it before you think or plan. 3) Do the work. 4) log_reasoning_reflection closes the ticket "
    "with the outcome and one lesson, also when you failed. After losing your context, call "
    "journal_status. If a learning proves wrong, name it in `supersedes` when you reflect, or "
    "call revert_reasoning_transaction."
)
TOOLS: list[Tool[Any]] = [
    Tool(
        "set_reasoning_budget",
        "Call first for any task that takes thought. Opens a ticket, recalls relevant learnings "
        "and gives the steps to follow. The same task again resumes its ticket.",
        Open,
        _open,
        _opened,
        observe=_recall,
        attaches=False,
    ),
    Tool(
        "search_learnings",
        "Search what earlier tasks taught. Required after opening a ticket, before you think or "
        "plan. Plain words; typos are fine. Score 0 is best.",
        Search,
        _research,
        _found,
        observe=_look,
        writes=False,
        attaches=False,
    ),
    Tool(
        "log_reasoning_reflection",
        "Close your ticket with its outcome and one reusable lesson. Always call this when a task "
        "ends, above all when it failed.",
        Reflect,
        _reflect,
        _reflected,
        observe=_near_duplicates,
        idempotent=True,
        attaches=False,
    ),
]
