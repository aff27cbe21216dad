"""`journal sessions`, and finding a session by what a person calls it."""

from itertools import islice

from cli.common import access, options, terminal
from projections.audit.agent_sessions import Summary, summary
from projections.shown import sessions as known
from projections.shown.sessions import AgentSession
from projections.snapshot import Snapshot
from projections.state import State
from server.hooks.input import digest


def sessions(
    store: options.Store = None,
    workspace: options.Workspace = None,
    since: options.Since = None,
    until: options.Until = None,
    limit: options.Limit = None,
    at: options.At = None,
    as_json: options.Json = False,
) -> None:
    """List the agent sessions that hooks have seen, newest first.

    \b
    Examples:
      journal sessions --workspace . --since 7d
    """
    first = options.time_of(since) if since else None
    last = options.time_of(until, end=True) if until else None
    most = options.limit_of(limit, as_json)

    def listed(view: Snapshot) -> list[Summary]:
        projects = access.workspace_in(view.state, workspace, store).linked if workspace else None
        chosen = known.newest(view.state, projects, first, last)
        return [summary(view.state, each) for each in islice(chosen, most)]

    rows = access.ask(store, listed, at)
    if as_json:
        terminal.say_json(rows)
    elif rows:
        headings = ["SESSION", "BEGAN", "CLIENT", "SHOWN", "SAVED", "FILES", "TICKETS", "PROJECT"]
        terminal.table(headings, [_row(each) for each in rows])
        if len(rows) == most:
            terminal.note(f"The newest {most} sessions; --limit 0 lists them all.")
    else:
        terminal.note("No session matches. Hooks record them: `journal setup CLIENT --hooks`.")


def _row(each: Summary) -> list[object]:
    counts = (each.items_shown, each.learnings_saved, each.files_changed, len(each.tickets))
    return [each.session[:8], terminal.when(each.began), each.by.name, *counts, each.project]


def named(state: State, given: str) -> list[AgentSession]:
    """By the start of our id, or by the client's own."""
    return known.starting_with(state, digest(given)) or known.starting_with(state, given.lower())


def transcript(session: str) -> str | None:
    """Its file, if a client still keeps it on this machine."""
    from cli.transcripts import finding

    found = [each for each in finding.find_all() if digest(each.session) == session]
    return str(found[-1].path) if found else None
