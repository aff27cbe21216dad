"""Writing past sessions to the log, a few at a time, and withdrawing them again."""

from collections.abc import Callable
from contextlib import closing
from itertools import chain, islice

import msgspec

from journal.facts.past_sessions import EditImported, SessionImportWithdrawn
from journal.store import Store
from projections.shown import past_sessions
from server.arguments.shapes import Arguments, Id
from server.importing.sessions.reading import Past
from server.pipeline.call import Call, Client, Command, Decision, Row
from server.pipeline.pipeline import Pipeline
from server.pipeline.ticketing import InWorkspace
from server.refusal import Failure, Refusal, excerpt

ROWS_AT_ONCE = 200
"""Each call holds the log's lock while it writes so many, and others get their turn in between."""


class ImportSessions(InWorkspace, kw_only=True, frozen=True):
    import_id: Id


class Withdraw(Arguments, kw_only=True, frozen=True):
    import_id: Id


class Withdrawn(msgspec.Struct, frozen=True):
    import_id: str
    sessions: int
    edits: int


def _append(call: Call[list[Row]], args: ImportSessions) -> Decision:
    """Another import may have brought some of the edits since they were read."""

    def is_new(row: Row) -> bool:
        edits = [fact.edit for fact in row.facts if isinstance(fact, EditImported)]
        return not any(past_sessions.has_edit(call.state, id_, call.place.linked) for id_ in edits)

    return Decision(rows=list(filter(is_new, call.observed)))


def _withdraw(call: Call, args: Withdraw) -> Decision[Withdrawn]:
    batches = past_sessions.batches(call.state, args.import_id.lower())
    if len(batches) != 1:
        cause = "Several imports of sessions have" if batches else "No import of sessions has"
        raise Refusal(
            "not_found",
            f"{cause} an id that starts with {excerpt(args.import_id)}, or it is withdrawn "
            "already. `journal why SESSION` names a session's import.",
        )
    result = Withdrawn(batches[0], *past_sessions.size_of(call.state, batches[0]))
    return Decision([SessionImportWithdrawn(batches[0])], result=result)


_APPEND = Command("import --sessions", ImportSessions, _append, role="import")
WITHDRAW = Command("import --sessions --undo", Withdraw, _withdraw, role="person")


def write(
    store: Store, client: Client, checkout: str, past: Past, progress: Callable[[int], None]
) -> None:
    """If it is broken off, what it has written stays, and another import adds the rest."""
    rows = chain(past.sessions, past.edits)
    arguments = {"workspace_path": checkout, "import_id": past.batch}
    with closing(Pipeline(store)) as pipeline:
        while some := list(islice(rows, ROWS_AT_ONCE)):
            pipeline.call(client, _APPEND, arguments, some).or_raise(Failure)
            progress(len(some))
