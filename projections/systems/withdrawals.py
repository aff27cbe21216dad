"""Who was shown a learning that has since been withdrawn, and has not been told so."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from journal.facts.evidence import WithdrawalTold
from projections import items
from projections.items import Item, Origin
from projections.state import State, marks
from projections.system import System
from projections.systems import agent_sessions
from projections.systems.cycle import Ticket

_SCHEMA = """
CREATE TABLE told (n INTEGER, audience TEXT, seq INTEGER, PRIMARY KEY (n, audience)) WITHOUT ROWID;
"""
_WITHDRAWN = "WHERE changed > ? AND +kind = 'learning' AND NOT +live"


@dataclass(frozen=True)
class Audience:
    """One agent, by all the names under which it can have been shown something."""

    actor: str
    """An MCP client, or in a hook the agent session."""
    tickets: list[Ticket]
    seen: Mapping[str, int] = field(default_factory=dict)
    """The learnings that only the server's memory knows it was shown, and at which seq."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.actor, *(each.id for each in self.tickets))


def any_since(state: State, seq: int) -> bool:
    return state.one(f"SELECT 1 FROM items {_WITHDRAWN} LIMIT 1", seq) is not None


def owed(state: State, audience: Audience) -> list[Item]:
    """The hidden learnings that it has been shown, or has written, since it was last told of them.

    Looking one up after the notice earns no second notice.
    """
    session = agent_sessions.find(state, audience.actor)
    starts = [each.opened for each in audience.tickets] + list(audience.seen.values())
    starts += [session.first] if session else []
    withdrawn = list(items.select(state, _WITHDRAWN, min(starts))) if starts else []
    if not withdrawn:
        return []
    tied = [s for each in audience.tickets for s in agent_sessions.tied_to(state, each.id)]
    names = (*audience.names, *tied)
    among = f"IN ({marks(names)})"
    shown = dict(
        state.run(
            f"""SELECT n, max(seq) FROM (SELECT n, seq FROM shown WHERE ticket {among}
                UNION ALL SELECT n, seq FROM shown WHERE session {among}) GROUP BY n""",
            *names, *names,
        )
    )  # fmt: skip
    shown = {each.n: each.seq for each in withdrawn if each.ticket in names} | shown
    told = f"SELECT coalesce(max(seq), 0) FROM told WHERE n = ? AND audience {among}"
    hidden = "SELECT changed FROM items WHERE n = ?"
    return [
        each
        for each in withdrawn
        if (last := max(shown.get(each.n, 0), audience.seen.get(each.id, 0)))
        and min(last, state.value(hidden, each.n)) > state.value(told, each.n, *names)
    ]


def owed_to_session(state: State, session: str) -> list[Item]:
    return owed(state, Audience(session, agent_sessions.tickets_of(state, session)))


def _told(state: State, fact: WithdrawalTold, origin: Origin) -> None:
    ns = [items.need(state, "learning", id_).n for id_ in fact.ids]
    rows = [(n, audience, origin.seq) for n in ns for audience in fact.to]
    state.db.executemany("INSERT OR REPLACE INTO told VALUES (?, ?, ?)", rows)


SYSTEM = System(schema=_SCHEMA, appliers={WithdrawalTold: _told})
