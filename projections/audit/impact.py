"""Who was shown an item, who was shown what they then learned, and so on.

This follows what was shown. Whether it changed anyone's mind is not in the log.
"""

from collections import Counter
from functools import cache, partial
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

import msgspec

from projections import items
from projections.audit import runs
from projections.audit.asides import Aside, Asides
from projections.audit.mention import Mention, mention
from projections.audit.runs import Opening
from projections.items import Item
from projections.learnings import learnings
from projections.shown import seen, sessions
from projections.state import State, json_list
from projections.systems.work import Run, RunKind

_PRINTED_CHARACTERS = 8
_PARTS = {
    "session": "WHERE n IN (SELECT n FROM nodes WHERE session = ?)",
    "plan": "WHERE kind IN ('step', 'answer') AND number IN (SELECT n FROM items WHERE id = ?)",
}
# The tickets, not yet settled, that were shown these items: an `_Arrival`, then one of the ticket's
# learnings as a `_Written`. With min(), SQLite takes the other columns from the earliest showing.
_ARRIVALS = """
SELECT tickets.id, first.n, first.seq, inferred, closed, outcome, tickets.reverted,
       items.n, items.id, items.seq, live
FROM (SELECT ticket AS id, n, min(seq) AS seq, inferred
      FROM json_each(?) CROSS JOIN credited ON n = value
      WHERE ticket NOT IN temp.settled GROUP BY ticket) AS first
CROSS JOIN tickets USING (id)
LEFT JOIN items INDEXED BY items_by_ticket ON items.ticket = tickets.id AND kind = 'learning'
    AND items.n NOT IN (SELECT n FROM session_learnings)  -- A subagent's has its own context.
"""


class _Arrival(NamedTuple):
    """The first time that a ticket was shown an item of the frontier."""

    ticket: str
    n: int
    seq: int
    inferred: int
    closed: int | None
    outcome: str | None
    reverted: int | None


class _Written(NamedTuple):
    n: int
    id: str
    seq: int
    live: int


class _Source(NamedTuple):
    """An item on the trail, and the run through which the trail came to it."""

    id: str
    run: Run | None = None


class Reached(msgspec.Struct, gc=False):
    """A run, at the fewest steps from the item."""

    run: Run
    depth: int
    via: str
    """The id of what it was shown: at depth 1 the item, further on another run's learning."""
    via_run: Run | None
    """From depth 2 on, the run that wrote `via`."""
    seq: int
    """When it was first shown that."""
    learnings: list[str] = []
    """Those that it wrote after being shown that, which the trail goes on through. A session's
    are without those of its `tickets`."""
    opening: Opening | None = None
    """None past the limit of those that are described."""
    learning: str | None = None
    """The text of its last learning, if it is described."""
    set_aside: Aside | None = None
    """If it is described, and `via` is still live but withdrawn for its project or user."""

    # Of a ticket.
    inferred: bool = False
    after_learning: bool = False
    """It had already written all its learnings, so the trail does not go on through it."""
    status: str | None = None
    outcome: str | None = None
    learning_status: str | None = None
    """Of its last learning."""

    # Of a session.
    tickets: list[str] = []
    """Its own that were reached too."""
    subagent: str | None = None
    """The subagent that was shown it, if the session itself was not shown it first."""


class Impact(msgspec.Struct, frozen=True, kw_only=True):
    item: Mention
    set_aside: list[Aside]
    """For whom it is withdrawn, if it is a learning that is still live for others."""
    namesakes: list[str]
    """The kinds of the other things that its id names. They are traced with it."""
    reached: list[Reached]
    """Tickets, then sessions. Of each, the nearest come first."""
    live_learnings: int
    """Written after being shown it, or something that followed it, and still shown to agents."""
    outside_tickets: list[int]
    """The events that showed it to a client with no ticket."""
    same_text: list[str]
    """Other live learnings with its text, which reverting it does not withdraw."""

    def of_kind(self, kind: RunKind) -> list[Reached]:
        return [reached for reached in self.reached if reached.run.kind == kind]

    @property
    def endings(self) -> dict[str, int]:
        """How many of the tickets ended in each way."""
        tickets = self.of_kind("ticket")
        return dict(Counter(ticket.outcome or ticket.status or "" for ticket in tickets))


