"""What the state says of one learning: its text, who wrote it, and what has become of it.

Who may see one is decided in `visible`.

A learning's item has its project as `scope`, its task's outcome as `tag`, and as `number` the `n`
of the first learning with the same text. A reflection's learning has its ticket's id.
"""

import zlib
from collections.abc import Sequence
from typing import Literal

import msgspec

from journal.facts.learnings import GLOBAL
from projections import items, projects
from projections.items import Item
from projections.learnings import evidence, imports_of_0_2, moves, rules, succession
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
    spared: int | None = None
    """An earlier revert of its ticket does not hide it."""
    was_pinned: int | None = None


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
    """The task that it came from, in its writer's words or else its ticket's. May be empty."""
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
    if moves.former_projects(state, learning):
        return projects.name_of(state, learning.scope or "")
    opened = state.value("SELECT opened FROM tickets WHERE id = ?", learning.ticket)
    return text_in(state.event(opened or learning.seq).body, "project")


def author(state: State, learning: Item) -> Author:
    body = state.event(learning.seq).body
    who = text_in(body, "writer") or text_in(body, "user")
    own_marks = marks_of(state, learning)
    if own_marks.person:
        return Author("person", (who,))
    if learning.source:
        file = text_in(body, "file") if own_marks.batch else ""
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
    own_marks, newer = marks_of(state, learning), succession.successor(state, learning.id)
    seqs = {learning.seq, own_marks.pinned, own_marks.forgotten, newer.seq if newer else None}
    seqs |= {succession.reverted_at(state, learning.id), evidence.confirmed(state, learning)}
    seqs |= {rules.accepted_at(state, learning)}
    seqs |= {ballot.seq for ballot in evidence.ballots(state, learning)}
    return sorted(filter(None, seqs))


def forgotten_corrections(state: State, scopes: Sequence[str]) -> list[Item]:
    """The forgotten corrections that still hide an older learning, with nothing in its place."""
    sql = f"""SELECT n FROM learning_marks CROSS JOIN items USING (n)
              WHERE forgotten AND scope IN ({marks(scopes)})
              AND id IN (SELECT newer FROM supersedes)"""
    found = (items.at(state, n) for n in state.column(sql, *scopes))
    return [
        correction
        for correction in found
        if not (
            succession.reverted_at(state, correction.id)
            or succession.successor(state, correction.id)
        )
    ]


def batches(state: State, prefix: str) -> list[str]:
    """The ids that start so, of imports and of runs of `journal learn`."""
    sql = "SELECT DISTINCT batch FROM learning_marks WHERE instr(batch, ?) = 1"
    return state.column(sql, prefix)


def of_batch(state: State, batch: str) -> list[Item]:
    """The learnings that one import or one run of `journal learn` wrote, oldest first."""
    clauses = "WHERE n IN (SELECT n FROM learning_marks WHERE batch = ?) ORDER BY n"
    return list(items.select(state, clauses, batch))


def same_learning(state: State, wanted: str) -> Item | None:
    """The first learning ever recorded with this text."""
    sql = "SELECT n FROM fingerprints WHERE fingerprint = ? ORDER BY n"
    candidates = (items.at(state, n) for n in state.column(sql, fingerprint(wanted)))
    return next(
        (learning for learning in candidates if plain(text(state, learning)) == plain(wanted)), None
    )


def with_its_text(state: State, learning: Item) -> list[int]:
    """The numbers of all learnings with its text, its own among them, hidden or not."""
    return state.column(f"SELECT n FROM {_SAME_TEXT}", first=learning.number)


def plain(given: str) -> str:
    """The text with its white space evened out, for telling whether two texts are the same."""
    return " ".join(given.split())


def fingerprint(given: str) -> int:
    return zlib.crc32(plain(given).encode())
