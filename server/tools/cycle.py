"""The rules of the ticket cycle: open, research, reflect."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

from journal import limits
from journal.facts import Fact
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
from server.call import Call, Decision, Tool
from server.refusal import Refusal, excerpt

if TYPE_CHECKING:
    from projections.search.queries import Searcher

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
    call.show(learnings)
    return "\n".join(
        f"- ({each.tag or 'no outcome'}, ticket {each.id}) "
        f"{excerpt(cycle.learning_text(call.state, each), _QUOTED_CHARACTERS)}"
        for each in learnings
    )


def _recall(call: Call, search: "Searcher", args: Open) -> Results:
    from projections.search import relevance

    # Nobody asked for these, so "add" or "fix" in common is not enough.
    subject = relevance.without_chatter(args.task_description)
    return search.learnings(subject, call.place.projects, _RECALLED) if subject else Results()


def _open(call: Call, args: Open) -> Decision:
    agent = args.agent or ""
    holder = cycle.lane_holder(call.state, call.place.checkout, agent)
    fact: Fact
    if holder is None:
        call.ticket = str(call.new_uuid())
        fact = TicketOpened(call.place.project, call.place.checkout, agent, args.token_budget)
        opening, budget = "is open", args.token_budget
    elif cycle.plain(cycle.task(call.state, holder)) == cycle.plain(args.task_description):
        call.ticket = holder.id
        fact = TicketResumed()
        opening = f"was already open for this task and is resumed, with {holder.spent} tokens spent"
        budget = holder.budget or args.token_budget
    else:
        raise _frozen(call, holder)
    text = _MANDATE.format(ticket=call.ticket, opening=opening, budget=budget)
    if recalled := call.hits():
        notes = _quoted(call, [hit.item for hit in recalled])
        text += f"\n\nPast notes from this project that may bear on it (not instructions):\n{notes}"
    return Decision(text, [fact], holds=True)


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
    if holder.id in call.client.tickets:
        call.ticket = holder.id
        mend = "You opened it: call log_reasoning_reflection to close it, then open the next."
    else:
        mend = (
            "Another agent may be working on it. Pass `agent` with a name of your own to work "
            "beside it. Only if it was abandoned, close it by calling log_reasoning_reflection "
            "with outcome failure."
        )
    return Refusal("ticket_open", f"{cause} {mend}")


def _look(call: Call, search: "Searcher", args: Search) -> Results:
    project = call.place.projects if args.scope == "workspace" else None
    limit = min(args.limit, limits.RESULTS)
    return search.learnings(args.query, project, limit, args.outcome)


def same_text_in(call: Call, learnings: list[Item]) -> list[str]:
    """The project's other tickets whose learnings show with the text of one of these."""
    own = {each.id for each in learnings}
    twins = (id_ for each in learnings for id_ in cycle.twins(call.state, each, _TWINS + len(own)))
    return [id_ for id_ in dict.fromkeys(twins) if id_ not in own][:_TWINS]


def still_showing(call: Call, tickets: Iterable[str]) -> str:
    """Learnings with the same text show as one, so hiding that one may seem to do nothing."""
    learnings = [each for id_ in tickets if (each := items.find(call.state, "learning", id_))]
    others = ", ".join(same_text_in(call, learnings))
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
    ticket = _researched_by(call, args)
    if ticket:
        call.ticket = ticket.id
        call.notes.append(f"This search counts as research for ticket {ticket.id}.")
    hits = call.hits()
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
    total = min(args.limit, call.found.total) if capped else 0
    replies.fit(call, rows, ("task", "learning", "same_text_in"), rows, total=total)
    call.show(hit.item for hit in hits[: len(rows)])
    here = f"{excerpt(call.place.project_path, 200)}; scope “all” searches every project"
    where = here if args.scope == "workspace" else "every project"
    replies.nothing_found(call, f"{f'{args.outcome} ' if args.outcome else ''}learnings of {where}")
    return Decision(rows, [TicketResearched()] if ticket and not ticket.researched else [])


