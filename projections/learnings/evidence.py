"""A learning's track record: votes on it, what it echoes, and a person's confirmation.

A confirmation clears what came before it, and does not answer for what comes after.
"""

import msgspec

from journal.facts import evidence as facts
from projections import items
from projections.items import Item, Origin, Orphan
from projections.learnings import succession
from projections.state import State
from projections.system import System

_SCHEMA = """
CREATE TABLE votes (
    n INTEGER, voter TEXT, vote TEXT, seq INTEGER, same_text INTEGER, scope TEXT,
    PRIMARY KEY (n, voter)
) WITHOUT ROWID;
CREATE INDEX votes_by_text ON votes (same_text);
CREATE TABLE echoes (n INTEGER, original INTEGER, PRIMARY KEY (n, original)) WITHOUT ROWID;
CREATE INDEX echoes_by_original ON echoes (original);
CREATE TABLE confirmations (n INTEGER PRIMARY KEY, seq INTEGER);
"""
_DISPUTED_FROM = 2


class Ballot(msgspec.Struct, frozen=True, gc=False):
    voter: str
    vote: str
    seq: int


class TrackRecord(msgspec.Struct, frozen=True, gc=False):
    helped: int = 0
    misled: int = 0
    unanswered: int = 0
    """How many of `misled` came after the last confirmation."""

    @property
    def disputed(self) -> bool:
        return self.unanswered >= _DISPUTED_FROM and self.misled > self.helped


def ballots(state: State, learning: Item) -> list[Ballot]:
    """The votes that count. Learnings with one text show as one, so they share their votes."""
    sql = """SELECT voter, vote, max(seq) FROM votes LEFT JOIN tickets ON id = voter
             WHERE same_text = ? AND scope = ? AND reverted IS NULL GROUP BY voter ORDER BY 3"""
    return [Ballot(*row) for row in state.run(sql, learning.number, learning.scope)]


def record(state: State, learning: Item) -> TrackRecord:
    if not (cast := ballots(state, learning)):
        return TrackRecord()
    against = [ballot for ballot in cast if ballot.vote == "misled"]
    since = confirmed(state, learning)
    return TrackRecord(
        len(cast) - len(against), len(against), sum(ballot.seq > since for ballot in against)
    )


def confirmed(state: State, learning: Item) -> int:
    """The seq of its last confirmation, or 0."""
    return int(state.value("SELECT seq FROM confirmations WHERE n = ?", learning.n) or 0)


def originals(state: State, learning: Item) -> list[Item]:
    """The learnings that this one is an echo of."""
    sql = "SELECT original FROM echoes WHERE n = ? ORDER BY original"
    return [items.at(state, n) for n in state.column(sql, learning.n)]


def withdrawn_originals(state: State, learning: Item) -> list[Item]:
    """Those of its originals that have been withdrawn since anyone vouched for it."""
    sql = """SELECT original FROM echoes CROSS JOIN items ON items.n = original
             WHERE echoes.n = :n AND NOT live
             AND changed > coalesce((SELECT seq FROM confirmations WHERE n = :n), 0) ORDER BY 1"""
    return [items.at(state, n) for n in state.column(sql, n=learning.n)]


def correction_of(state: State, echo: Item) -> Item | None:
    """What replaced the learning that this one repeats."""
    newer = (
        succession.correction(state, original.id) for original in withdrawn_originals(state, echo)
    )
    return next((correction for correction in newer if correction and correction.n != echo.n), None)


def live_echoes(state: State) -> list[Item]:
    return list(items.select(state, "WHERE n IN (SELECT n FROM echoes) AND live ORDER BY n"))


def _voted(state: State, fact: facts.LearningVoted, origin: Origin) -> None:
    learning, voter = items.need(state, "learning", fact.id), fact.voter or origin.ticket
    if voter is None:
        raise Orphan
    state.run(
        "INSERT OR REPLACE INTO votes VALUES (?, ?, ?, ?, ?, ?)",
        learning.n, voter, fact.vote, origin.seq, learning.number, learning.scope,
    )  # fmt: skip


def _unvoted(state: State, fact: facts.LearningUnvoted, origin: Origin) -> None:
    n = items.need(state, "learning", fact.id).n
    state.run("DELETE FROM votes WHERE n = ? AND voter = ?", n, fact.voter)


def _echoed(state: State, fact: facts.LearningEchoed, origin: Origin) -> None:
    n, *ns = (items.need(state, "learning", id_).n for id_ in (fact.id, *fact.of))
    state.db.executemany(
        "INSERT OR IGNORE INTO echoes VALUES (?, ?)", [(n, original) for original in ns]
    )


def _confirmed(state: State, fact: facts.LearningConfirmed, origin: Origin) -> None:
    n = items.need(state, "learning", fact.id).n
    state.run("INSERT OR REPLACE INTO confirmations VALUES (?, ?)", n, origin.seq)


SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        facts.LearningVoted: _voted,
        facts.LearningUnvoted: _unvoted,
        facts.LearningEchoed: _echoed,
        facts.LearningConfirmed: _confirmed,
    },
    digested_if_any=(
        "SELECT n, voter, vote, seq FROM votes ORDER BY n, voter",
        "SELECT 'echo', n, original FROM echoes ORDER BY n, original",
        "SELECT 'confirmed', n, seq FROM confirmations ORDER BY n",
    ),
)
