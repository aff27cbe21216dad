"""A ticket's story: every event that bears on it, in order, with what each one showed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec

from journal.code.records import stale_in
from journal.facts import Fact, decode_fact
from journal.facts import cycle as ticket_facts
from journal.facts import graph as graph_facts
from journal.facts import plans as plan_facts
from journal.facts.evidence import LearningEchoed, LearningVoted, WithdrawalTold
from journal.facts.items import ItemsShown, Ref
from journal.facts.learnings import LearningRemembered
from journal.line import Event, short_id
from projections import catalog, items, projects
from projections.audit.asides import Asides
from projections.audit.changes import Work, work_of
from projections.audit.mention import Caller, Mention, caller, mention
from projections.items import Item
from projections.shown import seen, sessions
from projections.state import State, args_of, text_in
from projections.systems import graph, theories
from projections.systems.cycle import Ticket
from projections.systems.work import Run

_TOLD = (
    "goal", "hypothesis", "test_plan", "test_result", "evidence", "meta_thought", "verification",
    "rationale", "scope", "outcome", "tier", "library_name", "files",
)  # fmt: skip
_LOOKED_UP = ("name", "theory_id", "id", "sessionId")
_KINDS_OF_HOOKS = {
    "hook session-start": "briefing",
    "hook subagent-start": "briefing",
    "hook prompt": "prompt",
    "hook tool": "tool",
    "hook stop": "reminder",
}


class Step(msgspec.Struct, frozen=True, kw_only=True):
    seq: int
    ts: str
    kind: str
    tool: str
    by: Caller
    text: str
    id: str | None = None
    """The item that it made."""
    details: dict[str, Any] = {}
    shown: list[Mention] = []
    """In the reply's order."""
    inferred: bool = False
    """It was shown in the ticket's checkout, and nothing says for certain to whom."""
    marks: list[str] = []
    subagent: str | None = None
    """The subagent that took the step, if one is known to have."""


class Story(msgspec.Struct, frozen=True, kw_only=True):
    ticket: str
    task: str
    workspace: str
    project: str
    """Its name, which all of its clones share."""
    agent: str | None
    by: Caller
    opened: str
    status: str
    outcome: str | None
    token_budget: int | None
    tokens_spent: int
    imported_from: str | None
    learning: Mention | None
    """The last of `learnings`."""
    learnings: list[Mention]
    shown_to: int
    """How many other tickets were shown something made under this one."""
    work: Work | None
    sessions: list[str]
    """The agent sessions that worked under it."""
    steps: list[Step]


class Teller:
    """Names items in stories. A popular one is shown many times, and read from the log once."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.asides = Asides(state)
        self._mentions: dict[Ref, Mention | None] = {}

    def for_everyone(self, ref: Ref) -> Mention | None:
        """None for an item whose event was lost."""
        if ref not in self._mentions:
            clauses = "WHERE id = ? AND +kind = ? AND seq = CAST(? AS INTEGER)"
            item = items.first(self.state, clauses, ref.id, ref.kind, str(ref.seq))
            self._mentions[ref] = mention(self.state, item) if item else None
        return self._mentions[ref]

    def for_run(self, run: Run, ref: Ref) -> Mention | None:
        """With what has become of it for that run's project and user."""
        item = self.for_everyone(ref)
        return self.asides.as_it_stands_for(run, item) if item else None

    def mention(self, run: Run, item: Item) -> Mention:
        return self.for_run(run, item.ref) or mention(self.state, item)


def story(state: State, ticket: Ticket, teller: Teller | None = None) -> Story:
    run, teller = Run("ticket", ticket.id), teller or Teller(state)
    made = items.under(state, ticket.id)
    showings = seen.by_ticket(state, ticket.id)
    inferred = {showing.seq for showing in showings if showing.inferred}
    # A plan's steps belong to it even when they were submitted under another ticket.
    seqs = {*state.seqs_under(ticket.id), *(item.seq for item in made)}
    seqs.update(showing.seq for showing in showings)
    learned = [teller.mention(run, item) for item in made if item.kind == "learning"]
    opening = state.event(ticket.opened)
    return Story(
        ticket=ticket.id,
        task=text_in(args_of(opening), "task_description"),
        workspace=text_in(opening.body, "project"),
        project=projects.name_in(opening.body),
        agent=ticket.agent or None,
        by=caller(opening),
        opened=ticket.ts,
        status=ticket.status,
        outcome=ticket.outcome,
        token_budget=ticket.budget,
        tokens_spent=ticket.spent,
        imported_from=made[0].source if made else None,
        learning=learned[-1] if learned else None,
        learnings=learned,
        shown_to=seen.audience(state, ticket.id),
        work=work_of(state, run),
        sessions=sessions.of_ticket(state, ticket.id),
        steps=[
            step(teller, run, state.event(seq), ticket, inferred=seq in inferred)
            for seq in sorted(seqs)
        ],
    )


