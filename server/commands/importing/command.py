"""An import as one call: all that is new goes in as one batch, or none of it does."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import count
from typing import Any

from journal.store import Store
from projections.cache import database
from projections.snapshot import answer
from projections.state import State
from server.arguments.shapes import Arguments
from server.call import Call, Decision, Tool
from server.commands.importing import entries
from server.commands.importing.batch import Batch
from server.commands.importing.cycle import Tickets
from server.commands.importing.graph import Graph
from server.commands.importing.notes import Notes
from server.commands.importing.staging import Entry, Staging
from server.commands.importing.theories import Theories
from server.commands.theories import TheoryRow
from server.refusal import Refusal

_PLACES_NAMED = 3


class Import(Arguments, kw_only=True, frozen=True):
    path: str


def _import(call: Call[Staging], args: Import) -> Decision:
    batch = Batch(call.state, call.observed, call.new_id, lambda: str(call.new_uuid()))
    report = _gather(batch)
    return Decision(rows=batch.rows, report=report)


IMPORT = Tool("import", "", Import, _import, attaches=False)


def preview(store: Store, staging: Staging) -> dict[str, Any]:
    """The reply that the import would give. Changes nothing, and makes no store."""
    numbers = count()

    def gather(state: State) -> dict[str, Any]:
        batch = Batch(state, staging, lambda prefix: f"{prefix}_{next(numbers)}", lambda: "ID")
        report = _gather(batch)
        return report | {"import_id": None} if "import_id" in report else report

    if store.log.exists():
        return answer(store, lambda view: gather(view.state))
    with closing(State(database.private(), store.log)) as empty:
        return gather(empty)


def _gather(batch: Batch) -> dict[str, Any]:
    tickets, graph, staging = Tickets(batch), Graph(batch), batch.staging
    notes = Notes(batch)
    rules: dict[type, Callable[[Entry], bool]] = {
        entries.Ticket: tickets.ticket,
        entries.Learning: tickets.learning,
        entries.Note: notes.note,
        entries.Library: graph.library,
        entries.Session: graph.session,
        entries.Node: graph.node,
        entries.Edge: graph.edge,
        entries.Document: graph.document,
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
    libraries = (each.value for each in staging.entries if type(each.value) is entries.Library)
    of_notes = notes.report() if staging.files else {}
    return {
        "source": staging.source,
        "added": dict(added),
        "already_here": dict(present),
        "projects": sorted({place.project_path for place in staging.projects.values()}),
        "libraries": sorted({each.library_name for each in libraries}),
        "skipped": [{"where": where, "why": why} for where, why in skipped],
        "notes": [
            _note(text, places) for text, places in (staging.remarks | batch.remarks).items()
        ],
    } | of_notes


def _note(text: str, places: list[str]) -> str:
    more = len(places) - _PLACES_NAMED
    return f"{'; '.join(places[:_PLACES_NAMED])}{f' and {more} more' if more > 0 else ''}: {text}"
