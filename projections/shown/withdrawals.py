"""Who was shown a learning that has since been withdrawn, and has not been told so."""

from collections.abc import Sequence
from dataclasses import dataclass

from projections import items
from projections.items import Item
from projections.learnings.visible import Visible
from projections.shown import seen, sessions
from projections.shown.seen import Connection, Viewer
from projections.state import State, marks
from projections.systems.cycle import Ticket

_CHANGED = "WHERE changed > ? AND +kind = 'learning'"


@dataclass(frozen=True)
class Audience:
    """The agent that a reply or a hook speaks to."""

    actor: str
    tickets: list[Ticket]
    connection: Connection | None = None
    """None if the actor is an agent session."""
    inherited: Sequence[Item] = ()
    """The learnings that a fork has from its parent."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.actor, *(each.id for each in self.tickets))


def of_session(state: State, session: str, inherited: Sequence[Item] = ()) -> Audience:
    return Audience(session, sessions.tickets_of(state, session), inherited=inherited)


def owed(visible: Visible, audience: Audience) -> list[Item]:
    """The hidden learnings that it has been shown, or has written, since it was last told of them.

    Looking one up after the notice earns no second notice.
    """
    state, client = visible.state, audience.connection
    first = client.first_seq if client else sessions.first_seq(state, audience.actor)
    starts = [each.opened for each in audience.tickets] + ([first] if first else [])
    changed = list(items.select(state, _CHANGED, min(starts))) if starts else []
    inherited = [items.at(state, each.n) for each in audience.inherited]
    withdrawn = [
        learning
        for learning in dict.fromkeys([*changed, *inherited])
        if not learning.live or learning.n in visible.set_aside
        if learning.n not in visible.private_to_others
    ]
    if not withdrawn:
        return []
    viewer, names = _viewer_and_names(state, audience)
    last_seen = {each.n: each.seq for each in withdrawn if each.ticket in names}
    last_seen |= {each.n: each.seq for each in inherited}
    showings = seen.by(state, viewer, among=[each.n for each in withdrawn])
    last_seen |= {each.n: each.seq for each in showings}
    told = f"SELECT coalesce(max(seq), 0) FROM told WHERE n = ? AND audience IN ({marks(names)})"
    hidden = "SELECT changed FROM items WHERE n = ?"
    return [
        each
        for each in withdrawn
        if (last := last_seen.get(each.n))
        and min(last, state.value(hidden, each.n)) > state.value(told, each.n, *names)
    ]


def restored(visible: Visible, audience: Audience) -> list[Item]:
    """The learnings that it was told are withdrawn, and has not been shown since they came back."""
    state = visible.state
    sql = f"""SELECT DISTINCT n, changed FROM told INDEXED BY told_by_audience
              CROSS JOIN items USING (n)
              WHERE audience IN ({marks(audience.names)}) AND live AND changed > told.seq"""
    if not (back := dict(state.run(sql, *audience.names))):
        return []
    showings = seen.by(state, _viewer_and_names(state, audience)[0], among=back)
    known = {each.n for each in showings if each.seq >= back[each.n]}
    return [items.at(state, n) for n in sorted(back.keys() - known - visible.not_showing)]


def _viewer_and_names(state: State, audience: Audience) -> tuple[Viewer, tuple[str, ...]]:
    """A ticket's agent is also each session that is tied to the ticket."""
    tied = [session for each in audience.tickets for session in sessions.tied_to(state, each.id)]
    viewer = Viewer(
        tickets=[each.id for each in audience.tickets],
        sessions=tied if audience.connection else [audience.actor, *tied],
        connection=audience.connection,
    )
    return viewer, (*audience.names, *tied)
