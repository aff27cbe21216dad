"""Tickets."""

from collections.abc import Iterator

import msgspec

from journal.facts import cycle as facts
from projections import items
from projections.items import Item, Origin, Orphan
from projections.learnings import rows
from projections.state import State, text_in
from projections.system import Details, Kind, System

_SCHEMA = """
CREATE TABLE tickets (
    id TEXT PRIMARY KEY, opened INTEGER, ts TEXT, actor TEXT, project TEXT, checkout TEXT,
    agent TEXT, budget INTEGER, spent INTEGER DEFAULT 0, overrun INTEGER, researched INTEGER,
    skipped INTEGER, closed INTEGER, outcome TEXT, reverted INTEGER
) WITHOUT ROWID;
CREATE INDEX open_tickets ON tickets (project, opened) WHERE closed IS NULL AND reverted IS NULL;
CREATE INDEX held_lanes ON tickets (checkout, agent) WHERE closed IS NULL AND reverted IS NULL;
"""
_OPEN = "closed IS NULL AND reverted IS NULL"
_NO_LEARNING: Details = {"learning": None, "supersedes": [], "superseded_by": []}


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
    def ended(self) -> bool:
        """It was closed with a result, which an abandoned one has not."""
        return bool(self.closed) and self.outcome != "abandoned"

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


def open_in_project(state: State, project: str, limit: int, until: int) -> list[Ticket]:
    """The newest that were opened by the seq `until`."""
    clauses = f"WHERE project = ? AND {_OPEN} AND opened <= ? ORDER BY opened DESC LIMIT ?"
    return list(_select(state, clauses, project, until, limit))


def any_open(state: State) -> bool:
    return (
        state.one(f"SELECT 1 FROM tickets INDEXED BY held_lanes WHERE {_OPEN} LIMIT 1") is not None
    )


def open_in_checkout(state: State, checkout: str, limit: int) -> list[Ticket]:
    return list(_select(state, f"WHERE checkout = ? AND {_OPEN} LIMIT ?", checkout, limit))


def never_closed_in(state: State, checkout: str) -> list[Ticket]:
    """Open, or reverted while open. This scans, so it is for commands."""
    return list(
        _select(state, "WHERE checkout = ? AND closed IS NULL ORDER BY opened DESC", checkout)
    )


def lane_holder(state: State, checkout: str | None, agent: str) -> Ticket | None:
    found = list(_select(state, f"WHERE checkout = ? AND agent = ? AND {_OPEN}", checkout, agent))
    return found[0] if found else None


def task(state: State, of: Ticket) -> str:
    return state.text(of.opened, "task_description")


def workspace(state: State, of: Ticket) -> str:
    """The path of the ticket's project."""
    return text_in(state.event(of.opened).body, "project")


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


def _update(state: State, origin: Origin, assignments: str, **named: object) -> None:
    """In `assignments`, :seq is the event's seq."""
    sql = f"UPDATE tickets SET {assignments} WHERE id = :id"
    if not state.run(sql, seq=origin.seq, id=origin.ticket, **named).rowcount:
        raise Orphan


def _researched(state: State, fact: facts.TicketResearched, origin: Origin) -> None:
    _update(state, origin, "researched = coalesce(researched, :seq)")


def _skipped(state: State, fact: facts.ResearchSkipped, origin: Origin) -> None:
    _update(state, origin, "skipped = coalesce(skipped, :seq)")


def _spent(state: State, fact: facts.BudgetSpent, origin: Origin) -> None:
    overrun = "coalesce(overrun, CASE WHEN spent + :tokens > budget THEN :seq END)"
    _update(state, origin, f"spent = spent + :tokens, overrun = {overrun}", tokens=fact.tokens)


def _closed(state: State, fact: facts.TicketClosed, origin: Origin) -> None:
    _update(state, origin, "closed = :seq, outcome = :outcome", outcome=fact.outcome)
    sql = """UPDATE items INDEXED BY items_by_ticket SET tag = ?, changed = ?
             WHERE ticket = ? AND kind = 'learning' AND id != ticket"""
    state.run(sql, fact.outcome, origin.seq, origin.ticket)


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
        **(rows.details(state, learning) if learning else _NO_LEARNING),
        "items": [{"kind": each.kind, "id": each.id} for each in made],
    }


_TICKET = Kind(
    summary=lambda state, item: state.text(item.seq, "task_description"),
    details=_ticket_details,
    tallied=lambda item: False,
)

SYSTEM = System(
    schema=_SCHEMA,
    appliers={
        facts.TicketOpened: _opened,
        facts.TicketResearched: _researched,
        facts.ResearchSkipped: _skipped,
        facts.BudgetSpent: _spent,
        facts.TicketClosed: _closed,
    },
    steps={
        facts.TicketOpened: ("opened", "task_description"),
        facts.TicketResumed: ("resumed", ""),
        facts.TicketClosed: ("closed", "learning"),
        facts.TicketReverted: ("reverted", "reason"),
        facts.TicketRestored: ("restored", "reason"),
    },
    kinds={"ticket": _TICKET},
    digested=(
        "SELECT id, opened, project, checkout, agent, budget, spent, overrun, researched, skipped,"
        " closed, outcome, reverted FROM tickets ORDER BY id",
    ),
)
