"""The sessions and edits that were imported from transcripts.

They are kept apart from the sessions that hooks have seen, so that no hook takes one for a session
that it has spoken to, and so that withdrawing an import leaves all else as it was.
"""

from journal.facts.past_sessions import EditImported, SessionImported, SessionImportWithdrawn
from projections.items import Origin
from projections.state import State
from projections.system import System
from projections.systems import work
from projections.systems.work import Run, WorkRecord

_SCHEMA = """
-- A session has a row for each import that added to it, and so has each of its subagents.
CREATE TABLE past_sessions (
    id TEXT, seq INTEGER, root TEXT, project TEXT, batch TEXT, began TEXT, ended TEXT,
    PRIMARY KEY (id, seq)
) WITHOUT ROWID;
CREATE INDEX past_sessions_by_root ON past_sessions (root);
-- The sessions and subagents of both kinds. `batch` is null for those that hooks have seen.
CREATE VIEW every_session AS
    SELECT id, root, first, began, last_active, project, NULL AS batch FROM agent_sessions
    UNION ALL SELECT id, root, seq, began, ended, project, batch FROM past_sessions;
CREATE TABLE past_edits (
    edit TEXT, project TEXT, seq INTEGER, batch TEXT, subagent TEXT, PRIMARY KEY (edit, project)
) WITHOUT ROWID;
CREATE INDEX past_edits_by_seq ON past_edits (seq);
"""


def has_edit(state: State, edit: str, projects: tuple[str, ...]) -> bool:
    """Whether an import has brought this tool call to any of these projects."""
    brought_to = state.column("SELECT project FROM past_edits WHERE edit = ?", edit)
    return any(project in projects for project in brought_to)


def import_of(state: State, record: WorkRecord) -> tuple[str, str | None] | None:
    """For an imported edit: the import's id, and the subagent that made the edit, if one did."""
    row = state.one("SELECT batch, subagent FROM past_edits WHERE seq = ?", record.seq)
    return (row[0], row[1]) if row else None


def batches(state: State, prefix: str) -> list[str]:
    """The imports whose id starts so, and which have not been withdrawn."""
    sql = """SELECT batch FROM past_sessions WHERE instr(batch, :prefix) = 1
             UNION SELECT batch FROM past_edits WHERE instr(batch, :prefix) = 1"""
    return state.column(sql, prefix=prefix)


def size_of(state: State, batch: str) -> tuple[int, int]:
    """How many sessions and edits an import brought."""
    sessions = "SELECT count(DISTINCT root) FROM past_sessions WHERE batch = ?"
    edits = "SELECT count(*) FROM past_edits WHERE batch = ?"
    return state.value(sessions, batch), state.value(edits, batch)


def _session(state: State, fact: SessionImported, origin: Origin) -> None:
    rows = [
        (id_, origin.seq, fact.session, fact.project, fact.batch, fact.began, fact.ended)
        for id_ in (fact.session, *fact.subagents)
    ]
    state.db.executemany("INSERT OR IGNORE INTO past_sessions VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def _edit(state: State, fact: EditImported, origin: Origin) -> None:
    sql = "INSERT INTO past_edits VALUES (?, ?, ?, ?, ?)"
    state.run(sql, fact.edit, fact.project, origin.seq, fact.batch, fact.subagent)
    run, since, until = Run("session", fact.session), fact.after, fact.after + 1
    is_certain = not fact.uncertain
    record = WorkRecord(origin.seq, run, fact.project, fact.checkout, since, until, is_certain)
    work.add(state, origin, record)


def _withdrawn(state: State, fact: SessionImportWithdrawn, origin: Origin) -> None:
    work.remove(state, state.column("SELECT seq FROM past_edits WHERE batch = ?", fact.batch))
    state.run("DELETE FROM past_edits WHERE batch = ?", fact.batch)
    state.run("DELETE FROM past_sessions WHERE batch = ?", fact.batch)


SYSTEM = System(
    schema=_SCHEMA,
    appliers={SessionImported: _session, EditImported: _edit, SessionImportWithdrawn: _withdrawn},
    digested_if_any=(
        "SELECT 'past session', * FROM past_sessions ORDER BY id, seq",
        "SELECT 'past edit', * FROM past_edits ORDER BY seq",
    ),
)
