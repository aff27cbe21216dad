"""Learnings: their text, who wrote them, and which of them show.

A learning's item has its project as `scope`, its task's outcome as `tag`, and as `number` the `n`
of the first learning with the same text. A reflection's learning has its ticket's id.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import msgspec

from journal.facts.learnings import GLOBAL
from projections import items, projects
from projections.items import Item
from projections.learnings import evidence, imports_of_0_2, rules, succession
from projections.state import State, args_of, marks, text_in, texts_in

_SAME_TEXT = """(SELECT * FROM items WHERE n = :first UNION ALL
                 SELECT * FROM items WHERE number = :first AND kind = 'learning' AND number != n)"""


class Marks(msgspec.Struct, frozen=True, gc=False):
    """Each field from `pinned` on is the seq at which it happened."""

    person: int = 0
    quiet: int = 0
    batch: str | None = None
    pinned: int | None = None
    forgotten: int | None = None
    reverted: int | None = None
    """By itself, and not with its ticket."""
    private: int | None = None
    shared: int | None = None
    """The owner said that it may be published."""


class Author(msgspec.Struct, frozen=True, gc=False):
    kind: Literal["person", "agent", "import"]
    """No caller can choose it."""
    known_as: tuple[str | None, ...]

    @property
    def names(self) -> str:
        return ", ".join(filter(None, self.known_as))

    def __str__(self) -> str:
        return f"{self.kind} ({self.names})" if self.names else self.kind


def find(state: State, id_: str) -> Item | None:
    return items.find(state, "learning", id_)


def marks_of(state: State, learning: Item) -> Marks:
    row = state.one("SELECT * FROM learning_marks WHERE n = ?", learning.n)
    return Marks(*row[1:]) if row else Marks()


def text(state: State, learning: Item) -> str:
    if learning.source:
        return imports_of_0_2.text(state.event(learning.seq), learning.source)
    return state.text(learning.seq, "learning")


def task(state: State, learning: Item) -> str:
    """As its writer put it, else as its ticket did. Empty for one that had no task."""
    event = state.event(learning.seq)
    if stated := text_in(args_of(event), "task") or text_in(event.body, "task"):
        return stated
    opened = state.value("SELECT opened FROM tickets WHERE id = ?", learning.ticket)
    return state.text(opened, "task_description") if opened else ""


def files(state: State, learning: Item) -> list[str]:
    """The paths that its writer said it is about, relative to the checkout."""
    return texts_in(state.event(learning.seq).body, "files")


def workspace(state: State, learning: Item) -> str:
    """Where it was written: a path, or for a shared or a synced one its project's name."""
    if learning.scope == GLOBAL:
        return GLOBAL
    opened = state.value("SELECT opened FROM tickets WHERE id = ?", learning.ticket)
    return text_in(state.event(opened or learning.seq).body, "project")


def author(state: State, learning: Item) -> Author:
    body = state.event(learning.seq).body
    who = text_in(body, "writer") or text_in(body, "user")
    of = marks_of(state, learning)
    if of.person:
        return Author("person", (who,))
    if learning.source:
        file = text_in(body, "file") if of.batch else ""
        return Author("import", (file or learning.source, who))
    agent = state.value("SELECT agent FROM tickets WHERE id = ?", learning.ticket)
    return Author("agent", (agent, text_in(body, "client"), who))


def pinned_by(state: State, learning: Item) -> str:
    """The teammate whose pin it is, by a feed or on a shared log. Empty for the owner's own."""
    seq = state.value("SELECT pinned FROM learning_marks WHERE n = ?", learning.n)
    if not seq:
        return ""
    if (event := state.event(seq)).head.tool != "sync":
        return text_in(event.body, "user")
    sql = """SELECT max(seq) FROM sync_marks
             WHERE id = ? AND kind = 'pinned' AND writer != '' AND seq <= ?"""
    claim = state.value(sql, learning.id, seq)
    return text_in(state.event(claim).body, "writer") if claim else ""


