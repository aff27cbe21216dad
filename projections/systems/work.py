"""The code that a learning is about, and who changed a file or made a commit."""

import zlib
from collections.abc import Iterable, Iterator, Mapping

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
    seq INTEGER PRIMARY KEY, run TEXT, by_ticket INTEGER, project TEXT, checkout TEXT, since INTEGER
);
CREATE INDEX work_records_by_run ON work_records (run);
"""
_ANCHORS = 2


class Record(msgspec.Struct, frozen=True, gc=False):
    """An event whose body lists work: a ticket's close, an edit, or the end of a turn."""

    seq: int
    run: str
    """The id of the ticket or the session."""
    by_ticket: int
    project: str
    checkout: str | None
    since: int
    """The work was done between this seq and `seq`."""

    @property
    def is_certain(self) -> bool:
        """An edit tool reported it. The others saw a checkout change, where anyone can write."""
        return self.since == self.seq


def key(path_or_commit: str) -> int:
    return zlib.crc32(path_or_commit.encode(errors="backslashreplace"))


def cited(state: State, learning: Item) -> Code | None:
    """What was seen when the learning was last cited."""
    seqs = filter(None, [evidence.confirmed(state, learning), learning.seq])
    return next(filter(None, (code_in(state.event(seq).body) for seq in seqs)), None)


def changed_with(state: State, learning: Item) -> list[str]:
    """The files that its ticket had changed when it was written, if they were few."""
    code = code_in(state.event(learning.seq).body) or Code()
    paths = [each.path for each in code.changed if not each.deleted]
    return paths if len(paths) + code.more <= limits.CHANGED_FILES else []


def defining(state: State, learning: Item) -> list[str]:
    """The files that defined its identifiers when it was written.

    A name that more than two files define, such as `run`, points at none of them.
    """
    code = code_in(state.event(learning.seq).body) or Code()
    named = [each for each in code.cites if each.kind == "definition" and len(each.also) <= 1]
    return [path for each in named for path in (each.path, *each.also)]


def code_of(state: State, record: Record) -> Code:
    return code_in(state.event(record.seq).body) or Code()


def records_with(state: State, keys: Iterable[int], projects: Iterable[str]) -> list[Record]:
    """Those that may hold one of these: a `key`, or the digest of a line."""
    sql = """SELECT DISTINCT work_records.* FROM json_each(?) AS wanted
             CROSS JOIN work ON work.key = wanted.value CROSS JOIN work_records USING (seq)
             WHERE project IN (SELECT value FROM json_each(?))"""
    return [Record(*row) for row in state.run(sql, json_list(keys), json_list(projects))]


def records_of(state: State, run: str, after: int = 0) -> list[Record]:
    sql = "SELECT * FROM work_records WHERE run = ? AND seq > ? ORDER BY seq"
    return [Record(*row) for row in state.run(sql, run, after)]


def records_after(state: State, seqs: Mapping[str, int]) -> list[Record]:
    """Of many runs, each with its own seq, in the order given."""
    sql = """SELECT work_records.* FROM json_each(?) CROSS JOIN work_records ON run = key
             WHERE seq > value"""
    return [Record(*row) for row in state.run(sql, msgspec.json.encode(seqs).decode())]


def edits_in(state: State, checkout: str, after: int) -> list[Record]:
    """By any session."""
    sql = "SELECT * FROM work_records WHERE seq > ? AND since = seq AND checkout = ?"
    return [Record(*row) for row in state.run(sql, after, checkout)]


def incomplete_among(state: State, tickets: Iterable[str]) -> list[str]:
    """Those that opened in a checkout and closed with files, or all their work, left unrecorded."""

    def has_gap(ticket: cycle.Ticket) -> bool:
        if not (ticket.closed and code_in(state.event(ticket.opened).body)):
            return False
        closing = code_in(state.event(ticket.closed).body)
        return closing is None or closing.at is None or closing.more > 0

    return [id_ for id_ in tickets if has_gap(cycle.need_ticket(state, id_))]


def _keys(code: Code) -> Iterator[int]:
    yield from map(key, code.commits)
    for file in code.changed:
        yield key(file.path)
        # A few of its lines, to find a file that was renamed where neither git nor a ticket saw.
        yield from sorted({each.text for each in fingerprints.unpack(file.lines)})[:_ANCHORS]


def _add(state: State, origin: Origin, record: Record) -> None:
    sql = "INSERT OR IGNORE INTO work_records VALUES (?, ?, ?, ?, ?, ?)"
    state.run(sql, *msgspec.structs.astuple(record))
    rows = [(each, origin.seq) for each in _keys(code_in(origin.event.body) or Code())]
    state.db.executemany("INSERT OR IGNORE INTO work VALUES (?, ?)", rows)


def _by_ticket(state: State, fact: WorkRecorded, origin: Origin) -> None:
    if of := cycle.ticket(state, origin.ticket):
        _add(state, origin, Record(origin.seq, of.id, True, of.project, of.checkout, of.opened))


def _by_session(state: State, fact: SessionWorked, origin: Origin) -> None:
    since = origin.seq if fact.since is None else fact.since
    _add(state, origin, Record(origin.seq, fact.session, False, fact.project, fact.checkout, since))


SYSTEM = System(schema=_SCHEMA, appliers={WorkRecorded: _by_ticket, SessionWorked: _by_session})
