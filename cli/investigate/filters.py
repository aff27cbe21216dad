"""Choosing events, for the commands that list them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cli.common import options
from journal.line import Event

if TYPE_CHECKING:
    from projections.snapshot import Snapshot

_CALL_OUTCOMES = ("ok", "refused", "invalid", "error")


@dataclass
class Filter:
    ticket: str | None = None
    tool: str | None = None
    outcome: str | None = None
    since: str | None = None
    until: str | None = None
    project_names: tuple[str, ...] = ()
    project_tickets: set[str] | None = None
    _tools_seen: set[str] = field(default_factory=set)

    def unknown_tool(self) -> str | None:
        """What to say if none of the events that were looked at is of the tool."""
        if self.tool is None or self.tool in self._tools_seen:
            return None
        from difflib import get_close_matches

        seen = sorted(self._tools_seen)
        like = [each for each in seen if self.tool in each] or get_close_matches(self.tool, seen)
        listed = ", ".join(like or seen[:40]) or "none"
        others = f"Did you mean {listed}?" if like else f"The log's tools: {listed}."
        return f"No event is of a tool called {self.tool}. {others}"

    def passes(self, event: Event) -> bool:
        head = event.head
        self._tools_seen.add(head.tool)
        return (
            self.ticket in (None, head.ticket)
            and self.tool in (None, head.tool)
            and (self.since or head.ts) <= head.ts <= (self.until or head.ts)
            and self._ended_so(event)
            and self._in_project(event)
        )

    def _ended_so(self, event: Event) -> bool:
        if self.outcome is None or self.outcome in _CALL_OUTCOMES:
            return self.outcome in (None, event.head.outcome)
        return any(fact.get("outcome") == self.outcome for fact in event.facts)

    def _in_project(self, event: Event) -> bool:
        if self.project_tickets is None or event.head.ticket in self.project_tickets:
            return True
        body = event.body
        if body.get("project_name", body.get("project")) not in self.project_names:
            return False
        if event.head.ticket:  # Opened since the filter was made.
            self.project_tickets.add(event.head.ticket)
        return True


def build(
    store: str | None,
    *,
    workspace: str | None,
    ticket: str | None,
    tool: str | None,
    outcome: str | None,
    since: str | None,
    until: str | None,
) -> Filter:
    """Only a workspace or a ticket needs the state; the other filters read the log alone."""
    chosen = Filter(
        tool=tool,
        outcome=options.choice("--outcome", outcome, *_CALL_OUTCOMES, *options.OUTCOMES),
        since=options.time_of(since) if since else None,
        until=options.time_of(until, end=True) if until else None,
    )

    def resolve(view: "Snapshot") -> None:
        from cli.common import access
        from projections import projects
        from projections.systems import cycle

        if ticket:
            chosen.ticket = access.item_named(view.state, ticket, "ticket").id
        if workspace:
            place = access.workspace_in(view.state, workspace, store)
            others = (projects.name_of(view.state, each) for each in place.linked[1:])
            chosen.project_names = (place.project_path, *others)
            tickets = cycle.newest_tickets(view.state)
            chosen.project_tickets = {each.id for each in tickets if each.project in place.linked}

    if ticket or workspace:
        from cli.common import access  # Otherwise `journal log` loads no projection.

        access.ask(store, resolve)
    return chosen
