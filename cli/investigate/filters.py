"""From a command's options to the events, tickets and sessions that it is about."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from cli.common import options
from journal import reader
from journal.errors import LogDamaged
from server.audit.event_filter import CALL_OUTCOMES, EventFilter

if TYPE_CHECKING:
    from projections.audit.selection import Selection
    from projections.snapshot import Snapshot
    from projections.state import State
    from server.callers.workspace import Workspace


class Period(NamedTuple):
    since: str | None
    until: str | None


def period(since: str | None, until: str | None) -> Period:
    """--since and --until, as an event's head writes a time."""
    return Period(
        options.time_of(since) if since else None,
        options.time_of(until, end=True) if until else None,
    )


def selection(
    state: "State", store: str | None, workspace: str | None, within: Period
) -> "Selection":
    """One project, or without --workspace all of them, in a period."""
    from cli.common import access
    from projections.audit.selection import Selection

    if not workspace:
        return Selection(since=within.since, until=within.until)
    place = access.workspace_in(state, workspace, store)
    if not (place.root or _is_in_the_log(state, place)):
        raise access.unknown_workspace(workspace)
    return Selection(
        place.linked, since=within.since, until=within.until, project_name=place.project_path
    )


def _is_in_the_log(state: "State", place: "Workspace") -> bool:
    """Whether any event is of this project. If none is, a path that is not here was mistyped."""
    from projections import projects

    if projects.is_known(state, place.project):
        return True
    with suppress(LogDamaged):
        events = reader.events(state.log)
        return any(projects.name_in(event.body) == place.project_path for event in events)
    return True  # It may be past the damage.


def of_events(
    store: str | None,
    *,
    workspace: str | None,
    ticket: str | None,
    tool: str | None,
    outcome: str | None,
    within: Period,
) -> EventFilter:
    """The state is loaded only for a workspace or a ticket, so that `journal log` starts fast."""
    chosen = EventFilter(
        tool=tool,
        outcome=options.choice("--outcome", outcome, *CALL_OUTCOMES, *options.OUTCOMES),
        since=within.since,
        until=within.until,
    )
    if not (ticket or workspace):
        return chosen
    from cli.common import access
    from projections import projects

    def narrow(view: "Snapshot") -> None:
        state = view.state
        if ticket:
            chosen.ticket = access.item_named(state, ticket, "ticket").id
        project = selection(state, store, workspace, Period(None, None))
        if project.projects:
            linked = (projects.name_of(state, other) for other in project.projects[1:])
            chosen.project_names = (project.project_name, *linked)
            chosen.project_tickets = {ticket.id for ticket in project.tickets(state)}

    access.ask(store, narrow)
    return chosen
