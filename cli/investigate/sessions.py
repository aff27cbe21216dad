"""`journal sessions`, and finding a session by what a person calls it."""

from itertools import islice

from cli.common import access, options, terminal
from cli.investigate import filters
from journal.line import short_id
from projections.audit.agent_sessions import Summary, summary
from projections.shown import sessions as known
from projections.shown.sessions import AgentSession
from projections.snapshot import Snapshot
from projections.state import State
from server.hooks.input import digest
from server.text import display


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
    period, most = filters.period(since, until), options.limit_of(limit, as_json)

    def listed(view: Snapshot) -> list[Summary]:
        projects = filters.selection(view.state, store, workspace, period).projects
        newest = known.newest(view.state, projects, period.since, period.until)
        return [summary(view.state, session) for session in islice(newest, most)]

    rows = access.ask(store, listed, at)
    if as_json:
        terminal.say_json(rows)
    elif rows:
        headings = ["SESSION", "BEGAN", "CLIENT", "SHOWN", "SAVED", "FILES", "TICKETS", "PROJECT"]
        terminal.table(headings, [_row(session) for session in rows])
        if len(rows) == most:
            terminal.note(f"The newest {most} sessions; --limit 0 lists them all.")
    else:
        terminal.note("No session matches. Hooks record them: `journal setup CLIENT --hooks`.")


def _row(session: Summary) -> list[object]:
    return [
        short_id(session.session),
        display.when(session.began),
        session.by.name,
        session.items_shown,
        session.learnings_saved,
        session.files_changed,
        len(session.tickets),
        session.project,
    ]


def named(state: State, name: str) -> list[AgentSession]:
    """The session that its client calls so, or else those whose id here starts so."""
    return known.starting_with(state, digest(name)) or known.starting_with(state, name.lower())


def transcript(session: str) -> str | None:
    """Its file, if a client still keeps it on this machine."""
    from server.clients.transcripts import reading

    files = [file for file in reading.find_all() if digest(file.session) == session]
    return str(files[-1].path) if files else None
