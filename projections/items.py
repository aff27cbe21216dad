"""The one table of everything that can be shown, searched or withdrawn.

Rows are hidden, never removed, and numbered from 1 in log order: `n` is also the item's number in
the search index.
"""

from collections.abc import Iterator, Sequence

import msgspec

from journal.facts.items import Ref
from journal.line import SHORT_ID_CHARACTERS, Event
from projections.state import StaleCache, State, marks

_EVERY_NAME = """
    SELECT id FROM items WHERE kind NOT IN ('thought', 'learning')
    UNION SELECT id FROM tickets UNION SELECT agent FROM tickets UNION SELECT name FROM libraries
    UNION SELECT branch FROM nodes WHERE branch IS NOT NULL
    UNION SELECT id FROM steps UNION SELECT target FROM links
"""
SCHEMA = """
CREATE TABLE items (
    n INTEGER PRIMARY KEY, kind TEXT, id TEXT, seq INTEGER, ts TEXT, ticket TEXT, scope TEXT,
    tag TEXT, number INTEGER, previous INTEGER, source TEXT, live INTEGER,
    mark TEXT,       -- the start of the body's sum, so that the digest covers the text
    changed INTEGER  -- the last seq to change live or tag, for whoever keeps a copy of them
);
CREATE INDEX items_by_id ON items (id);
CREATE INDEX items_by_ticket ON items (ticket) WHERE ticket IS NOT NULL;
CREATE INDEX items_by_scope ON items (kind, scope) WHERE live AND scope IS NOT NULL;
CREATE INDEX items_by_change ON items (changed) WHERE changed IS NOT NULL;
"""
COLUMNS = "n, kind, id, seq, ts, ticket, scope, tag, number, previous, source, live"
PREFIX_CHARACTERS = SHORT_ID_CHARACTERS
"""A tool takes the start of an id, if it is at least this long."""
_LAST_CHARACTER = "\U0010ffff"


class Item(msgspec.Struct, frozen=True, gc=False):
    n: int
    kind: str
    id: str
    seq: int
    ts: str
    """When it was made; for an imported item, in the store that it came from."""
    ticket: str | None
    """The ticket whose revert hides it."""
    scope: str | None
    """What it is listed and searched within: a project, a library, or "" for the whole store."""
    tag: str | None
    """What a search can pick it by: an outcome, a tier."""
    number: int | None
    """A theory's step, a thought's number, the `n` of the first learning with the same text."""
    previous: int | None
    """The thought before it in its session."""
    source: str | None
    """The program that it was imported from."""
    live: int

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.id, self.seq)


class Origin(msgspec.Struct, gc=False):
    """Where the fact being applied comes from."""

    event: Event
    seq: int
    ts: str
    ticket: str | None
    source: str | None = None


class Orphan(Exception):
    """A fact's subject is not in the state, because its event was lost."""


def add(
    state: State,
    origin: Origin,
    kind: str,
    id_: str,
    *,
    scope: str | None = None,
    tag: str | None = None,
    number: int | None = None,
    previous: int | None = None,
) -> int:
    """Add a live item, and return its `n`."""
    cursor = state.db.execute(
        "INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, ?, NULL)",
        (kind, id_, origin.seq, origin.ts, origin.ticket, scope, tag, number, previous,
         origin.source, origin.event.head.sum[:16]),
    )  # fmt: skip
    return cursor.lastrowid or 0


def set_live(state: State, n: int, live: bool, seq: int) -> bool:
    """Show or hide an item. Returns whether that changed anything."""
    sql = "UPDATE items SET live = :live, changed = :seq WHERE n = :n AND live != :live"
    return state.run(sql, live=live, seq=seq, n=n).rowcount > 0


def set_tag(state: State, n: int, tag: str, seq: int) -> None:
    state.run("UPDATE items SET tag = ?, changed = ? WHERE n = ?", tag, seq, n)


