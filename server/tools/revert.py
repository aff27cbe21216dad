"""Revert and restore: the events that withdraw a ticket's work, and bring it back."""

from collections import Counter
from typing import Any

from journal.facts import Fact
from journal.facts.cycle import TicketRestored, TicketReverted
from journal.facts.learnings import LearningReverted, LearningSetAside
from journal.line import short_id
from projections import catalog, items
from projections.items import Item
from projections.learnings import learnings, succession
from projections.shown import seen
from projections.systems import cycle
from projections.systems.cycle import Ticket
from server.arguments.shapes import Arguments, Id
from server.learnings import lookup, render, undoing
from server.pipeline import ids
from server.pipeline.call import Call, Command, Decision, Tool, View
from server.pipeline.ticketing import AboutTicket, InWorkspace, own_ticket
from server.refusal import Refusal, excerpt
from server.text.quoting import named, quoted

_NAMED = 10


class Compensate(InWorkspace, AboutTicket, kw_only=True, frozen=True):
    reasoning_ticket_id: Id
    reason: str | None = None


class ByPerson(Arguments, kw_only=True, frozen=True):
    reasoning_ticket_id: Id
    workspace_path: Id | None = None
    reason: str | None = None
    both: bool = False
    """In an heir: revert it in its former project too."""


def _tally(made: list[Item]) -> str:
    counts = Counter(catalog.noun(item) for item in made if catalog.KINDS[item.kind].tallied(item))
    listed = [f"{count} {noun}{'s' if count > 1 else ''}" for noun, count in counts.items()]
    return ", ".join(["the ticket", *listed])


def _lone_learning(call: Call, args: Compensate | ByPerson) -> Item | None:
    """The learning that the id stands for alone, as a remembered one's does in a search's row."""
    visible = call.visible
    found = ids.find(call.state, args.reasoning_ticket_id, "ticket", "learning")
    if found is None or found.id == found.ticket:
        return None
    if (learning := lookup.find(visible, found.id)) is None:
        raise Refusal("not_found", f"There is no learning {named(found.id)}.")
    if learning not in visible:
        raise Refusal(
            "not_found",
            f"Learning {named(learning.id)} is not in this project but in "
            f"{quoted(learnings.workspace(call.state, learning), 200)}. Pass that as "
            "workspace_path if you mean it.",
        )
    return learning


def _inherited(call: Call, ticket: str) -> list[Item]:
    """Those of a ticket's learnings that the caller's project has from a former one."""
    actor, written = call.actor, items.under(call.state, ticket, ["learning"])
    return [each for each in written if each in actor.visible and actor.is_inherited(each)]


def _revert(call: Call, args: Compensate | ByPerson) -> Decision[str | None]:
    """The result is the id of a learning that is reverted alone."""
    for_both = isinstance(args, ByPerson) and args.both
    if learning := _lone_learning(call, args):
        return _about(learning, undoing.revert(call.actor, learning, for_both=for_both))
    ticket = own_ticket(call, args.reasoning_ticket_id)
    if ticket.reverted:
        # Sync spares a learning that a teammate had pinned meanwhile.
        written = items.under(call.state, ticket.id, ["learning"])
        alone = [each for each in written if call.visible.shows(each)]
    else:
        alone = [] if for_both else _inherited(call, ticket.id)
    if alone:
        facts = [
            fact for each in alone for fact in undoing.revert(call.actor, each, for_both=for_both)
        ]
        return _about(alone[-1], facts)
    return Decision([] if ticket.reverted else [TicketReverted()], ticket=ticket.id)


def _about(learning: Item, facts: list[Fact]) -> Decision[str | None]:
    return Decision(facts, ticket=learning.ticket, result=learning.id)


def _learning_now(call: Call, decision: Decision[str | None]) -> View:
    learning = items.need(call.state, "learning", decision.result)
    text = f"Learning {named(learning.id)} is {call.visible.status(learning)}."
    if decision.all(LearningSetAside):
        home = quoted(learnings.workspace(call.state, learning), 200)
        text += f" That is for this project alone: it stays as it was in {home}."
    ticket = cycle.ticket(call.state, learning.ticket)
    if ticket and ticket.reverted and not learnings.marks_of(call.state, learning).spared:
        text += f" It comes back only with its ticket, {named(ticket.id)}."
    if not decision.facts:
        return View(f"{text} Nothing changed.")
    if decision.all(LearningReverted):
        text += _aftermath(call, [learning.id])
        text += " The history is kept, and restore_reasoning_transaction undoes this."
    return View(text)


def _aftermath(call: Call, reverted: list[str]) -> str:
    revived = any(succession.superseded(call.state, id_) for id_ in reverted)
    again = " What it superseded shows again, unless another learning supersedes that."
    return (again if revived else "") + render.still_showing(call.visible, reverted)


