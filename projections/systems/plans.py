"""Plans and their steps."""

from typing import Any

import msgspec

from journal.facts import plans as facts
from projections import items
from projections.items import Item, Origin, Orphan
from projections.state import State, text_in
from projections.system import Details, Kind, System

_SCHEMA = """
CREATE TABLE plans (n INTEGER PRIMARY KEY, project TEXT, ending TEXT, ended INTEGER);
CREATE INDEX unfinished_plans ON plans (project) WHERE ending IS NULL;
CREATE TABLE steps (
    plan INTEGER, position INTEGER, id TEXT, stage INTEGER, done INTEGER,
    PRIMARY KEY (plan, position)
) WITHOUT ROWID;
"""


class Step(msgspec.Struct, frozen=True, gc=False):
    position: int
    id: str
    stage: int
    done: int | None
    """The seq of its submission."""


class Plan(msgspec.Struct, frozen=True):
    item: Item
    steps: list[Step]
    ending: str | None
    ended: int | None

    @property
    def ready(self) -> list[Step]:
        waiting = [] if self.ending else [step for step in self.steps if not step.done]
        stage = min((step.stage for step in waiting), default=None)
        return [step for step in waiting if step.stage == stage]

    @property
    def status(self) -> str:
        return self.ending or ("in_progress" if self.ready else "plan_complete")


def plan(state: State, item: Item) -> Plan:
    sql = "SELECT position, id, stage, done FROM steps WHERE plan = ? ORDER BY position"
    steps = [Step(*row) for row in state.run(sql, item.n)]
    return Plan(item, steps, *state.one("SELECT ending, ended FROM plans WHERE n = ?", item.n))


def unfinished(state: State, project: str, limit: int, until: int) -> list[Item]:
    """The project's, and those begun under no ticket, which have no project.

    Newest first, of those that were begun by the seq `until`.
    """
    sql = """SELECT n FROM plans CROSS JOIN items USING (n)
             WHERE project = ? AND ending IS NULL AND live AND items.seq <= ?
             ORDER BY plans.n DESC LIMIT ?"""
    found = [n for scope in (project, "") for n in state.column(sql, scope, until, limit)]
    return [items.at(state, n) for n in found[:limit]]


def problem(state: State, item: Item) -> str:
    return state.text(item.seq, "problem")


def _given(args: dict[str, Any]) -> list[dict[str, Any]]:
    steps = args.get("steps")
    listed = steps if isinstance(steps, list) else []
    return [each if isinstance(each, dict) else {} for each in listed]


def briefs(args: dict[str, Any], steps: list[Step]) -> list[dict[str, Any]]:
    """What is handed out for each step, from the arguments that started its plan."""
    given = dict(enumerate(_given(args)))
    return [
        {
            "id": step.id,
            "title": text_in(given.get(step.position, {}), "title") or f"Step {step.position + 1}",
            "description": text_in(given.get(step.position, {}), "description"),
        }
        for step in steps
    ]


def summary(state: State, step: Step) -> str | None:
    return state.text(step.done, "summary") if step.done else None


def details(state: State, item: Item) -> Details:
    of = plan(state, item)
    args = state.args(item.seq)
    given = dict(enumerate(_given(args)))
    ready = of.ready
    ending = state.args(of.ended) if of.ended else {}
    return {
        "problem": text_in(args, "problem"),
        "status": of.status,
        "steps": [
            brief
            | {
                "parallelGroup": given.get(step.position, {}).get("parallelGroup"),
                "status": "done" if step.done else "ready" if step in ready else "pending",
                "summary": summary(state, step),
            }
            for step, brief in zip(of.steps, briefs(args, of.steps), strict=True)
        ],
        "nextSteps": briefs(args, ready),
        "finalAnswer": ending.get("finalAnswer"),
        "verification": ending.get("verification"),
    }


def _started(state: State, fact: facts.PlanStarted, origin: Origin) -> None:
    owner = items.find(state, "ticket", origin.ticket) if origin.ticket else None
    project = owner.scope if owner else ""
    n = items.add(state, origin, "plan", fact.id, scope=project)
    state.run("INSERT INTO plans (n, project) VALUES (?, ?)", n, project)
    rows = [(n, position, step.id, step.stage) for position, step in enumerate(fact.steps)]
    state.db.executemany("INSERT INTO steps VALUES (?, ?, ?, ?, NULL)", rows)


def _add_part(state: State, origin: Origin, of: Item, kind: str, id_: str) -> None:
    # A plan's parts go with the plan, whichever ticket they were submitted under.
    items.add(state, msgspec.structs.replace(origin, ticket=of.ticket), kind, id_, number=of.n)


def step_item_id(plan_id: str, step_id: str) -> str:
    return f"{plan_id}/{step_id}"


def _submitted(state: State, fact: facts.StepSubmitted, origin: Origin) -> None:
    of = items.need(state, "plan", fact.plan)
    sql = "UPDATE steps SET done = ? WHERE plan = ? AND id = ?"
    if not state.run(sql, origin.seq, of.n, fact.step).rowcount:
        raise Orphan
    _add_part(state, origin, of, "step", step_item_id(of.id, fact.step))


def _end(state: State, origin: Origin, id_: str, ending: str) -> Item:
    of = items.need(state, "plan", id_)
    state.run("UPDATE plans SET ending = ?, ended = ? WHERE n = ?", ending, origin.seq, of.n)
    return of


def _finalized(state: State, fact: facts.PlanFinalized, origin: Origin) -> None:
    of = _end(state, origin, fact.plan, "finalized")
    _add_part(state, origin, of, "answer", f"{of.id}#answer")


def _discarded(state: State, fact: facts.PlanDiscarded, origin: Origin) -> None:
    _end(state, origin, fact.plan, "discarded")


def _searchable(state: State, item: Item) -> str:
    args = state.args(item.seq)
    steps = (text_in(step, key) for step in _given(args) for key in ("title", "description"))
    return "\n".join([text_in(args, "problem"), *steps])


def _part(noun: str, *arguments: str) -> Kind:
    def part_details(state: State, item: Item) -> Details:
        args = state.args(item.seq)
        plan_id = items.at(state, item.number or 0).id
        return {"plan": plan_id} | {key: args.get(key) for key in arguments}

    return Kind(
        summary=lambda state, item: state.text(item.seq, arguments[0]),
        details=part_details,
        noun=noun,
        group="plan",
    )


SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        facts.PlanStarted: _started,
        facts.StepSubmitted: _submitted,
        facts.PlanFinalized: _finalized,
        facts.PlanDiscarded: _discarded,
    },
    steps={
        facts.PlanStarted: ("plan", "problem"),
        facts.StepSubmitted: ("step", "summary"),
        facts.PlanFinalized: ("answer", "finalAnswer"),
        facts.PlanDiscarded: ("discarded", ""),
    },
    kinds={
        "plan": Kind(summary=problem, details=details, searchable=_searchable),
        "step": _part("plan step", "summary"),
        "answer": _part("plan answer", "finalAnswer", "verification"),
    },
    digested=(
        "SELECT n, project, ending, ended FROM plans ORDER BY n",
        "SELECT plan, position, id, stage, done FROM steps ORDER BY plan, position",
    ),
)
