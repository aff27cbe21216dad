"""Learnings that are hidden from some readers only.

An heir's change to what it inherited must not reach its former project, and on a shared log a
private correction must not take a note away from the team. Both leave the learning live, and set
it aside.
"""

import msgspec

from journal.facts.learnings import LearningSetAside, LearningTakenBack
from projections import items
from projections.items import Origin
from projections.state import State
from projections.system import System

_SCHEMA = """
CREATE TABLE set_aside (
    n INTEGER, id TEXT, correction TEXT, project TEXT, forgotten INTEGER, seq INTEGER,
    PRIMARY KEY (id, correction, project)
) WITHOUT ROWID;
CREATE INDEX set_aside_by_correction ON set_aside (correction);
"""


class SetAside(msgspec.Struct, frozen=True, gc=False):
    """It has either a correction or a project."""

    n: int
    id: str
    correction: str
    project: str
    forgotten: int
    seq: int

    @property
    def status(self) -> str:
        if self.correction:
            return "superseded"
        return "forgotten" if self.forgotten else "reverted"


def every(state: State) -> list[SetAside]:
    """Those with a correction first."""
    sql = "SELECT n, id, correction, project, forgotten, seq FROM set_aside ORDER BY project"
    return [SetAside(*row) for row in state.run(sql)]


def corrected_by(state: State, correction: str) -> list[str]:
    """The ids of the learnings that this correction sets aside."""
    return state.column("SELECT id FROM set_aside WHERE correction = ? ORDER BY n", correction)


def all_replaced(state: State, newer: str) -> list[str]:
    """What it supersedes or sets aside, directly or through others, nearest first."""
    sql = """WITH RECURSIVE below(id) AS (
                 VALUES (?)
                 UNION SELECT older FROM below CROSS JOIN supersedes ON newer = below.id
                 UNION SELECT set_aside.id FROM below CROSS JOIN set_aside ON correction = below.id)
             SELECT id FROM below"""
    return state.column(sql, newer)[1:]


def _set_aside(state: State, fact: LearningSetAside, origin: Origin) -> None:
    n = _note_change(state, fact.id, origin)
    sql = "REPLACE INTO set_aside VALUES (?, ?, ?, ?, ?, ?)"
    state.run(sql, n, fact.id, fact.by, fact.project, fact.forgotten, origin.seq)


def _taken_back(state: State, fact: LearningTakenBack, origin: Origin) -> None:
    _note_change(state, fact.id, origin)
    state.run("DELETE FROM set_aside WHERE id = ? AND project = ?", fact.id, fact.project)


def _note_change(state: State, id_: str, origin: Origin) -> int:
    """Have the agents that were shown the learning told of it. Returns its `n`."""
    learning = items.need(state, "learning", id_)
    if learning.live:
        state.run("UPDATE items SET changed = ? WHERE n = ?", origin.seq, learning.n)
    return learning.n


SYSTEM = System(
    schema=_SCHEMA,
    appliers={LearningSetAside: _set_aside, LearningTakenBack: _taken_back},
    digested_if_any=("SELECT 'set aside', * FROM set_aside ORDER BY id, correction, project",),
)