def impact(state: State, subject: Item, describe: int | None) -> Impact:
    """`describe` is how many runs of each kind get their `opening` and `learning`."""
    named = _with_its_id(state, subject)
    subject, *others = named
    roots = [item for thing in named for item in _covered_by(state, thing)]
    # Whoever made one thing of this name may have been shown another.
    alone = subject.kind in ("ticket", "learning") or not others
    trail = _Trail(state, roots)
    trail.walk(owner=subject.ticket if alone else None)
    showings = [showing for item in roots for showing in seen.of_item(state, item.n)]
    asides = Asides(state)
    result = Impact(
        item=mention(state, subject),
        set_aside=asides.of(subject),
        namesakes=[thing.kind for thing in others],
        reached=trail.reached(),
        live_learnings=sum(trail.followed.values()),
        outside_tickets=sorted({showing.seq for showing in showings if showing.ticket is None}),
        same_text=_twins(state, subject),
    )
    for kind in runs.KINDS:
        for reached in result.of_kind(kind)[:describe]:
            _describe(state, asides, reached)
    return result


class _Trail:
    """A breadth-first walk. Its frontier has, by `n`, the items that the last step came to."""

    def __init__(self, state: State, roots: list[Item]) -> None:
        self._state = state
        self._roots = {item.n: _Source(item.id) for item in roots}
        self._written_by = cache(partial(sessions.written_by, state))
        self._tickets: dict[str, Reached] = {}
        self._sessions: dict[str, Reached] = {}
        self.followed: dict[int, int] = {}
        """By `n`, whether each learning on the trail is live."""

    def walk(self, owner: str | None) -> None:
        """`owner` is the ticket that made the roots, which is not among those reached."""
        # A popular lesson leads to every showing there is, so each level is sifted inside SQLite.
        self._state.run("PRAGMA cache_size = -64000")
        self._state.run("CREATE TEMP TABLE settled (id TEXT PRIMARY KEY) WITHOUT ROWID")
        self._settle([owner] if owner else [])
        frontier, depth = self._roots, 1
        while frontier:
            by_tickets = self._through_tickets(frontier, depth)
            frontier = by_tickets | self._through_sessions(frontier, depth)
            depth += 1
        self._state.run("DROP TABLE temp.settled")

    def reached(self) -> list[Reached]:
        for id_, session in self._sessions.items():
            tied = sessions.all_tickets(self._state, id_)
            session.tickets = [ticket.id for ticket in tied if ticket.id in self._tickets]
        tickets = sorted(self._tickets.values(), key=attrgetter("depth", "seq"))
        return [*tickets, *self._sessions.values()]

    def _settle(self, tickets: list[str]) -> None:
        """Leave these tickets out of the later steps."""
        sql = "INSERT OR IGNORE INTO temp.settled SELECT value FROM json_each(?)"
        self._state.run(sql, json_list(tickets))

    def _through_tickets(self, frontier: dict[int, _Source], depth: int) -> dict[int, _Source]:
        following: dict[int, _Source] = {}
        settled = []
        split = len(_Arrival._fields)
        rows = self._state.run(_ARRIVALS, json_list(frontier))
        for columns, its_rows in groupby(rows, key=itemgetter(slice(split))):
            arrival = _Arrival(*columns)
            run = Run("ticket", arrival.ticket)
            written = [_Written(*row[split:]) for row in its_rows if row[split] is not None]
            later = [learning for learning in written if learning.seq > arrival.seq]
            fresh = [learning for learning in later if learning.n not in self.followed]
            for learning in fresh:
                self.followed[learning.n] = learning.live
                following[learning.n] = _Source(learning.id, run)
            # One that saw it too late may yet have seen something that followed it in time.
            if len(later) == len(written):
                settled.append(run.id)
            is_late = bool(written) and not later
            known = self._tickets.get(run.id)
            if known and (is_late or not known.after_learning):
                known.learnings += [learning.id for learning in fresh]
                continue
            self._tickets[run.id] = Reached(
                run, depth, *frontier[arrival.n], arrival.seq,
                learnings=[learning.id for learning in later],
                inferred=bool(arrival.inferred),
                after_learning=is_late,
                status="reverted" if arrival.reverted else "closed" if arrival.closed else "open",
                outcome=arrival.outcome,
                learning_status=self._status_of(written[-1]) if written else None,
            )  # fmt: skip
        self._settle(settled)
        return following

    def _through_sessions(self, frontier: dict[int, _Source], depth: int) -> dict[int, _Source]:
        following = {}
        for id_, agent, n, seq in sessions.shown_any(self._state, frontier):
            written = self._written_by(agent)
            if any(learning.n == n for learning in written):
                continue
            run, subagent = Run("session", id_), None if agent == id_ else agent
            new = Reached(run, depth, *frontier[n], seq, subagent=subagent)
            session = self._sessions.setdefault(id_, new)
            for learning in written:
                is_known = learning.n in self.followed or learning.n in self._roots
                if learning.seq > seq and not is_known:
                    self.followed[learning.n] = learning.live
                    following[learning.n] = _Source(learning.id, run)
                    session.learnings.append(learning.id)
        return following

    def _status_of(self, learning: _Written) -> str:
        if learning.live:
            return "live"
        return learnings.status(self._state, items.at(self._state, learning.n))


