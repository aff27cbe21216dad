"""Who has said what of each learning, in the feeds taken in and in this store's own."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from journal.facts import sync as facts
from journal.facts.sync import MarkKind
from journal.feeds.entries import MINE
from projections import items
from projections.items import Item, Origin
from projections.state import State
from projections.system import System

_SCHEMA = """
CREATE TABLE sync_taken (entry TEXT, seq INTEGER, PRIMARY KEY (entry, seq)) WITHOUT ROWID;
CREATE INDEX sync_taken_by_seq ON sync_taken (seq);
CREATE TABLE sync_holders (id TEXT, writer TEXT, seq INTEGER, PRIMARY KEY (id, writer, seq))
    WITHOUT ROWID;
CREATE TABLE sync_marks (
    id TEXT, token TEXT, writer TEXT, kind TEXT, subject TEXT, seq INTEGER,
    PRIMARY KEY (id, token, writer)
) WITHOUT ROWID;
CREATE TABLE sync_lifts (id TEXT, token TEXT, writer TEXT, PRIMARY KEY (id, token, writer))
    WITHOUT ROWID;
CREATE TABLE sync_withdrawn (writer TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_GIVEN = "(SELECT value FROM json_each(:given))"
_WITHIN = f"+items.kind = 'learning' AND +items.scope IN {_GIVEN}"
_MOVED_AWAY = f"items.n IN (SELECT n FROM moves WHERE former IN {_GIVEN})"
_CAME_BY_FEED = """EXISTS (SELECT 1 FROM sync_holders AS h WHERE h.id = items.id
                           AND h.seq = items.seq)"""


class Mark(NamedTuple):
    kind: MarkKind
    of: str = ""


class Claim(NamedTuple):
    """One writer's setting of a mark, in event `seq`."""

    mark: Mark
    token: str
    writer: str
    seq: int


@dataclass
class Said:
    """Of one learning."""

    holders: set[str] = field(default_factory=set)
    """With "" if this store wrote it, or has kept it as its own."""
    claims: list[Claim] = field(default_factory=list)
    lifts: set[tuple[str, str]] = field(default_factory=set)
    """Each a token, and the writer that lifted it."""

    def has_own_changes(self) -> bool:
        """Whether this store has set or lifted a mark."""
        writers = [claim.writer for claim in self.claims] + [writer for _, writer in self.lifts]
        return "" in writers


def _json(values: Iterable[str]) -> str:
    return msgspec.json.encode(list(values)).decode()


def scopes(state: State, project: str) -> list[str]:
    """A project and those that it was before. One that is only linked to it is another project."""
    if project == MINE:
        return state.column("SELECT DISTINCT scope FROM items WHERE kind = 'learning'")
    sql = """WITH RECURSIVE former(id) AS (
                 VALUES (?) UNION SELECT splits.former FROM splits JOIN former ON project = id)
             SELECT id FROM former"""
    return state.column(sql, project)


def named(state: State, ids: Iterable[str]) -> dict[str, Item]:
    clauses = f"WHERE id IN {_GIVEN.replace(':given', '?')} AND +kind = 'learning' ORDER BY n"
    return {each.id: each for each in items.select(state, clauses, _json(ids))}


def own(state: State, within: Sequence[str]) -> list[Item]:
    """The learnings that this store publishes, oldest first. This scans."""
    sql = f"""SELECT {items.COLUMNS} FROM items WHERE {_WITHIN} AND (NOT {_CAME_BY_FEED}
              OR EXISTS (SELECT 1 FROM sync_holders AS h WHERE h.id = items.id AND writer = ''))
              ORDER BY n"""
    return [Item(*row) for row in state.run(sql, given=_json(within))]


def with_marks(state: State, within: Sequence[str]) -> list[str]:
    """Every learning whose marks here could differ from those in the feeds. This scans."""
    sql = f"""SELECT id FROM items WHERE ({_WITHIN} OR {_MOVED_AWAY}) AND (
                  n IN (SELECT n FROM learning_marks WHERE coalesce(pinned, forgotten, reverted)
                        UNION ALL SELECT n FROM votes UNION ALL SELECT n FROM echoes
                        UNION ALL SELECT n FROM set_aside)
                  OR ticket IN (SELECT id FROM tickets WHERE reverted)
                  OR id IN (SELECT id FROM sync_marks UNION ALL SELECT id FROM sync_holders
                            WHERE writer IN (SELECT writer FROM sync_withdrawn)))
              ORDER BY n"""
    return state.column(sql, given=_json(within))


def marks_here(state: State, ids: Collection[str]) -> dict[str, dict[Mark, int]]:
    """Each learning's marks as this store shows them, with the seq that set each.

    Those that only one user's machines share are in `server.sync.own_marks`.
    """
    sql = f"""
        WITH fates AS (SELECT * FROM learning_fates WHERE id IN {_GIVEN})
        SELECT id, 'forgotten', '', forgotten FROM fates WHERE forgotten
        UNION ALL SELECT id, 'reverted', '', reverted FROM fates WHERE reverted
        UNION ALL SELECT id, 'set_aside', project, seq FROM set_aside
            WHERE id IN {_GIVEN} AND project != ''
        UNION ALL SELECT id, 'pinned', '', pinned FROM fates CROSS JOIN learning_marks USING (n)
            WHERE pinned
        UNION ALL SELECT fates.id, vote, voter, seq FROM fates CROSS JOIN votes USING (n)
            LEFT JOIN tickets ON tickets.id = voter WHERE tickets.reverted IS NULL
        UNION ALL SELECT fates.id, 'echo', items.id, 0 FROM fates CROSS JOIN echoes USING (n)
            CROSS JOIN items ON items.n = original"""
    found: dict[str, dict[Mark, int]] = defaultdict(dict)
    for id_, kind, of, seq in state.run(sql, given=_json(ids)):
        found[id_][Mark(kind, of)] = seq
    return found


def said(state: State, ids: Collection[str]) -> dict[str, Said]:
    found: dict[str, Said] = defaultdict(Said)
    among, given = f"id IN {_GIVEN}", _json(ids)
    sql = f"""SELECT id, writer FROM sync_holders WHERE {among}
              UNION ALL SELECT id, '' FROM items
              WHERE {among} AND +kind = 'learning' AND NOT {_CAME_BY_FEED}"""
    for id_, writer in state.run(sql, given=given):
        found[id_].holders.add(writer)
    sql = f"SELECT * FROM sync_marks WHERE {among} ORDER BY seq"
    for id_, token, writer, kind, of, seq in state.run(sql, given=given):
        found[id_].claims.append(Claim(Mark(kind, of), token, writer, seq))
    for id_, token, writer in state.run(f"SELECT * FROM sync_lifts WHERE {among}", given=given):
        found[id_].lifts.add((token, writer))
    return found


def is_in_a_teams_feed(state: State, id_: str) -> bool:
    """Whether another writer's feed for a team has it, and not just the owner's own feeds."""
    seqs = state.column("SELECT seq FROM sync_holders WHERE id = ? AND writer != ''", id_)
    return any("machine" not in state.event(seq).body for seq in seqs)


def derived_from(state: State, id_: str) -> list[int]:
    """The events of the learnings that correct or echo this one, directly or through others."""
    sql = """WITH RECURSIVE made(id) AS (
                 VALUES (:id) UNION SELECT newer FROM supersedes JOIN made ON older = made.id
                 UNION SELECT echo.id FROM made CROSS JOIN items AS first ON first.id = made.id
                     CROSS JOIN echoes ON original = first.n CROSS JOIN items AS echo
                     ON echo.n = echoes.n)
             SELECT seq FROM made CROSS JOIN items USING (id)
             WHERE +kind = 'learning' AND id != :id"""
    return state.column(sql, id=id_)


def spoken_of(state: State, writer: str) -> list[str]:
    """The learnings of which a writer has said anything. This scans."""
    tables = ("sync_holders", "sync_marks", "sync_lifts")
    sql = " UNION ".join(f"SELECT id FROM {each} WHERE writer = :writer" for each in tables)
    return state.column(sql, writer=writer)


def withdrawn(state: State) -> set[str]:
    return set(state.column("SELECT writer FROM sync_withdrawn"))


def taken(state: State, entries: Iterable[str]) -> set[str]:
    """Those of the entries that the log has."""
    sql = f"SELECT entry FROM sync_taken WHERE entry IN {_GIVEN}"
    return set(state.column(sql, given=_json(entries)))


def copies(state: State, entry: str) -> list[int]:
    """The events whose bodies were copied from an entry."""
    return state.column("SELECT seq FROM sync_taken WHERE entry = ?", entry)


def entry_at(state: State, seq: int) -> str | None:
    entry: str | None = state.value("SELECT entry FROM sync_taken WHERE seq = ?", seq)
    return entry


def redacted(state: State) -> set[int]:
    """The events whose bodies have been masked."""
    return set(state.column("SELECT target FROM redactions"))


def has_redacted_a_copy(state: State) -> bool:
    """Whether a text was masked here that its writer's feed may still have in clear."""
    sql = "SELECT DISTINCT seq FROM redactions WHERE target IN (SELECT seq FROM sync_taken)"
    return any(state.event(seq).head.tool == "redact" for seq in state.column(sql))


def first_hash(state: State) -> str:
    return state.event(state.value("SELECT min(seq) FROM events")).hash


def _taken(state: State, fact: facts.EntryTaken, origin: Origin) -> None:
    state.run("INSERT OR IGNORE INTO sync_taken VALUES (?, ?)", fact.entry, origin.seq)


def _held(state: State, fact: facts.LearningHeld, origin: Origin) -> None:
    learning = items.need(state, "learning", fact.id)
    sql = "INSERT OR IGNORE INTO sync_holders VALUES (?, ?, ?)"
    state.run(sql, fact.id, fact.writer, origin.seq)
    if fact.at and learning.seq == origin.seq:
        state.run("UPDATE items SET ts = ?, tag = ? WHERE n = ?", fact.at, fact.outcome, learning.n)
    elif fact.outcome and not learning.tag:
        items.set_tag(state, learning.n, fact.outcome, origin.seq)


def _marked(state: State, fact: facts.MarkSet, origin: Origin) -> None:
    sql = "INSERT OR IGNORE INTO sync_marks VALUES (?, ?, ?, ?, ?, ?)"
    state.run(sql, fact.id, fact.token, fact.writer, fact.kind, fact.of, origin.seq)


def _lifted(state: State, fact: facts.MarkLifted, origin: Origin) -> None:
    state.run("INSERT OR IGNORE INTO sync_lifts VALUES (?, ?, ?)", fact.id, fact.token, fact.writer)


def _withdrawn(state: State, fact: facts.WriterWithdrawn, origin: Origin) -> None:
    state.run("INSERT OR IGNORE INTO sync_withdrawn VALUES (?)", fact.writer)


def _admitted(state: State, fact: facts.WriterAdmitted, origin: Origin) -> None:
    state.run("DELETE FROM sync_withdrawn WHERE writer = ?", fact.writer)


SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        facts.EntryTaken: _taken,
        facts.LearningHeld: _held,
        facts.MarkSet: _marked,
        facts.MarkLifted: _lifted,
        facts.WriterWithdrawn: _withdrawn,
        facts.WriterAdmitted: _admitted,
    },
    digested_if_any=(
        "SELECT 'taken', * FROM sync_taken ORDER BY entry, seq",
        "SELECT 'held', id, writer, min(seq) FROM sync_holders GROUP BY 2, 3 ORDER BY 2, 3",
        "SELECT 'marked', * FROM sync_marks ORDER BY id, token, writer",
        "SELECT 'lifted', * FROM sync_lifts ORDER BY id, token, writer",
        "SELECT 'withdrawn', * FROM sync_withdrawn ORDER BY writer",
    ),
)
