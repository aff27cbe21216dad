"""Learnings that have been moved to another project, or to every project."""

from journal.facts.learnings import GLOBAL, LearningMoved
from projections import items
from projections.items import Item, Origin
from projections.state import State
from projections.system import System

_SCHEMA = """
CREATE TABLE moves (n INTEGER, seq INTEGER, former TEXT, PRIMARY KEY (n, seq)) WITHOUT ROWID;
"""


def former_projects(state: State, learning: Item) -> list[str]:
    """Those that it has belonged to before, the first one first."""
    return state.column("SELECT former FROM moves WHERE n = ? ORDER BY seq", learning.n)


def _moved(state: State, fact: LearningMoved, origin: Origin) -> None:
    learning = items.need(state, "learning", fact.id)
    state.run("REPLACE INTO moves VALUES (?, ?, ?)", learning.n, origin.seq, learning.scope)
    state.run("UPDATE items SET scope = ? WHERE n = ?", fact.project, learning.n)
    state.run("UPDATE votes SET scope = ? WHERE n = ?", fact.project, learning.n)
    state.run("UPDATE items SET changed = ? WHERE n = ?", origin.seq, learning.n)
    if fact.project != GLOBAL:  # Its own event may name another project.
        state.run("INSERT OR IGNORE INTO project_names VALUES (?, ?)", fact.project, origin.seq)


SYSTEM = System(schema=_SCHEMA, appliers={LearningMoved: _moved})
