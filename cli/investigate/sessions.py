"""`journal sessions`, and finding a session by what a person calls it."""

from itertools import islice

from msgspec.structs import asdict

from cli.common import access, options, terminal
from cli.investigate import filters
from cli.investigate.asked import transcripts_for_the_caller
from journal.line import short_id
from projections.audit.agent_sessions import Summary, summary
from projections.shown import sessions as known
from projections.shown.sessions import AgentSession
from projections.snapshot import Snapshot
from projections.state import State
from server.audit.asked import Transcripts
from server.hooks.input import digest
from server.text import display
from server.text.quoting import quoted

_HEADINGS = (
    "SESSION", "BEGAN", "CLIENT", "SHOWN", "SAVED", "FILES", "TICKETS", "PROJECT", "FIRST WORDS",
)  # fmt: skip
_FIRST_CHARACTERS = 60


def sessions(
    store: options.Store = None,
    workspace: options.Workspace = None,
    since: options.Since = None,
    until: options.Until = None,
    limit: options.Limit = None,
    at: options.At = None,
    as_json: options.Json = False,
) -> None:
    """List the agent sessions that hooks or an import recorded, newest first.

    Their first words are read from the transcripts on this machine, and never stored.

    \b
    Examples:
      journal sessions --workspace . --since 7d
    """
    period, most = filters.period(since, until), options.limit_of(limit, as_json)

    def listed(view: Snapshot) -> tuple[list[tuple[AgentSession, Summary]], Transcripts]:
        projects = filters.selection(view.state, store, workspace, period).projects
        newest = known.newest(view.state, projects, period.since, period.until)
        rows = [(session, summary(view.state, session)) for session in islice(newest, most)]
        return rows, transcripts_for_the_caller(view.state, store)

    rows, transcripts = access.ask(store, listed, at)
    if as_json:
        terminal.say_json(
            [
                asdict(row) | {"first_words": transcripts.first_words(session)}
                for session, row in rows
            ]
        )
    elif rows:
        terminal.table(
            _HEADINGS, [_row(row, _first_words(session, transcripts)) for session, row in rows]
        )
        if len(rows) == most:
            terminal.note(f"The newest {most} sessions; --limit 0 lists them all.")
    else:
        terminal.note(
            "No session matches. Hooks record new ones, and `journal import --sessions` past ones."
        )


def _first_words(session: AgentSession, transcripts: Transcripts) -> str:
    if prompt := transcripts.first_words(session):
        return quoted(prompt.text, _FIRST_CHARACTERS)
    return "-" if transcripts.path_of(session.id) else "(no transcript here)"


def _row(session: Summary, first_words: str) -> list[object]:
    is_hooked = session.items_shown is not None
    return [
        short_id(session.session),
        display.when(session.began),
        session.by.name,
        session.items_shown if is_hooked else "imported",
        session.learnings_saved if is_hooked else None,
        session.files_changed,
        len(session.tickets),
        session.project,
        first_words,
    ]


def named(state: State, name: str) -> list[AgentSession]:
    """The session that its client calls so, or else those whose id here starts so."""
    return known.starting_with(state, digest(name)) or known.starting_with(state, name.lower())
