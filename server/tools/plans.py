"""The rules of plans. The host model reasons; this hands out steps and hands back summaries."""

from collections import Counter
from itertools import accumulate
from typing import Annotated, Any

from msgspec import Meta, field

from journal import limits
from journal.facts.plans import (
    PlanDiscarded,
    PlanFinalized,
    PlannedStep,
    PlanStarted,
    StepSubmitted,
)
from projections import items
from projections.items import Item
from projections.state import State
from projections.systems import plans
from projections.systems.plans import Plan, Step
from server.arguments.shapes import Arguments, Id, Name, Text, about
from server.pipeline import ids, replies, ticketing
from server.pipeline.call import Call, Decision, Tool, View
from server.pipeline.ticketing import Attached
from server.refusal import Refusal, excerpt
from server.text.quoting import named

_PREFIX = "containerized_reasoning_mcp_"
_SHARED_BYTES = 5000
"""For all the texts of one kind that a reply has no room to give whole."""
_SHORTEST = 24
_NAMED = 20


class GivenStep(Arguments, kw_only=True, frozen=True):
    description: Text
    id: Name | None = None
    title: str | None = None
    group: Annotated[Id | None, about("Steps sharing one are handed out together")] = field(
        default=None, name="parallelGroup"
    )


class StartPlan(Attached, kw_only=True, frozen=True):
    problem: Text
    steps: list[GivenStep]


class OfPlan(Attached, kw_only=True, frozen=True):
    plan: Id = field(name="sessionId")

    def continues(self, state: State) -> Item | None:
        return ids.find_live(state, self.plan, "plan")


class Submit(OfPlan, kw_only=True, frozen=True):
    step: Annotated[Id | None, about("Needed if several are ready")] = field(
        default=None, name="stepId"
    )
    summary: Annotated[
        Text, Meta(max_length=limits.SUMMARY_CHARACTERS), about("At most 2000 characters")
    ]


class Finalize(OfPlan, kw_only=True, frozen=True):
    answer: Text = field(name="finalAnswer")
    verification: str | None = None


def _plan(call: Call, args: OfPlan) -> Plan:
    item = args.continues(call.state)
    if item is None:
        raise Refusal(
            "not_found",
            f"There is no plan {excerpt(args.plan)}. Call journal_status for the unfinished ones, "
            f"or {_PREFIX}start for a new one.",
        )
    return plans.plan(call.state, item)


def _changeable(call: Call, args: OfPlan) -> Plan:
    plan = _plan(call, args)
    if plan.ending:
        raise Refusal(
            "plan_closed",
            f"Plan {plan.item.id} is {plan.ending} and cannot change. "
            f"Call {_PREFIX}start for a new one.",
        )
    return plan


def _names(steps: list[Step]) -> str:
    more = ", …" if len(steps) > _NAMED else ""
    return ", ".join(named(step.id) for step in steps[:_NAMED]) + more


def _staged(given: list[GivenStep]) -> list[Step]:
    """A group runs at the place of its first step."""
    chosen = [step.id for step in given if step.id]
    if repeated := [id_ for id_, count in Counter(chosen).items() if count > 1]:
        raise Refusal("repeated_step", f"Two steps have the id {repeated[0]}. Give each its own.")
    taken = set(chosen)
    stages: dict[str, int] = {}
    steps = []
    for position, step in enumerate(given):
        id_ = step.id or f"step-{position + 1}"
        while not step.id and id_ in taken:
            id_ += "b"
        stage = stages.setdefault(step.group, position) if step.group else position
        steps.append(Step(position, id_, stage, None))
    return steps


def _start(call: Call, args: StartPlan) -> Decision:
    if not args.steps:
        raise Refusal("empty_plan", "`steps` is empty. Give at least one step, with a description.")
    steps = [PlannedStep(step.id, step.stage) for step in _staged(args.steps)]
    return Decision([PlanStarted(call.new_id("plan"), steps)]) + ticketing.research_first(call)


def _progress(state: State, plan: Plan) -> dict[str, Any]:
    ready = plans.briefs(state.args(plan.item.seq), plan.ready)
    return {"sessionId": plan.item.id, "status": plan.status, "nextSteps": ready}


def _started(call: Call, args: StartPlan, decision: Decision) -> View:
    item = items.need(call.state, "plan", decision.the(PlanStarted).id)
    return View(_progress(call.state, plans.plan(call.state, item)))


def _submitted_step(plan: Plan, id_: str | None) -> Step:
    ready = plan.ready
    if not ready:
        raise Refusal("step_not_ready", f"Every step is done. Call {_PREFIX}finalize.")
    if id_ is None:
        if len(ready) > 1:
            raise Refusal(
                "step_ambiguous", f"Several steps are ready: {_names(ready)}. Pass `stepId`."
            )
        return ready[0]
    step = next((each for each in plan.steps if each.id == id_), None)
    if step is None or step not in ready:
        cause = (
            "is not in this plan" if step is None else "is done" if step.done else "is not ready"
        )
        raise Refusal(
            "step_not_ready", f"Step {excerpt(id_)} {cause}. Submit one of: {_names(ready)}."
        )
    return step