def status(state: State, learning: Item) -> str:
    """One of live, forgotten, reverted and superseded."""
    if learning.live:
        return "live"
    if marks_of(state, learning).forgotten:
        return "forgotten"
    return "reverted" if succession.reverted_at(state, learning.id) else "superseded"


def hidden_at(state: State, learning: Item) -> int | None:
    """The seq of the event that hides it."""
    if learning.live:
        return None
    own = marks_of(state, learning).forgotten or succession.reverted_at(state, learning.id)
    return own or (newer.seq if (newer := succession.successor(state, learning.id)) else None)


def turning_points(state: State, learning: Item) -> list[int]:
    """The seqs of the events that make it what it is now. One that was undone is not among them."""
    of, newer = marks_of(state, learning), succession.successor(state, learning.id)
    seqs = {learning.seq, of.pinned, of.forgotten, newer.seq if newer else None}
    seqs |= {succession.reverted_at(state, learning.id), evidence.confirmed(state, learning)}
    seqs |= {rules.accepted_at(state, learning)}
    seqs |= {each.seq for each in evidence.ballots(state, learning)}
    return sorted(filter(None, seqs))


def is_private(state: State, learning: Item, also: Callable[[Item], bool] | None = None) -> bool:
    """Whether it has the mark, or corrects or echoes a learning that is private.

    `also` picks those that count as marked. Sharing one ends the search there.
    """
    # In one query, because a list asks this of each learning in a long chain of corrections.
    sql = """
        WITH RECURSIVE sources(n, id) AS (
            VALUES (?, ?)
            UNION SELECT older.n, older.id FROM sources LEFT JOIN learning_marks USING (n)
                CROSS JOIN supersedes ON newer = sources.id
                CROSS JOIN items AS older ON older.id = supersedes.older
                WHERE shared IS NULL AND +older.kind = 'learning'
            UNION SELECT items.n, items.id FROM sources LEFT JOIN learning_marks USING (n)
                CROSS JOIN echoes ON echoes.n = sources.n CROSS JOIN items ON items.n = original
                WHERE shared IS NULL)
        SELECT n, private FROM sources LEFT JOIN learning_marks USING (n) WHERE shared IS NULL"""
    if also is None:
        return state.one(f"{sql} AND private", learning.n, learning.id) is not None
    sources = state.run(sql, learning.n, learning.id).fetchall()
    return any(private or also(items.at(state, n)) for n, private in sources)


def may_push(state: State, learning: Item) -> bool:
    """Whether it may be shown to an agent that did not ask."""
    of = marks_of(state, learning)
    if of.pinned or rules.is_rule(state, learning):
        return True
    if of.quiet:
        return False
    disputed = evidence.record(state, learning).disputed
    if succession.pins_corrected_by(state, learning.id):
        return False
    return not (disputed or evidence.withdrawn_originals(state, learning))


def pinned(state: State, scopes: Sequence[str] | None) -> list[Item]:
    """The live pins of these projects, or of all, in the order they were pinned."""
    within = "" if scopes is None else f"AND scope IN ({marks(scopes)})"
    sql = f"""SELECT n FROM learning_marks CROSS JOIN items USING (n)
              WHERE pinned IS NOT NULL AND live {within} ORDER BY pinned, n"""
    return _seen_from(state, scopes, (items.at(state, n) for n in state.column(sql, *scopes or ())))


def every(state: State, scopes: Sequence[str] | None, *, hidden: bool = False) -> list[Item]:
    """Newest first. This is for commands and not for tools."""
    within = "" if scopes is None else f"AND scope IN ({marks(scopes)})"
    clauses = f"WHERE kind = 'learning' {within} {'' if hidden else 'AND live'}"
    return _seen_from(
        state, scopes, items.select(state, f"{clauses} ORDER BY ts DESC, n DESC", *scopes or ())
    )