def select(state: State, clauses: str, *values: object) -> Iterator[Item]:
    return (Item(*row) for row in state.run(f"SELECT {COLUMNS} FROM items {clauses}", *values))


def first(state: State, clauses: str, *values: object) -> Item | None:
    row = state.one(f"SELECT {COLUMNS} FROM items {clauses} LIMIT 1", *values)
    return Item(*row) if row else None


def at(state: State, n: int) -> Item:
    """The item with this `n`, which must be there."""
    item = first(state, "WHERE n = ?", n)
    if item is None:
        raise StaleCache(f"The cache has lost item {n}. Run `journal replay`.")
    return item


def find(state: State, kind: str, id_: str) -> Item | None:
    """The live item with this id, else the newest hidden one."""
    return first(state, "WHERE id = ? AND +kind = ? ORDER BY live DESC, n DESC", id_, kind)


def find_live(state: State, kind: str, id_: str) -> Item | None:
    item = find(state, kind, id_)
    return item if item and item.live else None


def need(state: State, kind: str, id_: str | None) -> Item:
    """As `find`, for a fact that means nothing without its subject."""
    item = find(state, kind, id_ or "")
    if item is None:
        raise Orphan
    return item


def matching(state: State, prefix: str, kinds: Sequence[str] = ()) -> list[Item]:
    """The item with this id, else a few whose ids start so. A ticket stands for its reflection."""
    of_kind = f"+kind IN ({marks(kinds)})" if kinds else "NOT (+kind = 'learning' AND id IS ticket)"
    # An agent may give its session its ticket's id.
    order = f"AND {of_kind} ORDER BY live DESC, kind = 'ticket' DESC, n DESC"
    found = list(select(state, f"WHERE id = ? {order}", prefix, *kinds))
    if not found and prefix:
        ids = state.column(
            f"SELECT DISTINCT id FROM items WHERE id >= ? AND id < ? AND {of_kind}"
            " AND +kind NOT IN ('step', 'answer') LIMIT 6",
            prefix, prefix + _LAST_CHARACTER, *kinds,
        )  # fmt: skip
        found = list(select(state, f"WHERE id IN ({marks(ids)}) {order}", *ids, *kinds))
    newest: dict[tuple[str, str], Item] = {}
    for item in found:
        newest.setdefault((item.kind, item.id), item)
    return list(newest.values())


def under(state: State, ticket: str, kinds: Sequence[str] = ()) -> list[Item]:
    """What was made under a ticket, hidden or not, oldest first."""
    made = select(state, "WHERE ticket = ? ORDER BY n", ticket)
    return [item for item in made if not kinds or item.kind in kinds]


def latest(state: State, kind: str, scope: str, limit: int) -> list[Item]:
    """Live items, newest first."""
    clauses = "WHERE kind = ? AND scope = ? AND live ORDER BY n DESC LIMIT ?"
    return list(select(state, clauses, kind, scope, limit))


def count(state: State) -> int:
    return int(state.value("SELECT max(n) FROM items") or 0)


def numbers_made(
    state: State, project: str | None, ticket: str | None, since: str | None, until: str | None
) -> list[int]:
    """The items of a project, or of one ticket, within a time. This scans."""
    return state.column(
        """SELECT n FROM items WHERE (:project IS NULL OR scope = :project OR ticket IN
               (SELECT id FROM items WHERE kind = 'ticket' AND scope = :project))
           AND (:ticket IS NULL OR ticket = :ticket)
           AND ts >= coalesce(:since, ts) AND ts <= coalesce(:until, ts)""",
        project=project, ticket=ticket, since=since, until=until,
    )  # fmt: skip


def every_name(state: State) -> frozenset[str]:
    """The names that callers have chosen, which stay in the log's heads for good.

    This scans, so it is for the rare call with a name that looks like a secret.
    """
    return frozenset(name for (name,) in state.run(_EVERY_NAME))