def _describe(state: State, asides: Asides, reached: Reached) -> None:
    if items.find_live(state, "learning", reached.via):
        reached.set_aside = asides.for_run(reached.run, reached.via)
    reached.opening = runs.opening(state, reached.run)
    if reached.run.kind == "ticket":
        written = runs.learnings(state, reached.run)
    else:
        written = [items.need(state, "learning", id_) for id_ in reached.learnings[-1:]]
    if written:
        reached.learning = learnings.text(state, written[-1])


def _twins(state: State, item: Item) -> list[str]:
    if item.kind != "learning":
        return []
    same = (items.at(state, n) for n in sorted(learnings.with_its_text(state, item)))
    return [twin.id for twin in same if twin.live and twin.n != item.n]


def _with_its_id(state: State, subject: Item) -> list[Item]:
    """One item for each thing that its id names, with a learning or a ticket first.

    Agents often name a session or a document after their ticket. Tracing only one thing of that
    name could report that nobody was shown it.
    """
    named = list(items.select(state, "WHERE id = ? ORDER BY live DESC, n DESC", subject.id))
    if len(subject.id) >= _PRINTED_CHARACTERS:
        named += items.matching(state, subject.id.lower(), ("learning", "ticket"))
    named.sort(key=lambda item: (item.kind != "learning", item.kind != "ticket"))
    things: dict[tuple[str, str], Item] = {}
    for item in named:
        # A reflection's learning has its ticket's id: the two are one thing.
        things.setdefault(("ticket" if item.kind == "learning" else item.kind, item.id), item)
    return list(things.values())


def _covered_by(state: State, item: Item) -> list[Item]:
    """A ticket's work, a session's thoughts, a plan's steps, or all versions of a name."""
    if item.id == item.ticket and item.kind in ("ticket", "learning"):
        return items.under(state, item.id)
    versions = list(items.select(state, "WHERE id = ? AND +kind = ?", item.id, item.kind))
    parts = items.select(state, _PARTS[item.kind], item.id) if item.kind in _PARTS else ()
    return [*versions, *parts]
