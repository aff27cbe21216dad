"""Tickets and their learnings."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

import msgspec

from journal.facts import cycle as facts
from projections import items
from projections.items import Item, Origin, Orphan
from projections.state import State, args_of, text_in
from projections.system import Details, Kind, System
from projections.systems import shown

_SCHEMA = """
CREATE TABLE tickets (
    id TEXT PRIMARY KEY, opened INTEGER, ts TEXT, actor TEXT, project TEXT, checkout TEXT,
    agent TEXT, budget INTEGER, spent INTEGER DEFAULT 0, overrun INTEGER, researched INTEGER,
    skipped INTEGER, closed INTEGER, outcome TEXT, reverted INTEGER
) WITHOUT ROWID;
CREATE INDEX open_tickets ON tickets (project, opened) WHERE closed IS NULL AND reverted IS NULL;
CREATE INDEX held_lanes ON tickets (checkout, agent) WHERE closed IS NULL AND reverted IS NULL;
CREATE TABLE supersedes (older TEXT, newer TEXT, PRIMARY KEY (older, newer)) WITHOUT ROWID;
CREATE INDEX supersedes_by_newer ON supersedes (newer);
CREATE INDEX repeated_learnings ON items (number) WHERE kind = 'learning' AND number != n;
-- Taken from bodies, and only a way to find candidates when a learning is written.
CREATE TABLE fingerprints (fingerprint INTEGER, n INTEGER, PRIMARY KEY (fingerprint, n))
    WITHOUT ROWID;
"""
_OPEN = "closed IS NULL AND reverted IS NULL"
_SAME_TEXT = """(SELECT * FROM items WHERE n = :first UNION ALL
                 SELECT * FROM items WHERE number = :first AND kind = 'learning' AND number != n)"""


class Ticket(msgspec.Struct, frozen=True, gc=False):
    """`opened`, and each field from `overrun` on but `outcome`, is the seq at which it happened."""

    id: str
    opened: int
    ts: str
    actor: str
    project: str
    checkout: str | None
    agent: str
    budget: int | None
    spent: int
    overrun: int | None
    researched: int | None
    skipped: int | None
    closed: int | None
    outcome: str | None
    reverted: int | None

    @property
    def status(self) -> str:
        return "reverted" if self.reverted else "closed" if self.closed else "open"

    @property
    def is_open(self) -> bool:
        return not (self.closed or self.reverted)


def _select(state: State, clauses: str, *values: object, **named: object) -> Iterator[Ticket]:
    rows = state.run(f"SELECT * FROM tickets {clauses}", *values, **named)
    return (Ticket(*row) for row in rows)


def ticket(state: State, id_: str | None) -> Ticket | None:
    row = state.one("SELECT * FROM tickets WHERE id = ?", id_)
    return Ticket(*row) if row else None


def need_ticket(state: State, id_: str | None) -> Ticket:
    found = ticket(state, id_)
    if found is None:
        raise Orphan
    return found


def newest_tickets(state: State, project: str | None = None) -> Iterator[Ticket]:
    """Every ticket, reverted ones too. This scans, so it is for commands and not for tools."""
    clauses = "WHERE :project IS NULL OR project = :project ORDER BY opened DESC"
    return _select(state, clauses, project=project)


def open_in_project(state: State, project: str, limit: int) -> list[Ticket]:
    clauses = f"WHERE project = ? AND {_OPEN} ORDER BY opened DESC LIMIT ?"
    return list(_select(state, clauses, project, limit))


def any_open(state: State) -> bool:
    return (
        state.one(f"SELECT 1 FROM tickets INDEXED BY held_lanes WHERE {_OPEN} LIMIT 1") is not None
    )


def open_in_checkout(state: State, checkout: str, limit: int) -> list[Ticket]:
    return list(_select(state, f"WHERE checkout = ? AND {_OPEN} LIMIT ?", checkout, limit))


def lane_holder(state: State, checkout: str | None, agent: str) -> Ticket | None:
    found = list(_select(state, f"WHERE checkout = ? AND agent = ? AND {_OPEN}", checkout, agent))
    return found[0] if found else None


def task(state: State, of: Ticket) -> str:
    return state.text(of.opened, "task_description")


def workspace(state: State, of: Ticket) -> str:
    """The path of the ticket's project."""
    return text_in(state.event(of.opened).body, "project")


