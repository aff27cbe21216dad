"""The tables of learnings, and what each fact does to them."""

from journal.facts import learnings as facts
from journal.facts.cycle import LearningRecorded
from projections import items
from projections.items import Item, Origin, Orphan
from projections.learnings import learnings, rows, succession
from projections.state import State, args_of, text_in
from projections.system import Apply, Details, Kind, System

_SCHEMA = """
-- Only learnings with something to say here have a row.
CREATE TABLE learning_marks (
    n INTEGER PRIMARY KEY, person INTEGER DEFAULT 0, quiet INTEGER DEFAULT 0, batch TEXT,
    pinned INTEGER, forgotten INTEGER, reverted INTEGER, private INTEGER, shared INTEGER,
    spared INTEGER, was_pinned INTEGER
);
CREATE INDEX pins ON learning_marks (pinned) WHERE pinned IS NOT NULL;
CREATE INDEX repeated_learnings ON items (number) WHERE kind = 'learning' AND number != n;
-- Taken from bodies, and only a way to find candidates when a learning is written.
CREATE TABLE fingerprints (fingerprint INTEGER, n INTEGER, PRIMARY KEY (fingerprint, n))
    WITHOUT ROWID;
"""


def _add(
    state: State,
    origin: Origin,
    fact: LearningRecorded | facts.LearningRemembered,
    id_: str,
    project: str,
    outcome: str | None = None,
) -> int:
    twin = learnings.find(state, fact.same_as) if fact.same_as else None
    group = twin.number if twin else items.count(state) + 1
    n = items.add(state, origin, "learning", id_, scope=project, tag=outcome, number=group)
    if twin is None:
        said = text_in(args_of(origin.event), "learning")
        state.run("INSERT INTO fingerprints VALUES (?, ?)", learnings.fingerprint(said), n)
    succession.supersede(state, id_, fact.supersedes, origin.seq)
    return n


def _recorded(state: State, fact: LearningRecorded, origin: Origin) -> None:
    owner = state.one("SELECT id, project, outcome FROM tickets WHERE id = ?", origin.ticket)
    if owner is None:
        raise Orphan
    _add(state, origin, fact, *owner)


def _remembered(state: State, fact: facts.LearningRemembered, origin: Origin) -> None:
    if learnings.find(state, fact.id):
        raise Orphan
    n = _add(state, origin, fact, fact.id, fact.project)
    if fact.person or fact.quiet or fact.batch:
        sql = "INSERT INTO learning_marks (n, person, quiet, batch) VALUES (?, ?, ?, ?)"
        state.run(sql, n, fact.person, fact.quiet, fact.batch)
    # One from another machine can arrive after its correction.
    if succession.successor(state, fact.id):
        items.set_live(state, n, False, origin.seq)
    if fact.supersedes:  # Only now is it known whether a person wrote it.
        succession.settle_guarded(state, origin.seq)


def _marking(assignments: str, *, settles: bool = False) -> Apply:
    def apply(state: State, fact: facts.LearningPinned, origin: Origin) -> None:
        n = items.need(state, "learning", fact.id).n
        state.run("INSERT OR IGNORE INTO learning_marks (n) VALUES (?)", n)
        sql = f"UPDATE learning_marks SET {assignments} WHERE n = :n"
        state.run(sql, n=n, seq=origin.seq)
        if settles:
            succession.settle(state, fact.id, origin.seq)
        else:
            succession.settle_guarded(state, origin.seq)

    return apply


def _guarded(state: State, fact: facts.PinGuarded, origin: Origin) -> None:
    succession.guard(state, items.need(state, "learning", fact.id), origin.seq)


def _details(state: State, learning: Item) -> Details:
    about = {
        "task": learnings.task(state, learning),
        "workspace": learnings.workspace(state, learning),
    }
    return rows.details(state, learning) | about | {"outcome": learning.tag}


def _searchable(state: State, learning: Item) -> str:
    return f"{learnings.text(state, learning)}\n{learnings.task(state, learning)}"


SYSTEM = System(
    schema=_SCHEMA + succession.SCHEMA,
    appliers={
        LearningRecorded: _recorded,
        facts.LearningRemembered: _remembered,
        facts.LearningForgotten: _marking("forgotten = :seq", settles=True),
        facts.LearningReverted: _marking("reverted = :seq", settles=True),
        facts.LearningRestored: _marking("forgotten = NULL, reverted = NULL", settles=True),
        facts.LearningPinned: _marking("pinned = :seq, was_pinned = :seq"),
        facts.LearningUnpinned: _marking("pinned = NULL"),
        facts.LearningSpared: _marking("spared = :seq", settles=True),
        facts.PinGuarded: _guarded,
        facts.LearningMadePrivate: _marking("private = :seq, shared = NULL"),
        facts.LearningShared: _marking("private = NULL, shared = :seq"),
    },
    steps={
        LearningRecorded: ("closed", "learning"),
        facts.LearningRemembered: ("learned", "learning"),
        facts.LearningReverted: ("withdrew", "reason"),
        facts.LearningRestored: ("restored", "reason"),
    },
    kinds={
        "learning": Kind(
            summary=learnings.text,
            details=_details,
            searchable=_searchable,
            status=learnings.status,
            toggle=lambda state, item, live, seq: succession.settle(state, item.id, seq),
        )
    },
    digested=("SELECT older, newer FROM supersedes ORDER BY older, newer",),
    digested_if_any=(
        "SELECT n, person, quiet, batch, pinned, forgotten, reverted FROM learning_marks"
        " WHERE person OR quiet OR batch IS NOT NULL"
        " OR coalesce(pinned, forgotten, reverted) IS NOT NULL ORDER BY n",
        "SELECT 'guarded', n FROM guarded_pins ORDER BY n",
        "SELECT 'private', n, private, shared FROM learning_marks"
        " WHERE coalesce(private, shared) IS NOT NULL ORDER BY n",
        "SELECT 'spared', n, spared FROM learning_marks WHERE spared ORDER BY n",
    ),
)
