"""`journal why`, `impact` and `diff`."""

from typing import Annotated, NamedTuple

import typer
from msgspec.structs import asdict

from cli.common import access, options, terminal
from cli.investigate import narration, sessions, trail
from cli.investigate.asked import transcripts_for_the_caller
from cli.investigate.code import narration as code_narration
from cli.investigate.code.command import why_commit
from journal.line import short_id
from journal.store import find_store
from projections.audit import difference
from projections.audit.agent_sessions import SessionStory, session_story
from projections.audit.difference import ItemChange, Moment
from projections.audit.impact import Impact
from projections.audit.impact import impact as impact_of
from projections.audit.story import Story, story
from projections.shown.sessions import AgentSession, is_quoted, starting_with, writer_of
from projections.snapshot import Snapshot
from projections.state import State
from projections.systems import cycle
from projections.systems.cycle import Ticket
from server.audit import as_json as json_of
from server.audit import review
from server.audit.asked import Asked
from server.audit.review import Aftermath
from server.pipeline import ids
from server.refusal import Failure

_DESCRIBED, _DESCRIBED_IN_JSON = 50, 1000


def why(
    id_: Annotated[
        str | None,
        typer.Argument(
            metavar="ID",
            help="The id of a ticket, a session or a learning of theirs, or its start.",
        ),
    ] = None,
    store: options.Store = None,
    at: options.At = None,
    commit: Annotated[
        str | None,
        typer.Option(
            metavar="REV", help="Name who is behind a commit, or a range such as main..HEAD."
        ),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="List briefings, and shorten nothing.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Tell a ticket's or a session's story: what it was shown, thought, saved and changed.

    \b
    Examples:
      journal why 3f2a
      journal why 3f2a --store ./copy-of-the-store --json
      journal why --commit main..HEAD
    """
    if id_ is None and commit is not None:
        why_commit(commit, store, at, full=full, as_json=as_json)
    elif id_ is None or commit is not None:
        raise typer.BadParameter("Give either an ID or --commit REV.")
    else:
        _tell(access.ask(store, lambda view: _look_into(view.state, store, id_), at), full, as_json)


class _Told(NamedTuple):
    story: Story | SessionStory
    asked: Asked
    transcript: str | None = None


def _look_into(state: State, store: str | None, id_: str) -> _Told:
    run, transcripts = _run_named(state, id_), transcripts_for_the_caller(state, store)
    if isinstance(run, Ticket):
        return _Told(story(state, run), transcripts.for_ticket(state, run))
    asked = transcripts.for_session(state, run.id)
    return _Told(session_story(state, run), asked, transcripts.path_of(run.id))


def _tell(told: _Told, full: bool, as_json: bool) -> None:
    if as_json:
        fields = asdict(told.story) | json_of.asked(told.asked)
        if isinstance(told.story, SessionStory):
            fields["transcript"] = told.transcript
        terminal.say_json(fields)
        return
    if isinstance(told.story, Story):
        narration.say_story(told.story, full=full)
    else:
        narration.say_session(told.story, told.transcript or "not on this machine", full=full)
    code_narration.say_work(told.story.work, full=full)
    code_narration.say_turns(told.asked, full=full)


def _run_named(state: State, prefix: str) -> Ticket | AgentSession:
    """The ticket or session whose id starts so, or which wrote the learning whose id does."""
    item = ids.find(state, prefix, "ticket", "learning", shortest=1)
    agent_sessions = sessions.named(state, prefix)
    matches = [match.id for match in (item, *agent_sessions) if match]
    if len(matches) > 1:
        raise Failure(f"Several ids start so: {', '.join(matches)}. Give more of it.")
    if agent_sessions:
        return agent_sessions[0]
    if item is None and is_quoted(state, prefix.lower()):
        raise Failure(
            f"Only the user's words are on record of session {prefix}. If its transcript is on "
            "this machine, `journal import --sessions` in its project brings the session."
        )
    if item is None:
        raise Failure(
            f"No ticket, session or learning has an id that starts with {prefix!r}. "
            "`journal tickets`, `journal sessions` and `journal search` list ids."
        )
    ticket = item.id if item.kind == "ticket" else item.ticket
    if ticket:
        return cycle.need_ticket(state, ticket)
    if writer := writer_of(state, item.n):
        return starting_with(state, writer)[0]
    short = short_id(item.id)
    raise Failure(
        f"Learning {short} was written under no ticket, and no hook saw its session. `journal show "
        f"{short}` has its history, and `journal impact {short}` who was shown it."
    )


def impact(
    id_: Annotated[
        str,
        typer.Argument(
            metavar="ID", help="A learning or its ticket, a thought, a document or a theory."
        ),
    ],
    store: options.Store = None,
    at: options.At = None,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit",
            "-n",
            min=0,
            help="Describe the nearest N tickets; 0 for all. Default: 50, or 1000 with --json, "
            "which lists the others without their texts.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the tickets and sessions shown an item, then those shown their learnings, and so on.

    Then the files that they changed and, in a checkout, the commits that hold their lines today.

    \b
    Examples:
      journal impact 3f2a
      journal impact retry-storms --json
    """
    if limit is None:
        limit = _DESCRIBED_IN_JSON if as_json else _DESCRIBED

    def trace(view: Snapshot) -> tuple[Impact, Aftermath]:
        reached = impact_of(view.state, access.item_named(view.state, id_), limit or None)
        return reached, review.aftermath(view.state, find_store(store), reached)

    reached, aftermath = access.ask(store, trace, at)
    if as_json:
        terminal.say_json(json_of.impact(reached, aftermath))
    else:
        trail.say_impact(reached)
        code_narration.say_aftermath(aftermath, every_file=limit == 0)


def diff(
    first: Annotated[str, typer.Argument(metavar="A", help="A seq or a time, as for --at.")],
    second: Annotated[
        str | None, typer.Argument(metavar="[B]", help="A later one. Default: now.")
    ] = None,
    store: options.Store = None,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """List what was added, closed, withdrawn or brought back between two points.

    \b
    Examples:
      journal diff 120 180
      journal diff 7d
    """
    options.stop_at(second)  # A mistyped B is refused before the replay to A.
    earlier = access.ask(store, lambda view: difference.moment(view.state), first)
    last, changes = access.ask(store, lambda view: _since(earlier, view), second)
    most = options.limit_of(limit, as_json)
    listed = changes[-most:] if most else changes
    if as_json:
        terminal.say_json({"from": earlier.seq, "to": last, "changes": listed})
        return
    added = sum(change.before is None for change in changes)
    terminal.say(
        f"From seq {earlier.seq} to {last}: {added} added, {len(changes) - added} changed."
    )
    if listed:
        terminal.table(["", "KIND", "ID", "STATE", "TEXT"], [_row(change) for change in listed])
    if len(listed) < len(changes):
        terminal.note(f"The newest {most} items; --limit 0 lists them all.")


def _since(earlier: Moment, view: Snapshot) -> tuple[int, list[ItemChange]]:
    """The seq of the later point, and what has changed by then."""
    last = view.state.tip().seq
    if last < earlier.seq:
        raise typer.BadParameter(f"A (seq {earlier.seq}) comes after B (seq {last}). Swap them.")
    return last, difference.changes(earlier, view.state)


def _row(change: ItemChange) -> list[str]:
    added = change.before is None
    state = change.after if added else f"{change.before} -> {change.after}"
    id_ = narration.short(change.kind, change.id)
    return ["+" if added else "~", narration.noun(change.kind), id_, state, change.text]