def learning_text(state: State, learning: Item) -> str:
    return state.text(learning.seq, "learning")


def learning_task(state: State, learning: Item) -> str:
    """The task as the reflection put it, else as the ticket did."""
    return state.text(learning.seq, "task") or task(state, need_ticket(state, learning.id))


def superseded(state: State, newer: str) -> list[str]:
    return state.column("SELECT older FROM supersedes WHERE newer = ? ORDER BY older", newer)


def superseders(state: State, older: str) -> list[str]:
    """The unreverted learnings that supersede this one, directly or through others."""
    return state.column(
        """WITH RECURSIVE above(id) AS (
               SELECT newer FROM supersedes WHERE older = ?
               UNION SELECT newer FROM supersedes JOIN above ON older = above.id)
           SELECT id FROM above CROSS JOIN tickets USING (id) WHERE reverted IS NULL
           ORDER BY closed""",
        older,
    )


def same_learning(state: State, text: str) -> Item | None:
    """The first learning ever recorded with this text."""
    sql = "SELECT n FROM fingerprints WHERE fingerprint = ? ORDER BY n"
    candidates = (items.at(state, n) for n in state.column(sql, _fingerprint(text)))
    wanted = plain(text)
    return next((each for each in candidates if plain(learning_text(state, each)) == wanted), None)


def with_its_text(state: State, learning: Item) -> list[int]:
    """The numbers of all learnings with its text, its own among them, hidden or not."""
    return state.column(f"SELECT n FROM {_SAME_TEXT}", first=learning.number)


def twins(state: State, learning: Item, limit: int) -> list[str]:
    """The newest live learnings of its project with its text, itself among them."""
    sql = f"SELECT id FROM {_SAME_TEXT} WHERE +live AND +scope = :scope ORDER BY n DESC LIMIT :most"
    return state.column(sql, first=learning.number, scope=learning.scope, most=limit)


def plain(text: str) -> str:
    """Texts that differ only in white space are the same text."""
    return " ".join(text.split())


def _fingerprint(text: str) -> int:
    return zlib.crc32(plain(text).encode())


def _opened(state: State, fact: facts.TicketOpened, origin: Origin) -> None:
    if origin.ticket is None:
        raise Orphan
    state.run(
        "INSERT INTO tickets (id, opened, ts, actor, project, checkout, agent, budget)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        origin.ticket, origin.seq, origin.ts, origin.event.head.actor,
        fact.project, fact.checkout, fact.agent, fact.budget,
    )  # fmt: skip
    items.add(state, origin, "ticket", origin.ticket, scope=fact.project)
    shown.credit(state, fact.checkout, origin.ticket)


def _update(state: State, origin: Origin, assignments: str, **named: object) -> None:
    """In `assignments`, :seq is the event's seq."""
    sql = f"UPDATE tickets SET {assignments} WHERE id = :id"
    if not state.run(sql, seq=origin.seq, id=origin.ticket, **named).rowcount:
        raise Orphan


def _resumed(state: State, fact: facts.TicketResumed, origin: Origin) -> None:
    resumed = need_ticket(state, origin.ticket)
    shown.credit(state, resumed.checkout, resumed.id)


def _researched(state: State, fact: facts.TicketResearched, origin: Origin) -> None:
    _update(state, origin, "researched = coalesce(researched, :seq)")


def _skipped(state: State, fact: facts.ResearchSkipped, origin: Origin) -> None:
    _update(state, origin, "skipped = coalesce(skipped, :seq)")


def _spent(state: State, fact: facts.BudgetSpent, origin: Origin) -> None:
    overrun = "coalesce(overrun, CASE WHEN spent + :tokens > budget THEN :seq END)"
    _update(state, origin, f"spent = spent + :tokens, overrun = {overrun}", tokens=fact.tokens)


def _closed(state: State, fact: facts.TicketClosed, origin: Origin) -> None:
    _update(state, origin, "closed = :seq, outcome = :outcome", outcome=fact.outcome)