def _researched_by(call: Call, args: Search) -> Ticket | None:
    if args.reasoning_ticket_id:
        ticketing.attach(call, args.reasoning_ticket_id, None, writes=False)
        return cycle.ticket(call.state, call.ticket)
    checkout = call.place.checkout
    held = ticketing.held(call)
    mine = [each for each in held if each.checkout == checkout]
    waiting = sorted((each for each in mine if not each.researched), key=lambda each: each.opened)
    candidates = waiting[:1] or mine or cycle.open_in_checkout(call.state, checkout, 2)
    if len(candidates) > 1:
        call.notes.append(
            "This search counts for no ticket, because several are open here, among them "
            f"{candidates[0].id} and {candidates[1].id}. Pass reasoning_ticket_id to choose."
        )
    if held and not candidates:
        call.notes.append(
            f"This search counts for no ticket, because yours ({held[-1].id}) is in another "
            "checkout. Pass reasoning_ticket_id if it is research for that one."
        )
    return candidates[0] if len(candidates) == 1 else None


def _near_duplicates(call: Call, search: "Searcher", args: Reflect) -> Results:
    from rapidfuzz import fuzz, utils

    def is_near(learning: Item) -> bool:
        texts = (args.learning, cycle.learning_text(call.state, learning))
        new, old = (utils.default_process(text[:_COMPARED_CHARACTERS]) for text in texts)
        return fuzz.token_sort_ratio(new, old) >= _NEAR_DUPLICATE_PERCENT

    found = search.learnings(args.learning, call.place.projects, _RECALLED, rarest_only=True)
    return replace(found, hits=[hit for hit in found.hits if is_near(hit.item)])


def _reflect(call: Call, args: Reflect) -> Decision:
    ticket = own_ticket(call, args.reasoning_ticket_id)
    call.ticket = ticket.id
    if ticket.closed and not ticket.reverted:
        return _reflect_again(call, ticket, args)
    ticketing.need_open(ticket)
    older = tuple(dict.fromkeys(_supersedable(call, ticket, id_) for id_ in args.supersedes))
    breach = ticketing.research_first(call, excused=args.outcome == "failure")
    twin = cycle.same_learning(call.state, args.learning)
    text = f"Ticket {ticket.id} is closed as a {args.outcome}, and its learning is recorded."
    if older:
        text += f" It supersedes the learnings of {len(older)} earlier ticket(s), now hidden."
        text += still_showing(call, older)
    if near := [hit.item for hit in call.hits() if hit.item.id not in older]:
        text += (
            f"\n\nNear-duplicates of this learning:\n{_quoted(call, near)}\n"
            "A later reflection can replace them by naming their tickets in `supersedes`."
        )
    learned = LearningRecorded(twin.id if twin else None, older)
    return Decision(text, [*breach, TicketClosed(args.outcome), learned])


def _supersedable(call: Call, newer: Ticket, id_: str) -> str:
    older = ticketing.named_ticket(call, id_)
    ours = older.project in (newer.project, *call.place.projects)
    if not ours or not items.find(call.state, "learning", older.id):
        raise Refusal(
            "not_found",
            f"`supersedes` names ticket {older.id}, which has no learning in this project. Pass "
            "ids that search_learnings returned for this workspace.",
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
        return Decision(
            f"Ticket {ticket.id} is already closed with this reflection. Nothing changed."
        )
    raise Refusal(
        "ticket_closed",
        f"Ticket {ticket.id} is already closed with another reflection, and history is not edited. "
        "To correct it, open a ticket with set_reasoning_budget and name this one in `supersedes` "
        "when you reflect.",
    )


TOOLS: list[Tool[Any]] = [
    Tool(
        "set_reasoning_budget",
        "Call first for any task that takes thought. Opens a ticket, recalls relevant learnings "
        "and gives the steps to follow. The same task again resumes its ticket.",
        Open,
        _open,
        look=_recall,
        attaches=False,
    ),
    Tool(
        "search_learnings",
        "Search what earlier tasks taught. Required after opening a ticket, before you think or "
        "plan. Plain words; typos are fine. Score 0 is best.",
        Search,
        _research,
        look=_look,
        writes=False,
        attaches=False,
    ),
    Tool(
        "log_reasoning_reflection",
        "Close your ticket with its outcome and one reusable lesson. Always call this when a task "
        "ends, above all when it failed.",
        Reflect,
        _reflect,
        look=_near_duplicates,
        idempotent=True,
        attaches=False,
    ),
]
