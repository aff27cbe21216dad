"""Which learning supersedes which, and so which of them show.

A learning is hidden while any unreverted learning supersedes it, directly or through others. A
forgotten one is hidden itself, and goes on superseding. A guarded pin gives way only to a person.
"""

from collections.abc import Sequence

from projections import items
from projections.items import Item
from projections.state import State

SCHEMA = """
CREATE TABLE supersedes (older TEXT, newer TEXT, PRIMARY KEY (older, newer)) WITHOUT ROWID;
CREATE INDEX supersedes_by_newer ON supersedes (newer);
CREATE TABLE guarded_pins (n INTEGER PRIMARY KEY, id TEXT);
CREATE VIEW learning_fates AS
    SELECT items.id, items.n, forgotten, coalesce(
        marks.reverted, iif(spared > tickets.reverted, NULL, tickets.reverted)) AS reverted
    FROM items INDEXED BY items_by_id LEFT JOIN learning_marks AS marks USING (n)
    LEFT JOIN tickets ON tickets.id = items.ticket WHERE kind = 'learning';
"""


def reverted_at(state: State, id_: str) -> int | None:
    """The seq at which it was reverted, by itself or with its ticket."""
    seq: int | None = state.value("SELECT reverted FROM learning_fates WHERE id = ?", id_)
    return seq


def superseded(state: State, newer: str) -> list[str]:
    """The ids of the learnings that this one supersedes directly."""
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
    """Record that `newer` supersedes these, and hide them and whatever their reverts uncovered."""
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
    if olders:
        settle_guarded(state, seq)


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
    settle_guarded(state, seq)


def is_guarded(state: State, id_: str) -> bool:
    return state.one("SELECT 1 FROM guarded_pins WHERE id = ?", id_) is not None


def guard(state: State, pin: Item, seq: int) -> None:
    state.run("INSERT OR IGNORE INTO guarded_pins VALUES (?, ?)", pin.n, pin.id)
    settle_guarded(state, seq)


def settle_guarded(state: State, seq: int) -> None:
    """Work out anew which guarded pins show. There are few: each comes of a race in sync."""
    sql = """SELECT g.n, g.id, pinned, coalesce(f.reverted, f.forgotten) FROM guarded_pins AS g
             CROSS JOIN learning_fates AS f USING (id) LEFT JOIN learning_marks AS m ON m.n = g.n"""
    for n, id_, pinned, withdrawn in state.run(sql).fetchall():
        newer = superseders(state, id_)
        hidden = (
            any(_is_by_a_person(state, correction) for correction in newer)
            if pinned
            else bool(newer)
        )
        items.set_live(state, n, not (hidden or withdrawn), seq)


def _is_by_a_person(state: State, id_: str) -> bool:
    sql = """SELECT person FROM items CROSS JOIN learning_marks USING (n)
             WHERE id = ? AND +kind = 'learning'"""
    return bool(state.value(sql, id_))


def pins_corrected_by(state: State, newer: str) -> list[str]:
    """The pins that show although this learning supersedes them."""
    showing = state.column(
        "SELECT g.id FROM guarded_pins AS g CROSS JOIN items USING (n) WHERE live"
    )
    return [id_ for id_ in showing if newer in superseders(state, id_)]