def _learned(state: State, fact: facts.LearningRecorded, origin: Origin) -> None:
    owner = need_ticket(state, origin.ticket)
    twin = items.find(state, "learning", fact.same_as) if fact.same_as else None
    group = twin.number if twin else items.count(state) + 1
    n = items.add(
        state, origin, "learning", owner.id, scope=owner.project, tag=owner.outcome, number=group
    )
    if twin is None:
        text = text_in(args_of(origin.event), "learning")
        state.run("INSERT INTO fingerprints VALUES (?, ?)", _fingerprint(text), n)
    for older in fact.supersedes:
        state.run("INSERT OR IGNORE INTO supersedes VALUES (?, ?)", older, owner.id)
    _hide(state, fact.supersedes, origin.seq)


def _hide(state: State, olders: Iterable[str], seq: int) -> None:
    """What lies below an unreverted learning is hidden already, so a long chain is not walked."""
    waiting, seen = set(olders), set()
    while waiting:
        seen.add(id_ := waiting.pop())
        if learning := items.find(state, "learning", id_):
            items.set_live(state, learning.n, False, seq)
        if (older := ticket(state, id_)) and older.reverted:
            waiting |= set(superseded(state, id_)) - seen


def _settle(state: State, top: str, seq: int) -> None:
    """Work out anew which learnings show, from `top` down through all that it supersedes."""
    below = state.run(
        """WITH RECURSIVE below(id) AS (
               VALUES (?) UNION SELECT older FROM supersedes JOIN below ON newer = below.id)
           SELECT id, reverted FROM below CROSS JOIN tickets USING (id) ORDER BY closed DESC""",
        top,
    ).fetchall()
    covered: set[str] = set()
    for id_, reverted in below:
        hidden = id_ in covered or bool(superseders(state, id_))
        if hidden or not reverted:
            covered.update(superseded(state, id_))
        if learning := items.find(state, "learning", id_):
            items.set_live(state, learning.n, not (hidden or reverted), seq)


def mark_reverted(state: State, origin: Origin, reverted: bool) -> None:
    _update(state, origin, "reverted = CASE WHEN :reverted THEN :seq END", reverted=reverted)


def _ticket_details(state: State, item: Item) -> Details:
    of = need_ticket(state, item.id)
    learning = items.find(state, "learning", of.id)
    made = [each for each in items.under(state, of.id) if each.id != of.id]
    return {
        "status": of.status,
        "task": task(state, of),
        "workspace": workspace(state, of),
        "agent": of.agent or None,
        "token_budget": of.budget,
        "tokens_spent": of.spent,
        "researched": of.researched is not None,
        "outcome": of.outcome,
        "learning": learning_text(state, learning) if learning else None,
        "supersedes": superseded(state, of.id),
        "superseded_by": superseders(state, of.id),
        "items": [{"kind": each.kind, "id": each.id} for each in made],
    }


_TICKET = Kind(
    summary=lambda state, item: state.text(item.seq, "task_description"),
    details=_ticket_details,
    tallied=lambda item: item.kind != "ticket",
)
_LEARNING = replace(
    _TICKET,
    summary=learning_text,
    searchable=lambda state, item: f"{learning_text(state, item)}\n{learning_task(state, item)}",
    toggle=lambda state, item, live, seq: _settle(state, item.id, seq),
)

SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        facts.TicketOpened: _opened,
        facts.TicketResumed: _resumed,
        facts.TicketResearched: _researched,
        facts.ResearchSkipped: _skipped,
        facts.BudgetSpent: _spent,
        facts.TicketClosed: _closed,
        facts.LearningRecorded: _learned,
    },
    steps={
        facts.TicketOpened: ("opened", "task_description"),
        facts.TicketResumed: ("resumed", ""),
        facts.TicketClosed: ("closed", "learning"),
        facts.LearningRecorded: ("closed", "learning"),
        facts.TicketReverted: ("reverted", "reason"),
        facts.TicketRestored: ("restored", "reason"),
    },
    kinds={"ticket": _TICKET, "learning": _LEARNING},
    digested=(
        "SELECT id, opened, project, checkout, agent, budget, spent, overrun, researched, skipped,"
        " closed, outcome, reverted FROM tickets ORDER BY id",
        "SELECT older, newer FROM supersedes ORDER BY older, newer",
    ),
)
