"""What has happened to the log itself."""

from journal.facts import decode_fact
from journal.facts.log import BodyRedacted, LogRecovered, LogRepaired, LogRewound
from journal.line import Event, Position
from journal.redaction import mask
from projections.items import Origin
from projections.state import State
from projections.system import Apply, System

_SCHEMA = """
CREATE TABLE incidents (seq INTEGER, kind TEXT, PRIMARY KEY (kind, seq)) WITHOUT ROWID;
CREATE TABLE orphans (seq INTEGER, fact TEXT);
-- Not from the log: the checkpoint of an earlier cache, until an event says that it went missing.
CREATE TABLE lost (seq INTEGER, hash TEXT);
"""


def incidents(state: State) -> list[tuple[int, str]]:
    """Each recovery, rewind, repair and redaction, with its seq."""
    return state.run("SELECT seq, kind FROM incidents ORDER BY seq").fetchall()


def epoch(state: State) -> int:
    """The seq of the last repair or redaction. What was derived from the log before it is void."""
    sql = "SELECT max(seq) FROM incidents WHERE kind = ?"
    return max(state.value(sql, kind) or 0 for kind in ("repaired", "redacted"))


def last_redaction(state: State) -> int:
    return int(state.value("SELECT max(seq) FROM incidents WHERE kind = 'redacted'") or 0)


def built_after(state: State) -> int:
    """The last redaction that was in the log when this state was built from nothing."""
    return int(state.value("PRAGMA user_version"))


def mark_built(state: State) -> None:
    """A state built while a redaction was unfinished has read the secret, so it stays stale."""
    state.run(f"PRAGMA user_version = {0 if unfinished(state) else last_redaction(state):d}")


def unfinished(state: State) -> list[tuple[Event, BodyRedacted]]:
    """The announced maskings that their targets do not have yet, and can be given."""
    # Nobody writes past a redaction without finishing it, so only the last event can be one.
    last = last_redaction(state)
    if not last or last != state.tip().seq:
        return []
    facts = mask.announced_by(state.event(last))
    targets = ((state.event(fact.target), fact) for fact in facts if state.has_event(fact.target))
    return [(event, fact) for event, fact in targets if mask.masked(event, fact)]


def orphans(state: State) -> list[tuple[int, str]]:
    """The facts that were skipped because their subject was lost, with their seqs."""
    return state.run("SELECT seq, fact FROM orphans ORDER BY rowid").fetchall()


def lost(state: State) -> list[Position]:
    return [Position(seq, hash_) for seq, hash_ in state.run("SELECT seq, hash FROM lost")]


def lacks(state: State, seen: Position) -> bool:
    """Not if it lies in a gap: a repair gave it up, and has said so already."""
    if state.has_event(seen.seq):
        return state.event(seen.seq).hash != seen.hash
    return seen.seq > state.tip().seq


def note_lost(state: State, checkpoints: list[Position]) -> None:
    """Keep those that the log, as this state has read it, really lacks."""
    for checkpoint in set(checkpoints):
        if lacks(state, checkpoint):
            state.run("INSERT INTO lost VALUES (?, ?)", checkpoint.seq, checkpoint.hash)


def rewound_from(state: State) -> int:
    """The highest seq that the last recorded rollback lost."""
    seq = state.value("SELECT max(seq) FROM incidents WHERE kind = 'rewound'")
    facts = map(decode_fact, state.event(seq).head.facts if seq else ())
    return max((fact.seq for fact in facts if isinstance(fact, LogRewound)), default=0)


def rewind_warning(checkpoint: Position) -> str:
    return (
        f"The log was rolled back or swapped: it no longer holds event {checkpoint.seq} "
        f"({checkpoint.hash[:12]}), which this store had seen. Check it against a backup."
    )


def _noting(kind: str) -> Apply:
    def note(state: State, fact: object, origin: Origin) -> None:
        state.run("INSERT OR IGNORE INTO incidents VALUES (?, ?)", origin.seq, kind)
        if isinstance(fact, LogRewound):
            state.run("DELETE FROM lost WHERE hash = ?", fact.hash)
        elif isinstance(fact, BodyRedacted):
            sql = "INSERT OR IGNORE INTO redactions VALUES (?, ?, ?)"
            state.run(sql, fact.target, fact.sum, origin.seq)

    return note


SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        LogRecovered: _noting("recovered"),
        LogRewound: _noting("rewound"),
        LogRepaired: _noting("repaired"),
        BodyRedacted: _noting("redacted"),
    },
)
