"""Choosing events by what their own lines say, so that no state is needed."""

from dataclasses import dataclass, field

from journal.line import Event

CALL_OUTCOMES = ("ok", "refused", "invalid", "error")
_TOOLS_LISTED = 40


@dataclass
class EventFilter:
    ticket: str | None = None
    tool: str | None = None
    outcome: str | None = None
    """One of `CALL_OUTCOMES`, or how a ticket ended."""
    since: str | None = None
    until: str | None = None
    project_names: tuple[str, ...] = ()
    project_tickets: set[str] | None = None
    """None for every project."""
    _tools_seen: set[str] = field(default_factory=set)

    def passes(self, event: Event) -> bool:
        head = event.head
        self._tools_seen.add(head.tool)
        return (
            self.ticket in (None, head.ticket)
            and self.tool in (None, head.tool)
            and (self.since is None or head.ts >= self.since)
            and (self.until is None or head.ts <= self.until)
            and self._has_the_outcome(event)
            and self._is_in_the_project(event)
        )

    def unknown_tool(self) -> str | None:
        """What to say if none of the events that were looked at is of the tool."""
        if self.tool is None or self.tool in self._tools_seen:
            return None
        from difflib import get_close_matches

        tools = sorted(self._tools_seen)
        similar = [tool for tool in tools if self.tool in tool]
        if similar := similar or get_close_matches(self.tool, tools):
            hint = f"Did you mean {', '.join(similar)}?"
        else:
            hint = f"The log's tools: {', '.join(tools[:_TOOLS_LISTED]) or 'none'}."
        return f"No event is of a tool called {self.tool}. {hint}"

    def _has_the_outcome(self, event: Event) -> bool:
        if self.outcome is None or self.outcome in CALL_OUTCOMES:
            return self.outcome in (None, event.head.outcome)
        return any(fact.get("outcome") == self.outcome for fact in event.facts)

    def _is_in_the_project(self, event: Event) -> bool:
        if self.project_tickets is None or event.head.ticket in self.project_tickets:
            return True
        body = event.body
        if body.get("project_name", body.get("project")) not in self.project_names:
            return False
        if event.head.ticket:  # It was opened since the filter was made.
            self.project_tickets.add(event.head.ticket)
        return True
