"""An import as one call: all that is new goes in as one batch, or none of it does.

Working out what is new takes long, so it is done before the lock is taken. Under the lock it is
only checked that nothing it rests on has changed.
"""

import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple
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
    """An import that has been worked out, and is not in the log yet."""

    report: dict[str, Any]
    rows: Spool[Row]
    tip: Position
    item_count: int
    """These two are of the state that it was worked out on."""
    names: set[str]
    """The ids and names that the source speaks of."""
    for_the_policy: list[Row]
    """Of a large batch, the rows that change learnings which are there already."""


class Imported(NamedTuple):
    report: dict[str, Any]
    """What `journal import --json` prints."""
    reply: Reply | None = None
    """None if no call was made: in a dry run, or with nothing to add."""


def _import(call: Call[Prepared], args: Import) -> Decision[dict[str, Any]]:
    prepared = call.observed
    if _is_overtaken(call.state, prepared):
        raise Refusal(
            _OVERTAKEN,
            "Another call changed what this import adds to. Nothing was imported; run it again.",
        )
    if _is_large(prepared.rows):
        rehearsed = Rehearsed(prepared.rows, prepared.for_the_policy)
        return Decision(rows=rehearsed, result=prepared.report)
    return Decision(rows=prepared.rows, result=prepared.report)


IMPORT = Command("import", Import, _import, role="import")


def _is_large(rows: Spool[Row]) -> bool:
    """A large batch is tried on a copy of the state, and applied only after it is in the log."""
    return len(rows) > _ROWS_APPLIED_AT_ONCE


def _is_overtaken(state: State, prepared: Prepared) -> bool:
    """Whether another import, a repair or a change to one of its subjects came meanwhile."""
    tip = prepared.tip
    if incidents.lacks(state, tip) or incidents.epoch(state) > tip.seq:
        return True
    made = list(items.select(state, "WHERE n > ?", prepared.item_count))
    changed = items.select(state, "WHERE changed > ?", tip.seq)
    tickets = state.column("SELECT ticket FROM events WHERE seq > ?", tip.seq)
    touched = {*tickets, *(item.id for item in (*made, *changed))}
    another_import = any(item.source for item in made)
    return another_import or not touched.isdisjoint(prepared.names)


def run(store: Store, staging: Staging, path: str, *, dry_run: bool) -> Imported:
    """Add what is new in the staging. It is worked out again if another call overtakes it."""
    for _ in range(_ATTEMPTS):
        prepared = _prepare(store, staging, dry_run)
        report = prepared.report
        if dry_run or not prepared.rows:
            return Imported(report)
        with closing(Pipeline(store)) as pipeline:
            reply = pipeline.call(Client("journal command"), IMPORT, {"path": path}, prepared)
            del prepared
            pipeline.health_problem()  # Applies a large batch, so that no agent's call has to.
        if reply.fields.get("code") != _OVERTAKEN:
            break
    return Imported(report | {"notes": [*report["notes"], *reply.notes]}, reply)


def count_new(store: Store, staging: Staging) -> int:
    return sum(_prepare(store, staging, dry_run=True).report["added"].values())


def _prepare(store: Store, staging: Staging, dry_run: bool) -> Prepared:
    """Work out the events and the report. This changes nothing, and makes no store."""

    def new_uuid() -> str:
        return "ID" if dry_run else str(uuid4())

    def prepare(state: State) -> Prepared:
        batch = Batch(state, staging, identity.on(store), _new_id, new_uuid)
        report = _gather(batch, dry_run)
        if dry_run and "import_id" in report:
            report["import_id"] = None
        for_the_policy = []
        if not dry_run and _is_large(batch.rows):
            rehearse(state, batch.rows)
            for_the_policy = [
                row for row in batch.rows if changes_stored_learnings(state, row.facts, row.ticket)
            ]
        return Prepared(
            report, batch.rows, state.tip(), items.count(state), staging.names, for_the_policy
        )

    return answer_even_if_new(store, prepare)


def _new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 10**6}_{os.urandom(4).hex()}"


def _gather(batch: Batch, dry_run: bool) -> dict[str, Any]:
    """Fill the batch by putting each entry to the rule for its type. Returns the report."""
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
            is_new = rules[type(entry.value)](entry)
        except Refusal as refusal:
            skipped.append((entry.where, str(refusal)))
        else:
            counts = added if is_new else present
            counts[entry.noun] += 1
    about_files = notes.report() if staging.files else {}
    remarks = staging.remarks | batch.remarks
    return {
        "source": staging.source,
        "added": dict(added),
        "already_here": dict(present),
        "private": len(batch.private),
        "projects": sorted({place.project_path for place in staging.projects.values()}),
        "libraries": sorted(staging.libraries),
        "skipped": [{"where": where, "why": why} for where, why in skipped],
        "notes": [_with_places(remark, places) for remark, places in remarks.items()],
    } | about_files


def _with_places(remark: str, places: list[str]) -> str:
    named = "; ".join(places[:_PLACES_NAMED])
    if len(places) > _PLACES_NAMED:
        named += f" and {len(places) - _PLACES_NAMED} more"
    return f"{named}: {remark}"
