"""The code that a learning is about, and the tickets that changed a file or made a commit."""

import zlib
from collections.abc import Iterable, Iterator

import msgspec

from journal import limits
from journal.code import fingerprints
from journal.code.records import Code, code_in
from journal.facts.cycle import WorkRecorded
from projections.items import Item, Origin
from projections.learnings import evidence
from projections.state import State
from projections.system import System
from projections.systems import cycle

# Taken from bodies, and only a way to find candidates, so it is not digested.
_SCHEMA = "CREATE TABLE work (key INTEGER, seq INTEGER, PRIMARY KEY (key, seq)) WITHOUT ROWID;"
_ANCHORS = 2
_ANY = -1  # The key that every record has.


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


def closings(state: State, keys: Iterable[int], projects: Iterable[str]) -> list[cycle.Ticket]:
    """The tickets whose work may hold one of these: a `key`, or the digest of a line."""
    sql = """SELECT DISTINCT tickets.* FROM json_each(?) AS wanted
             CROSS JOIN work ON work.key = wanted.value
             CROSS JOIN events USING (seq) CROSS JOIN tickets ON tickets.id = events.ticket
             WHERE project IN (SELECT value FROM json_each(?))"""
    listed = (msgspec.json.encode(sorted(each)).decode() for each in (keys, projects))
    return [cycle.Ticket(*row) for row in state.run(sql, *listed)]


def recorded_among(state: State, tickets: Iterable[str]) -> list[cycle.Ticket]:
    """Those that have work on record, in the order given."""
    sql = """SELECT tickets.* FROM json_each(?) AS wanted CROSS JOIN tickets ON tickets.id = value
             WHERE EXISTS (SELECT 1 FROM work WHERE work.key = ? AND seq = closed)"""
    listed = msgspec.json.encode(list(tickets)).decode()
    return [cycle.Ticket(*row) for row in state.run(sql, listed, _ANY)]


def incomplete_among(state: State, tickets: Iterable[str]) -> list[str]:
    """Those that opened in a checkout and closed with files, or all their work, left unrecorded."""

    def has_gap(ticket: cycle.Ticket) -> bool:
        if not (ticket.closed and code_in(state.event(ticket.opened).body)):
            return False
        closing = code_in(state.event(ticket.closed).body)
        return closing is None or closing.at is None or closing.more > 0

    return [id_ for id_ in tickets if has_gap(cycle.need_ticket(state, id_))]


def _keys(code: Code) -> Iterator[int]:
    yield _ANY
    yield from map(key, code.commits)
    for file in code.changed:
        yield key(file.path)
        # A few of its lines, to find a file that was renamed where neither git nor a ticket saw.
        yield from sorted({each.text for each in fingerprints.unpack(file.lines)})[:_ANCHORS]


def _recorded(state: State, fact: WorkRecorded, origin: Origin) -> None:
    keys = _keys(code_in(origin.event.body) or Code())
    rows = [(each, origin.seq) for each in keys]
    state.db.executemany("INSERT OR IGNORE INTO work VALUES (?, ?)", rows)


SYSTEM = System(schema=_SCHEMA, appliers={WorkRecorded: _recorded})
