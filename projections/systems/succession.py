"""Which learning supersedes which, and so which of them show.

A learning is hidden while any unreverted learning supersedes it, directly or through others. A
forgotten one is hidden itself, and goes on superseding.
"""

from collections.abc import Sequence

from projections import items
from projections.items import Item
from projections.state import State

SCHEMA = """
CREATE TABLE supersedes (older TEXT, newer TEXT, PRIMARY KEY (older, newer)) WITHOUT ROWID;
CREATE INDEX supersedes_by_newer ON supersedes (newer);
CREATE VIEW learning_fates AS
    SELECT items.id, items.n, coalesce(marks.reverted, tickets.reverted) AS reverted, forgotten
    FROM items INDEXED BY items_by_id LEFT JOIN learning_marks AS marks USING (n)
    LEFT JOIN tickets ON tickets.id = items.ticket WHERE kind = 'learning';
"""


def reverted_at(state: State, id_: str) -> int | None:
    """The seq at which it was reverted, by itself or with its ticket."""
    seq: int | None = state.value("SELECT reverted FROM learning_fates WHERE id = ?", id_)
    return seq


def superseded(state: State, newer: str) -> list[str]:
    return state.column("SELECT older FROM supersedes WHERE newer = ? ORDER BY older", newer)


def all_below(state: State, newer: str, limit: int = -1) -> list[str]:
    """What it supersedes, directly or through others, nearest first. -1 is no limit."""
    return state.column(
        """WITH RECURSIVE below(id) AS (
               SELECT older FROM supersedes WHERE newer = ?
               UNION SELECT older FROM supersedes JOIN below ON newer = below.id LIMIT ?)
           SELECT id FROM below""",
        newer,
        limit,
    )


def superseders(state: State, older: str) -> list[str]:
    """The unreverted learnings that supersede this one, directly or through others."""
    return state.column(
        """WITH RECURSIVE above(id) AS (
               SELECT newer FROM supersedes WHERE older = ?
               UNION SELECT newer FROM supersedes JOIN above ON older = above.id)
           SELECT id FROM above CROSS JOIN learning_fates USING (id) WHERE reverted IS NULL
           ORDER BY n""",
        older,
    )


def successor(state: State, older: str) -> Item | None:
    """The first of its `superseders`, found without walking the chain beyond it."""
    n = state.value(
        """WITH RECURSIVE above(id) AS (
               SELECT newer FROM supersedes WHERE older = ?
               UNION SELECT newer FROM above CROSS JOIN learning_fates USING (id)
                   CROSS JOIN supersedes ON older = above.id WHERE reverted)
           SELECT min(n) FROM above CROSS JOIN learning_fates USING (id) WHERE reverted IS NULL""",
        older,
    )
    return items.at(state, n) if n else None


def correction(state: State, older: str) -> Item | None:
    """The newest live learning that supersedes it."""
    newer = (items.find_live(state, "learning", id_) for id_ in reversed(superseders(state, older)))
    return next(filter(None, newer), None)


def supersede(state: State, newer: str, olders: Sequence[str], seq: int) -> None:
    for older in olders:
        state.run("INSERT OR IGNORE INTO supersedes VALUES (?, ?)", older, newer)
    # What lies below an unreverted learning is hidden already, so a long chain is not walked.
    waiting, seen = set(olders), set()
    while waiting:
        seen.add(id_ := waiting.pop())
        if learning := items.find(state, "learning", id_):
            items.set_live(state, learning.n, False, seq)
        if reverted_at(state, id_):
            waiting |= set(superseded(state, id_)) - seen


def settle(state: State, top: str, seq: int) -> None:
    """Work out anew which learnings show, from `top` down through all that it supersedes."""
    below = state.run(
        """WITH RECURSIVE below(id) AS (
               VALUES (?) UNION SELECT older FROM supersedes JOIN below ON newer = below.id)
           SELECT id, n, reverted, forgotten FROM below CROSS JOIN learning_fates USING (id)
           ORDER BY n DESC""",
        top,
    ).fetchall()
    covered: set[str] = set()
    for id_, n, reverted, forgotten in below:
        hidden = id_ in covered or successor(state, id_) is not None
        if hidden or not reverted:
            covered.update(superseded(state, id_))
        items.set_live(state, n, not (hidden or reverted or forgotten), seq)