def step(
    teller: Teller, run: Run, event: Event, ticket: Ticket | None = None, *, inferred: bool = False
) -> Step:
    state, head, args = teller.state, event.head, args_of(event)
    facts = {type(fact): fact for raw in head.facts if (fact := decode_fact(raw))}
    showing = facts.get(ItemsShown)
    refs = showing.items if isinstance(showing, ItemsShown) else []
    known = (teller.for_run(run, ref) for ref in refs)
    shown = [_as_seen(state, item, head.seq) for item in known if item]
    main = next((facts[each] for each in catalog.STEPS if each in facts), None)
    kind, text = _headline(event, args, main, bool(refs))
    details = {key: args[key] for key in _TOLD if args.get(key) and args[key] != text}
    if head.outcome != "ok":
        details = {"code": text_in(event.body, "code")}
    details |= _structure(state, main, facts, args)
    stale = stale_in(event.body)
    details["warned"] = [
        f"{short_id(id_)}: {each.phrase()}" for id_ in stale for each in stale[id_]
    ]
    details |= _evidence(event)
    marks = {
        "research skipped": ticket and head.seq == ticket.skipped,
        "went over budget": ticket and head.seq == ticket.overrun,
        "conclusion": getattr(main, "final", False),
        "shown items since lost": len(shown) < len(refs),
    }
    is_a_hook = head.tool.startswith("hook ")
    if is_a_hook:
        kind = _KINDS_OF_HOOKS.get(head.tool, "hook")
    elif inferred:
        kind = "briefing"
    told = Step(
        seq=head.seq,
        ts=head.ts,
        kind=kind,
        tool=head.tool,
        by=caller(event),
        text=text,
        id=getattr(main, "id", None) or getattr(main, "name", None),
        details={key: value for key, value in details.items() if value not in (None, "", [])},
        shown=shown,
        inferred=inferred,
        marks=[mark for mark, holds in marks.items() if holds],
    )
    if isinstance(main, LearningRemembered) and (saved := items.find(state, "learning", main.id)):
        return as_a_subagents(state, told, sessions.writer_of(state, saved.n))
    return as_a_subagents(state, told, head.actor if is_a_hook else None)


def as_a_subagents(state: State, step: Step, agent: str | None) -> Step:
    """The step, marked as this agent's if that is a subagent."""
    if agent is None or sessions.root_of(state, agent) == agent:
        return step
    return msgspec.structs.replace(step, subagent=agent, marks=["subagent", *step.marks])


def _evidence(event: Event) -> dict[str, list[str]]:
    """The votes that it cast, what it echoed, and the withdrawals that its reply told of."""
    found: dict[str, list[str]] = defaultdict(list)
    for fact in map(decode_fact, event.head.facts):
        match fact:
            case LearningVoted():
                found[fact.vote].append(fact.id)
            case LearningEchoed():
                found["echo_of"] += fact.of
            case WithdrawalTold():
                found["told_withdrawn"] += fact.ids
    return dict(found)


def _as_seen(state: State, item: Mention, seq: int) -> Mention:
    """A promotion changes a theory's tier without making a new version."""
    held = theories.history(state, item.id) if item.kind == "theory" else []
    tiers = [each["tier"] for each in held if each["seq"] <= seq]
    return msgspec.structs.replace(item, tag=tiers[-1]) if tiers else item


def _headline(
    event: Event, args: dict[str, Any], main: Fact | None, shows: bool
) -> tuple[str, str]:
    if event.head.outcome != "ok":
        return "refused", text_in(event.body, "error")
    if main is not None:
        kind, argument = catalog.STEPS[type(main)]
        return kind, text_in(args, argument)
    if "query" in args:
        return "search", text_in(args, "query")
    named = (text_in(args, key) for key in _LOOKED_UP)
    return "read" if shows else "call", next(filter(None, named), "")


def _structure(
    state: State, main: Fact | None, facts: dict[type[Fact], Fact], args: dict[str, Any]
) -> dict[str, Any]:
    """What the facts say about a step, beside its text."""
    match main:
        case ticket_facts.TicketClosed():
            learned = facts.get(ticket_facts.LearningRecorded)
            return {"outcome": main.outcome, "supersedes": [*getattr(learned, "supersedes", ())]}
        case LearningRemembered():
            return {"supersedes": list(main.supersedes)}
        case graph_facts.ThoughtReasoned():
            stated = {"confidence": main.confidence if "confidence" in args else None}
            return {**stated, "revises": main.revises, **_links(state, main.id)}
        case plan_facts.PlanStarted():
            return {"steps": list(_planned(args))}
        case plan_facts.StepSubmitted():
            return {"step": main.step}
    return {}


def _links(state: State, id_: str) -> dict[str, list[str]]:
    """Its edges, to withdrawn thoughts too, and the live thoughts that have disputed it."""
    node = items.find(state, "node", id_)
    if node is None:
        return {}
    sql = """SELECT id FROM edges CROSS JOIN items ON n = target
             WHERE edges.source = ? AND edges.kind = ? ORDER BY n"""
    return {
        "builds_on": state.column(sql, node.n, "builds_on"),
        "challenges": state.column(sql, node.n, "challenges"),
        "challenged_by": graph.challenged_by(state, node.n),
        "revised_by": graph.revised_by(state, node.n),
    }


def _planned(args: dict[str, Any]) -> Iterator[str]:
    steps = args.get("steps")
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, dict):
            yield ": ".join(filter(None, (text_in(step, "title"), text_in(step, "description"))))