def _summaries(state: State, plan: Plan) -> tuple[list[dict[str, Any]], list[Item], list[str]]:
    """Of the steps that are done, with the items that hold them, and a note if some were cut."""
    done = [step for step in plan.steps if step.done]
    briefs = plans.briefs(state.args(plan.item.seq), done)
    rows = [
        {"id": step.id, "title": brief["title"], "summary": plans.summary(state, step)}
        for step, brief in zip(done, briefs, strict=True)
    ]
    stored = (items.find(state, "step", plans.step_item_id(plan.item.id, s.id)) for s in done)
    notes = [_whole_at(plan)] if _shorten(rows[::-1], "title", "summary") else []
    return rows, [item for item in stored if item and item.seq not in state.staged], notes


def _shorten(rows: list[dict[str, Any]], *keys: str) -> bool:
    """Keep the first rows whole while they fit in a reply, and cut the texts of the rest."""
    sizes = accumulate(replies.size([row[key] for key in keys]) for row in rows)
    rest = rows[max(1, sum(size <= limits.REPLY_BYTES for size in sizes)) :]
    texts = [(row, key) for row in rest for key in keys if row[key]]
    room = max(_SHORTEST, _SHARED_BYTES // max(1, len(texts)))
    long = [(row, key) for row, key in texts if len(row[key].encode()) > room]
    for row, key in long:
        row[key] = row[key].encode()[:room].decode(errors="ignore") + "…"
    return bool(long)


def _whole_at(plan: Plan) -> str:
    return (
        "Older steps are shortened (…). journal_get gives one whole, by the id "
        f"{plans.step_item_id(plan.item.id, 'STEP')}, where STEP is the step's id."
    )


def _submit(call: Call, args: Submit) -> Decision:
    plan = _changeable(call, args)
    step = _submitted_step(plan, args.step)
    return Decision([StepSubmitted(plan.item.id, step.id)]) + ticketing.research_first(call)


def _submitted(call: Call, args: Submit, decision: Decision) -> View:
    plan = _plan(call, args)
    rows, shown, notes = _summaries(call.state, plan)
    return View(_progress(call.state, plan) | {"priorSummaries": rows}, shown, notes)


def _finalize(call: Call, args: Finalize) -> Decision:
    plan = _changeable(call, args)
    if plan.ready:
        raise Refusal(
            "plan_incomplete",
            f"The plan has steps left. Call {_PREFIX}submit_step for: {_names(plan.ready)}.",
        )
    return Decision([PlanFinalized(plan.item.id)]) + ticketing.research_first(call)


def _finalized(call: Call, args: Finalize, decision: Decision) -> View:
    plan = _plan(call, args)
    rows, shown, notes = _summaries(call.state, plan)
    reply = {
        "sessionId": plan.item.id,
        "status": plan.status,
        "problem": plans.problem(call.state, plan.item),
        "summaries": rows,
        "finalAnswer": args.answer,
        "verification": args.verification,
    }
    return View(reply, shown, notes)


def _get_state(call: Call, args: OfPlan, decision: Decision) -> View:
    item = _plan(call, args).item
    details = plans.details(call.state, item)
    done = [step for step in details["steps"] if step["status"] == "done"]
    ahead = [step for step in details["steps"] if step["status"] != "done"]
    texts = ("title", "description", "summary")
    cut = [_shorten(done[::-1], *texts), _shorten(ahead, *texts)]
    note = f"Older and later steps are shortened (…). journal_get gives {item.id} whole, in pages."
    return View({"sessionId": item.id} | details, [item], [note] if any(cut) else [])


def _discard(call: Call, args: OfPlan) -> Decision:
    return Decision([PlanDiscarded(_changeable(call, args).item.id)])


def _discarded(call: Call, args: OfPlan, decision: Decision) -> View:
    plan = _plan(call, args)
    return View({"sessionId": plan.item.id, "status": plan.status})


INSTRUCTIONS = f"{_PREFIX}start splits a large problem into separate steps."
TOOLS: list[Tool[Any]] = [
    Tool(
        f"{_PREFIX}start",
        StartPlan,
        _start,
        _started,
        description="Split a large problem into ordered steps. You get only the steps that are "
        "ready; work each apart from the rest, then submit its summary.",
    ),
    Tool(
        f"{_PREFIX}submit_step",
        Submit,
        _submit,
        _submitted,
        description="Finish a step. Later steps see only its summary, so put in it all that they "
        "need.",
    ),
    Tool(
        f"{_PREFIX}finalize",
        Finalize,
        _finalize,
        _finalized,
        description="Close a plan whose steps are all done, with the answer and how you checked "
        "it.",
    ),
    Tool(
        f"{_PREFIX}get_state",
        OfPlan,
        present=_get_state,
        description="A plan's steps and what is next.",
        effect="reads",
    ),
    Tool(
        f"{_PREFIX}discard",
        OfPlan,
        _discard,
        _discarded,
        description="Abandon a plan for good.",
        effect="destructive",
    ),
]
