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
from projections.audit.agent_sessions import client_of
from projections.audit.mention import Mention, caller, mention
from projections.items import Item
from projections.learnings import learnings
from projections.shown import seen, sessions
from projections.state import State, args_of, json_list, text_in
from projections.systems import cycle

_PRINTED_CHARACTERS = 8
_PARTS = {
    "session": "WHERE n IN (SELECT n FROM nodes WHERE session = ?)",
    "plan": "WHERE kind IN ('step', 'answer') AND number IN (SELECT n FROM items WHERE id = ?)",
}
# The tickets, not yet settled, that were shown these items. With min(), SQLite takes the other
# columns from the earliest showing.
_ARRIVALS = """
SELECT tickets.id, first.n, first.seq, inferred, closed, outcome, tickets.reverted,
       items.n, items.id, items.seq, live
FROM (SELECT ticket AS id, n, min(seq) AS seq, inferred
      FROM json_each(?) CROSS JOIN credited ON n = value
      WHERE ticket NOT IN temp.settled GROUP BY ticket) AS first
CROSS JOIN tickets USING (id)
LEFT JOIN items INDEXED BY items_by_ticket ON items.ticket = tickets.id AND kind = 'learning'
"""


class _Written(NamedTuple):
    n: int
    id: str
    seq: int
    live: int


class Reached(msgspec.Struct, gc=False):
    """A ticket, at the fewest steps from the item."""

    ticket: str
    depth: int
    via: str
    """The id of what it was shown: at depth 1 the item, further on a ticket's learning."""
    seq: int
    """When it was first shown that."""
    inferred: bool
    after_learning: bool
    """It had already written all its learnings, so the trail does not go on through it."""
    status: str
    outcome: str | None
    learning_status: str | None = msgspec.field(name="learning_standing")
    """Of its last learning."""
    via_ticket: str | None
    """From depth 2 on, the ticket that wrote `via`."""
    learnings: list[str]
    """Those that it wrote after being shown that. The trail goes on through them."""
    task: str | None = None
    learning: str | None = None
    by: str | None = None
    via_session: str | None = None
    """From depth 2 on, the session that wrote `via`, if the trail came through no ticket."""


class ReachedSession(msgspec.Struct, gc=False):
    """An agent session, at the fewest steps from the item. The fields are those of `Reached`."""

    session: str
    depth: int
    via: str
    seq: int
    via_ticket: str | None
    via_session: str | None
    learnings: list[str] = []
    """Without those of its `tickets`."""
    tickets: list[str] = []
    """Its own that were reached too. If it has any, it is counted as those."""
    learning: str | None = None
    by: str | None = None


class _Source(NamedTuple):
    """An item on the trail, and who wrote it."""

    id: str
    ticket: str | None = None
    session: str | None = None


class Impact(msgspec.Struct, frozen=True, kw_only=True):
    item: Mention
    namesakes: list[str]
    """The kinds of the other things that its id names. They are traced with it."""
    total: int
    direct: int
    endings: dict[str, int]
    live_learnings: int
    """Written after being shown it, or something that followed it, and still shown to agents."""
    outside_tickets: list[int]
    """The events that showed it to a client with no ticket."""
    same_text: list[str]
    """Other live learnings with its text, which reverting it does not withdraw."""
    described: int
    """How many of `tickets`, from the first, have their `task`, `learning` and `by`."""
    tickets: list[Reached]
    sessions: list[ReachedSession]


def impact(state: State, subject: Item, describe: int | None) -> Impact:
    named = _with_its_id(state, subject)
    subject, *others = named
    roots = [item for each in named for item in _covered_by(state, each)]
    # Whoever made one thing of this name may have been shown another.
    alone = subject.kind in ("ticket", "learning") or not others
    owner = subject.ticket if alone else None
    reached, agents, live = _spread(state, {item.n: _Source(item.id) for item in roots}, owner)
    for each in reached[:describe]:
        _describe(state, each)
    for agent in agents[:describe]:
        _describe_session(state, agent)
    showings = (each for item in roots for each in seen.of_item(state, item.n))
    return Impact(
        item=mention(state, subject),
        namesakes=[each.kind for each in others],
        total=len(reached),
        direct=sum(each.depth == 1 for each in reached),
        endings=dict(Counter(each.outcome or each.status for each in reached)),
        live_learnings=live,
        outside_tickets=sorted({each.seq for each in showings if each.ticket is None}),
        same_text=_twins(state, subject),
        described=len(reached[:describe]),
        tickets=reached,
        sessions=agents,
    )