def unseen(state: State, scopes: Sequence[str], *, hidden: bool = False) -> set[int]:
    """The `n` of each learning in these projects that the reader is not shown."""
    return _after_the_split(state, scopes, hidden=hidden) | rules.of_other_users(state)


def _after_the_split(state: State, scopes: Sequence[str], *, hidden: bool = False) -> set[int]:
    """The `n` of each learning that the first of these projects does not see in the others.

    An heir sees what its former project had when they parted, the reflections of tasks that were
    under way then, and corrections of those. Only live learnings are given, unless `hidden`.
    """
    found = set()
    for scope, (n, seq) in projects.parted_at(state, scopes).items():
        sql = f"""SELECT n, id, id IN (SELECT newer FROM supersedes) FROM items
                  WHERE kind = 'learning' AND scope = ? AND n > ? {"" if hidden else "AND live"}
                  AND NOT EXISTS (SELECT 1 FROM tickets WHERE id = items.id AND opened <= ?)"""
        for later, id_, corrects in state.run(sql, scope, n, seq).fetchall():
            older = succession.all_below(state, id_) if corrects else ()
            corrected = filter(None, (items.find(state, "learning", each) for each in older))
            if all(each.n > n for each in corrected):
                found.add(later)
    return found


def _seen_from(state: State, scopes: Sequence[str] | None, found: Iterable[Item]) -> list[Item]:
    every = list(found)
    hidden = not all(each.live for each in every)
    left_out = unseen(state, scopes or (), hidden=hidden) if every else set()
    return [each for each in every if each.n not in left_out]


def forgotten_corrections(state: State, scopes: Sequence[str]) -> list[Item]:
    """Those that go on hiding what they corrected, with nothing in its place."""
    sql = f"""SELECT n FROM learning_marks CROSS JOIN items USING (n)
              WHERE forgotten AND scope IN ({marks(scopes)})
              AND id IN (SELECT newer FROM supersedes)"""
    found = (items.at(state, n) for n in state.column(sql, *scopes))
    return [
        each
        for each in found
        if not (succession.reverted_at(state, each.id) or succession.successor(state, each.id))
    ]


def batches(state: State, prefix: str) -> list[str]:
    sql = "SELECT DISTINCT batch FROM learning_marks WHERE instr(batch, ?) = 1"
    return state.column(sql, prefix)


def of_batch(state: State, batch: str) -> list[Item]:
    clauses = "WHERE n IN (SELECT n FROM learning_marks WHERE batch = ?) ORDER BY n"
    return list(items.select(state, clauses, batch))


def same_learning(state: State, wanted: str) -> Item | None:
    """The first learning ever recorded with this text."""
    sql = "SELECT n FROM fingerprints WHERE fingerprint = ? ORDER BY n"
    candidates = (items.at(state, n) for n in state.column(sql, fingerprint(wanted)))
    return next((each for each in candidates if plain(text(state, each)) == plain(wanted)), None)


def with_its_text(state: State, learning: Item) -> list[int]:
    """The numbers of all learnings with its text, its own among them, hidden or not."""
    return state.column(f"SELECT n FROM {_SAME_TEXT}", first=learning.number)


def twins(state: State, learning: Item, limit: int) -> list[str]:
    """The newest live learnings of its project with its text, itself among them."""
    sql = f"""SELECT id FROM {_SAME_TEXT} WHERE +live
              AND +scope IN (SELECT value FROM json_each(:scopes)) ORDER BY n DESC LIMIT :most"""
    scopes = msgspec.json.encode(projects.linked(state, learning.scope or "")).decode()
    return state.column(sql, first=learning.number, scopes=scopes, most=limit)


def plain(given: str) -> str:
    """Texts that differ only in white space are the same text."""
    return " ".join(given.split())


def fingerprint(given: str) -> int:
    return zlib.crc32(plain(given).encode())
