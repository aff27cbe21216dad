"""The code that a learning is about, and who changed a file or made a commit."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

import msgspec

from journal import limits
from journal.code import fingerprints
from journal.code.records import Code, code_in
from journal.facts.agent_sessions import SessionWorked
from journal.facts.cycle import WorkRecorded
from projections.items import Item, Origin
from projections.learnings import evidence
from projections.state import State, json_list
from projections.system import System
from projections.systems import cycle

# Taken from bodies, and only a way to find candidates, so it is not digested.
_SCHEMA = """
CREATE TABLE work (key INTEGER, seq INTEGER, PRIMARY KEY (key, seq)) WITHOUT ROWID;
CREATE TABLE work_records (
    seq INTEGER PRIMARY KEY, run TEXT, by_ticket INTEGER, project TEXT, checkout TEXT,
    since INTEGER, until INTEGER, is_certain INTEGER
);
CREATE INDEX work_records_by_run ON work_records (run);
"""
_ANCHORS = 2

RunKind = Literal["ticket", "session"]


class Run(NamedTuple):
    """A ticket or an agent session: whatever is shown items, saves learnings and writes code."""

    kind: RunKind
    id: str


class WorkRecord(msgspec.Struct, frozen=True, gc=False):
    """An event whose body lists work: a ticket's close, an edit, or the end of a turn."""

    seq: int
    run: Run
    project: str
    checkout: str | None
    since: int
    until: int
    """The work was done between these two seqs. Only an imported edit's `until` is not `seq`."""
    is_certain: bool
    """An edit tool reported it. The others saw a checkout change, where anyone can write."""


def key(path_or_commit: str) -> int:
    return zlib.crc32(path_or_commit.encode(errors="backslashreplace"))


def cited(state: State, learning: Item) -> Code | None:
    """What was seen of the code when the learning was last confirmed, or else written."""
    confirmed = evidence.confirmed(state, learning)
    if confirmed and (code := code_in(state.event(confirmed).body)):
        return code
    return code_in(state.event(learning.seq).body)


def changed_with(state: State, learning: Item) -> list[str]:
    """The files that its ticket had changed when it was written, if they were few."""
    code = code_in(state.event(learning.seq).body) or Code()
    paths = [file.path for file in code.changed if not file.deleted]
    return paths if len(paths) + code.more <= limits.CHANGED_FILES else []


def defining(state: State, learning: Item) -> list[str]:
    """The files that defined its identifiers when it was written.

    A name that more than two files define, such as `run`, points at none of them.
    """
    code = code_in(state.event(learning.seq).body) or Code()
    named = [cite for cite in code.cites if cite.kind == "definition" and len(cite.also) <= 1]
    return [path for cite in named for path in (cite.path, *cite.also)]


def code_of(state: State, record: WorkRecord) -> Code:
    return code_in(state.event(record.seq).body) or Code()


def records_with(state: State, keys: Iterable[int], projects: Iterable[str]) -> list[WorkRecord]:
    """The records that may hold one of these: a `key`, or the digest of a line."""
    sql = """SELECT DISTINCT work_records.* FROM json_each(?) AS wanted
             CROSS JOIN work ON work.key = wanted.value CROSS JOIN work_records USING (seq)
             WHERE project IN (SELECT value FROM json_each(?))"""
    return _records(state.run(sql, json_list(keys), json_list(projects)))


def records_of(state: State, run_id: str, after: int = 0) -> list[WorkRecord]:
    """The work of one ticket or session, oldest first."""
    sql = "SELECT * FROM work_records WHERE run = ? AND until > ? ORDER BY until, seq"
    return _records(state.run(sql, run_id, after))


def records_after(state: State, seqs: Mapping[Run, int]) -> list[WorkRecord]:
    """The work that each of these runs did after its own seq, in the order given."""
    sql = """SELECT work_records.* FROM json_each(?) CROSS JOIN work_records ON run = key
             WHERE until > value"""
    by_id = {run.id: seq for run, seq in seqs.items()}
    return _records(state.run(sql, msgspec.json.encode(by_id).decode()))


def edits_in(state: State, checkout: str, after: int) -> list[WorkRecord]:
    """What the edit tools of any session wrote there."""
    sql = """SELECT * FROM work_records
             WHERE seq > :after AND until > :after AND is_certain AND checkout = :checkout"""
    return _records(state.run(sql, after=after, checkout=checkout))


def _records(rows: Iterable[Any]) -> list[WorkRecord]:
    return [
        WorkRecord(seq, Run("ticket" if by_ticket else "session", id_), *rest)
        for seq, id_, by_ticket, *rest in rows
    ]


def _keys(code: Code) -> Iterator[int]:
    yield from map(key, code.commits)
    for file in code.changed:
        yield key(file.path)
        # A few of its lines, to find a file that was renamed where neither git nor a ticket saw.
        yield from sorted({line.text for line in fingerprints.unpack(file.lines)})[:_ANCHORS]


def add(state: State, origin: Origin, record: WorkRecord) -> None:
    state.run(
        "INSERT OR IGNORE INTO work_records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        record.seq, record.run.id, record.run.kind == "ticket", record.project, record.checkout,
        record.since, record.until, record.is_certain,
    )  # fmt: skip
    rows = [(number, origin.seq) for number in _keys(code_in(origin.event.body) or Code())]
    state.db.executemany("INSERT OR IGNORE INTO work VALUES (?, ?)", rows)


def remove(state: State, seqs: Iterable[int]) -> None:
    sql = "DELETE FROM work_records WHERE seq IN (SELECT value FROM json_each(?))"
    state.run(sql, json_list(seqs))


def _by_ticket(state: State, fact: WorkRecorded, origin: Origin) -> None:
    if ticket := cycle.ticket(state, origin.ticket):
        run, seq = Run("ticket", ticket.id), origin.seq
        record = WorkRecord(seq, run, ticket.project, ticket.checkout, ticket.opened, seq, False)
        add(state, origin, record)


def _by_session(state: State, fact: SessionWorked, origin: Origin) -> None:
    run, seq, is_an_edit = Run("session", fact.session), origin.seq, fact.since is None
    since = seq if fact.since is None else fact.since
    add(state, origin, WorkRecord(seq, run, fact.project, fact.checkout, since, seq, is_an_edit))


SYSTEM = System(schema=_SCHEMA, appliers={WorkRecorded: _by_ticket, SessionWorked: _by_session})
