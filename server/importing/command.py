"""An import as one call: all that is new goes in as one batch, or none of it does.

Working out what is new takes long, so it is done before the lock is taken. Under the lock it is
only checked that nothing it rests on has changed.
"""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from journal.line import Position
from journal.store import Store
from projections import items
from projections.snapshot import answer_even_if_new
from projections.state import State
from projections.systems import incidents
from server.arguments.shapes import Arguments
from server.callers import identity
from server.commands.theories import TheoryRow
from server.importing import entries
from server.importing.batch import Batch
from server.importing.cycle import Tickets
from server.importing.graph import Graph
from server.importing.notes import Notes
from server.importing.spool import Spool
from server.importing.staging import StagedEntry, Staging
from server.importing.theories import Theories
from server.pipeline.call import Call, Client, Command, Decision, Rehearsed, Row
from server.pipeline.pipeline import Pipeline
from server.pipeline.recorder import rehearse
from server.pipeline.replies import Reply
from server.policy.changing import changes_stored_learnings
from server.refusal import Refusal

_PLACES_NAMED = 3
_ROWS_APPLIED_AT_ONCE = 2000
_ATTEMPTS = 3
_OVERTAKEN = "overtaken"


class Import(Arguments, kw_only=True, frozen=True):
    path: str


@dataclass(frozen=True)
class Prepared:
    report: dict[str, Any]
    rows: Spool[Row]
    tip: Position
    """Of the state that it was worked out on."""
    item_count: int
    names: set[str]
    """The ids and names that the source speaks of."""
    for_the_policy: list[Row]
    """Of a large batch, the rows that change learnings which are there already."""


def _import(call: Call[Prepared], args: Import) -> Decision[dict[str, Any]]:
    prepared = call.observed
    if _is_overtaken(call.state, prepared):
        raise Refusal(
            _OVERTAKEN,
            "Another call changed what this import adds to. Nothing was imported; run it again.",
        )
    many = len(prepared.rows) > _ROWS_APPLIED_AT_ONCE
    return Decision(
        rows=Rehearsed(prepared.rows, prepared.for_the_policy) if many else prepared.rows,
        result=prepared.report,
    )


IMPORT = Command("import", Import, _import, role="import")


def _is_overtaken(state: State, prepared: Prepared) -> bool:
    tip = prepared.tip
    if incidents.lacks(state, tip) or incidents.epoch(state) > tip.seq:
        return True
    made = list(items.select(state, "WHERE n > ?", prepared.item_count))
    changed = items.select(state, "WHERE changed > ?", tip.seq)
    tickets = state.column("SELECT ticket FROM events WHERE seq > ?", tip.seq)
    touched = {*tickets, *(item.id for item in (*made, *changed))}
    return any(item.source for item in made) or not touched.isdisjoint(prepared.names)


def run(store: Store, staging: Staging, path: str, *, dry_run: bool) -> Reply | dict[str, Any]:
    """The call's reply. Without a call, because nothing is to be added, the report alone."""
    for _ in range(_ATTEMPTS):
        prepared = _prepare(store, staging, dry_run)
        if dry_run or not len(prepared.rows):
            return prepared.report
        with closing(Pipeline(store)) as pipeline:
            reply = pipeline.call(Client("journal command"), IMPORT, {"path": path}, prepared)
            del prepared
            pipeline.health_problem()  # Applies a large batch, so that no agent's call has to.
        if reply.fields.get("code") != _OVERTAKEN:
            break
    return reply


def count_new(store: Store, staging: Staging) -> int:
    return sum(_prepare(store, staging, dry_run=True).report["added"].values())


def _prepare(store: Store, staging: Staging, dry_run: bool) -> Prepared:
    """Changes nothing, and makes no store."""

    def new_id(prefix: str) -> str:
        return f"{prefix}_{time.time_ns() // 10**6}_{uuid4().hex[:8]}"

    def prepare(state: State) -> Prepared:
        batch = Batch(
            state, staging, identity.on(store), new_id, lambda: "ID" if dry_run else str(uuid4())
        )
        report = _gather(batch, dry_run)
        if dry_run and "import_id" in report:
            report["import_id"] = None
        changes = []
        if not dry_run and len(batch.rows) > _ROWS_APPLIED_AT_ONCE:
            rehearse(state, batch.rows)
            changes = [r for r in batch.rows if changes_stored_learnings(state, r.facts, r.ticket)]
        return Prepared(report, batch.rows, state.tip(), items.count(state), staging.names, changes)

    return answer_even_if_new(store, prepare)


def _gather(batch: Batch, dry_run: bool) -> dict[str, Any]:
    tickets, graph, staging = Tickets(batch), Graph(batch), batch.staging
    notes = Notes(batch, cites=not dry_run)
    rules: dict[type, Callable[[StagedEntry], bool]] = {
        entries.ImportedTicket: tickets.ticket,
        entries.ImportedLearning: tickets.learning,
        entries.ImportedNote: notes.note,
        entries.ImportedLibrary: graph.library,
        entries.ImportedSession: graph.session,
        entries.ImportedNode: graph.node,
        entries.ImportedEdge: graph.edge,
        entries.ImportedDocument: graph.document,
        TheoryRow: Theories(batch).theory,
    }
    added: Counter[str] = Counter()
    present: Counter[str] = Counter()
    skipped = list(staging.skipped)
    for entry in staging.entries:
        try:
            (added if rules[type(entry.value)](entry) else present)[entry.noun] += 1
        except Refusal as refusal:
            skipped.append((entry.where, str(refusal)))
    of_notes = notes.report() if staging.files else {}
    return {
        "source": staging.source,
        "added": dict(added),
        "already_here": dict(present),
        "private": len(batch.private),
        "projects": sorted({place.project_path for place in staging.projects.values()}),
        "libraries": sorted(staging.libraries),
        "skipped": [{"where": where, "why": why} for where, why in skipped],
        "notes": [
            _note(text, places) for text, places in (staging.remarks | batch.remarks).items()
        ],
    } | of_notes


def _note(text: str, places: list[str]) -> str:
    more = len(places) - _PLACES_NAMED
    return f"{'; '.join(places[:_PLACES_NAMED])}{f' and {more} more' if more > 0 else ''}: {text}"