def _spread(
    state: State, frontier: dict[int, _Source], owner: str | None
) -> tuple[list[Reached], list[ReachedSession], int]:
    """Also returns how many live learnings followed."""
    # A popular lesson leads to every showing there is, so each level is sifted inside SQLite.
    state.run("PRAGMA cache_size = -64000")
    state.run("CREATE TEMP TABLE settled (id TEXT PRIMARY KEY) WITHOUT ROWID")
    reached: dict[str, Reached] = {}
    followed: dict[int, int] = {}
    agents = _Sessions(state, set(frontier), followed)
    settled, depth = [owner] if owner else [], 0
    while frontier:
        state.run(
            "INSERT OR IGNORE INTO temp.settled SELECT value FROM json_each(?)", json_list(settled)
        )
        arrivals = groupby(state.run(_ARRIVALS, json_list(frontier)), key=itemgetter(slice(7)))
        following: dict[int, _Source] = {}
        settled, depth = [], depth + 1
        for (id_, n, seq, inferred, closed, outcome, reverted), rows in arrivals:
            written = [_Written(*row[7:]) for row in rows if row[7] is not None]
            later = [each for each in written if each.seq > seq]
            late = bool(written) and not later
            fresh = [each for each in later if each.n not in followed]
            followed |= {each.n: each.live for each in fresh}
            following |= {each.n: _Source(each.id, id_) for each in fresh}
            # One that saw it too late may yet have seen something that followed it in time.
            if len(later) == len(written):
                settled.append(id_)
            if (earlier := reached.get(id_)) and (late or not earlier.after_learning):
                earlier.learnings += [each.id for each in fresh]
                continue
            status = "reverted" if reverted else "closed" if closed else "open"
            via, via_ticket, via_session = frontier[n]
            reached[id_] = Reached(
                id_, depth, via, seq, bool(inferred), late, status, outcome,
                _status(state, written), via_ticket, [each.id for each in later],
                via_session=via_session,
            )  # fmt: skip
        frontier = following | agents.follow(frontier, depth)
    state.run("DROP TABLE temp.settled")
    for agent in agents.reached.values():
        tied = sessions.all_tickets(state, agent.session)
        agent.tickets = [each.id for each in tied if each.id in reached]
    tickets = sorted(reached.values(), key=attrgetter("depth", "seq"))
    return tickets, list(agents.reached.values()), sum(followed.values())


class _Sessions:
    """The part of a trail that goes through sessions. At each depth it follows the tickets'."""

    def __init__(self, state: State, roots: set[int], followed: dict[int, int]) -> None:
        self._state, self._roots, self._followed = state, roots, followed
        self._written = cache(partial(sessions.learnings_of, state))
        self.reached: dict[str, ReachedSession] = {}

    def follow(self, frontier: dict[int, _Source], depth: int) -> dict[int, _Source]:
        following = {}
        for id_, n, seq in sessions.shown_any(self._state, frontier):
            written = self._written(id_)
            if any(each.n == n for each in written):
                continue
            via = frontier[n]
            new = ReachedSession(id_, depth, via.id, seq, via.ticket, via.session)
            agent = self.reached.setdefault(id_, new)
            for each in written:
                if each.seq > seq and each.n not in self._followed and each.n not in self._roots:
                    self._followed[each.n] = each.live
                    following[each.n] = _Source(each.id, session=id_)
                    agent.learnings.append(each.id)
        return following


def _status(state: State, written: list[_Written]) -> str | None:
    if not written:
        return None
    return "live" if written[-1].live else learnings.status(state, items.at(state, written[-1].n))


def _describe(state: State, reached: Reached) -> None:
    opening = state.event(cycle.need_ticket(state, reached.ticket).opened)
    written = items.under(state, reached.ticket, ["learning"])
    reached.task = text_in(args_of(opening), "task_description")
    reached.learning = learnings.text(state, written[-1]) if written else None
    reached.by = caller(opening).name


def _describe_session(state: State, agent: ReachedSession) -> None:
    agent.by = client_of(state.event(sessions.first_seq(state, agent.session) or 0)).name
    if agent.learnings:
        agent.learning = learnings.text(state, items.need(state, "learning", agent.learnings[-1]))


def _twins(state: State, item: Item) -> list[str]:
    if item.kind != "learning":
        return []
    same = (items.at(state, n) for n in sorted(learnings.with_its_text(state, item)))
    return [each.id for each in same if each.live and each.n != item.n]


def _with_its_id(state: State, subject: Item) -> list[Item]:
    # Agents often name a session or a document after their ticket. Tracing only one thing of
    # that name could report that nobody was shown it.
    """One item for each thing that its id names, with a learning or a ticket first."""
    found = list(items.select(state, "WHERE id = ? ORDER BY live DESC, n DESC", subject.id))
    if len(subject.id) >= _PRINTED_CHARACTERS:
        found += items.matching(state, subject.id.lower(), ("learning", "ticket"))
    found.sort(key=lambda item: (item.kind != "learning", item.kind != "ticket"))
    things: dict[tuple[str, str], Item] = {}
    for item in found:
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