def _reverted(call: Call, args: Compensate | ByPerson, decision: Decision[str | None]) -> View:
    if decision.result:
        return _learning_now(call, decision)
    ticket = cycle.need_ticket(call.state, call.ticket)
    if not decision.facts:
        return View(f"Ticket {named(ticket.id)} is already reverted. Nothing changed.")
    audience = seen.audience(call.state, ticket.id)
    sentences = [
        f"Ticket {named(ticket.id)} is reverted.",
        f"Withdrawn: {_tally(items.under(call.state, ticket.id))}.",
        f"{audience} later ticket{'' if audience == 1 else 's'} had been shown it.",
    ]
    written = [each.id for each in items.under(call.state, ticket.id, ["learning"])]
    sentences += filter(None, [_aftermath(call, written).strip()])
    if not ticket.closed:
        sentences.append("Its lane is free.")
    sentences.append("The history is kept, and restore_reasoning_transaction undoes this.")
    return View(" ".join(sentences))


def _restore(call: Call, args: Compensate | ByPerson) -> Decision[str | None]:
    if learning := _lone_learning(call, args):
        return _about(learning, undoing.restore(call.actor, learning))
    ticket = own_ticket(call, args.reasoning_ticket_id)
    if alone := _reverted_alone(call, ticket):
        facts = [fact for each in alone for fact in undoing.restore(call.actor, each)]
        return _about(alone[-1], facts)
    if not ticket.reverted:
        return Decision(ticket=ticket.id)
    if not ticket.closed and (
        holder := cycle.lane_holder(call.state, ticket.checkout, ticket.agent)
    ):
        raise Refusal(
            "ticket_open",
            f"Ticket {named(ticket.id)} was open, and its lane is now taken by {holder.id} "
            f"({quoted(cycle.task(call.state, holder), 80)}). Restore it once that one is closed "
            "with log_reasoning_reflection.",
            ticket=ticket.id,
        )
    return Decision([TicketRestored()], ticket=ticket.id)


def _reverted_alone(call: Call, ticket: Ticket) -> list[Item]:
    """The ticket's learnings that a revert of its id has withdrawn without it.

    An heir does that for itself, and so does sync for a teammate's revert of a reflection.
    """
    visible, found = call.visible, []
    for learning in items.under(call.state, ticket.id, ["learning"]):
        aside = visible.set_aside.get(learning.n)
        is_the_heirs = aside and aside.project and aside.id == learning.id
        marks = learnings.marks_of(call.state, learning)
        is_hidden_with_it = ticket.reverted and (marks.spared or 0) < ticket.reverted
        is_the_reflection = learning.id == ticket.id and marks.reverted and not is_hidden_with_it
        if learning in visible and (is_the_heirs or is_the_reflection):
            found.append(learning)
    return found


def _restored(call: Call, args: Compensate | ByPerson, decision: Decision[str | None]) -> View:
    if decision.result:
        return _learning_now(call, decision)
    ticket = cycle.need_ticket(call.state, call.ticket)
    if not decision.facts:
        return View(f"Ticket {named(ticket.id)} is not reverted. Nothing changed.")
    made = items.under(call.state, ticket.id)
    blocked = [item for item in made if item.kind == "document" and not item.live]
    back = [item for item in made if item not in blocked]
    sentences = [f"Ticket {named(ticket.id)} is restored. Back: {_tally(back)}."]
    if blocked:
        names = excerpt(", ".join(item.id for item in blocked), 1000)
        sentences.append(f"These documents stay hidden, as their names have been taken: {names}.")
    hidden = [each for each in made if each.kind == "learning" and not each.live]
    for each in hidden[:_NAMED]:
        why = learnings.status(call.state, each)
        sentences.append(f"Its learning {short_id(each.id)} stays hidden, as it is {why}.")
    if len(hidden) > _NAMED:
        sentences.append(f"So do {len(hidden) - _NAMED} more.")
    if not ticket.closed:
        sentences.append("It is open again.")
    return View(" ".join(sentences))


TOOLS: list[Tool[Any]] = [
    Tool(
        "revert_reasoning_transaction",
        Compensate,
        _revert,
        _reverted,
        description="Withdraw a ticket whose work was wrong: its learning, thoughts, plans and "
        "documents stop showing. A learning_id withdraws that learning alone. History "
        "is kept.",
        effect="destructive",
    ),
    Tool(
        "restore_reasoning_transaction",
        Compensate,
        _restore,
        _restored,
        description="Undo a revert.",
        effect="idempotent",
    ),
]
REVERT_COMMAND = Command("revert", ByPerson, _revert, _reverted, role="person")
RESTORE_COMMAND = Command("restore", ByPerson, _restore, _restored, role="person")
