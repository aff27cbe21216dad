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
        """Those under which it is recorded as told."""
        return (self.actor, *(ticket.id for ticket in self.tickets))


def of_session(state: State, session: str, inherited: Sequence[Item] = ()) -> Audience:
    return Audience(session, sessions.tickets_of(state, session), inherited=inherited)


def owed(visible: Visible, audience: Audience) -> list[Item]:
    """The hidden learnings that it has been shown, or has written, since it was last told of them.

    Looking one up after the notice earns no second notice.
    """
    state = visible.state
    withdrawn = _withdrawn_since_it_began(visible, audience)
    if not withdrawn:
        return []
    viewer, names = _viewer_and_names(state, audience)
    last_seen = {learning.n: learning.seq for learning in withdrawn if learning.ticket in names}
    last_seen |= {learning.n: learning.seq for learning in audience.inherited}
    showings = seen.by(state, viewer, among=[learning.n for learning in withdrawn])
    last_seen |= {showing.n: showing.seq for showing in showings}

    def is_news(learning: Item) -> bool:
        """Whether it was both seen and withdrawn after the last notice."""
        sql = f"SELECT coalesce(max(seq), 0) FROM told WHERE n = ? AND audience IN ({marks(names)})"
        told_at: int = state.value(sql, learning.n, *names)
        hidden_at: int = state.value("SELECT changed FROM items WHERE n = ?", learning.n)
        return min(last_seen[learning.n], hidden_at) > told_at

    return [learning for learning in withdrawn if learning.n in last_seen and is_news(learning)]


def _withdrawn_since_it_began(visible: Visible, audience: Audience) -> list[Item]:
    """The learnings that it may have had, and that no longer show for its reader."""
    state, client = visible.state, audience.connection
    starts = [ticket.opened for ticket in audience.tickets]
    if first := client.first_seq if client else sessions.first_seq(state, audience.actor):
        starts.append(first)
    changed = list(items.select(state, _CHANGED, min(starts))) if starts else []
    inherited = [items.at(state, learning.n) for learning in audience.inherited]
    return [
        learning
        for learning in dict.fromkeys([*changed, *inherited])
        if not learning.live or learning.n in visible.set_aside
        if learning.n not in visible.private_to_others
    ]


def restored(visible: Visible, audience: Audience) -> list[Item]:
    """The learnings that it was told are withdrawn, and has not been shown since they came back."""
    state = visible.state
    sql = f"""SELECT DISTINCT n, changed FROM told INDEXED BY told_by_audience
              CROSS JOIN items USING (n)
              WHERE audience IN ({marks(audience.names)}) AND live AND changed > told.seq"""
    back_at = dict(state.run(sql, *audience.names))
    if not back_at:
        return []
    viewer, _ = _viewer_and_names(state, audience)
    showings = seen.by(state, viewer, among=back_at)
    shown_again = {showing.n for showing in showings if showing.seq >= back_at[showing.n]}
    return [items.at(state, n) for n in sorted(back_at.keys() - shown_again - visible.not_showing)]


def _viewer_and_names(state: State, audience: Audience) -> tuple[Viewer, tuple[str, ...]]:
    """Under which names it is shown things, and told them, with the sessions of its tickets."""
    tickets = [ticket.id for ticket in audience.tickets]
    tied = [session for ticket in tickets for session in sessions.tied_to(state, ticket)]
    viewer = Viewer(
        tickets=tickets,
        sessions=tied if audience.connection else [audience.actor, *tied],
        connection=audience.connection,
    )
    return viewer, (*audience.names, *tied)
