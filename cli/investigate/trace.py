"""`journal why`, `impact` and `diff`."""

from collections import Counter
from typing import Annotated

import typer
from msgspec.structs import asdict

from cli.common import access, options, terminal
from cli.investigate import narration, sessions
from cli.investigate.code import narration as code_narration
from cli.investigate.code.command import why_commit
from cli.investigate.code.review import Review, review
from projections.audit import difference
from projections.audit.agent_sessions import SessionStory, session_story
from projections.audit.changes import Touched, incomplete_sessions, touched_by, unseen_among
from projections.audit.difference import Change, Moment
from projections.audit.impact import Impact
from projections.audit.impact import impact as trace_impact
from projections.audit.story import Story, story
from projections.shown.sessions import AgentSession, starting_with, writer_of
from projections.snapshot import Snapshot
from projections.state import State
from projections.systems import cycle
from projections.systems.cycle import Ticket
from projections.systems.work import incomplete_among
from server.pipeline import ids

Gaps = tuple[list[str], list[str], list[str]]
_DESCRIBED_IN_JSON = 1000


def why(
    ticket: Annotated[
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
        typer.Option(metavar="REV", help="Name who is behind a commit of this checkout."),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Do not shorten long texts.")] = False,
    as_json: options.Json = False,
) -> None:
    """Tell a ticket's or a session's story: what it was shown, thought, saved and changed.

    \b
    Examples:
      journal why 3f2a
      journal why 3f2a --store ./copy-of-the-store --json
      journal why --commit HEAD~2
    """
    if ticket is None and commit is not None:
        why_commit(commit, store, at, as_json)
        return
    if ticket is None or commit is not None:
        raise typer.BadParameter("Give either an ID or --commit REV.")

    def told(view: Snapshot) -> Story | SessionStory:
        run = _run_named(view.state, ticket)
        return story(view.state, run) if isinstance(run, Ticket) else session_story(view.state, run)

    found = access.ask(store, told, at)
    if isinstance(found, Story):
        if as_json:
            terminal.say_json(found)
        else:
            narration.say_story(found, full=full)
    elif as_json:
        terminal.say_json(asdict(found) | {"transcript": sessions.transcript(found.session)})
    else:
        narration.say_session(found, sessions.transcript(found.session), full=full)
    if not as_json:
        code_narration.say_work(found.work, full=full)


def _run_named(state: State, given: str) -> Ticket | AgentSession:
    """A learning stands for whoever wrote it."""
    item = ids.find(state, given, "ticket", "learning", shortest=1)
    agents = sessions.named(state, given)
    if len(found := [each.id for each in (item, *agents) if each]) > 1:
        raise terminal.Failure(f"Several ids start so: {', '.join(found)}. Give more of it.")
    if agents:
        return agents[0]
    if item is None:
        raise terminal.Failure(
            f"No ticket, session or learning has an id that starts with {given!r}. "
            "`journal tickets`, `journal sessions` and `journal search` list ids."
        )
    if owner := item.id if item.kind == "ticket" else item.ticket:
        return cycle.need_ticket(state, owner)
    if writer := writer_of(state, item.n):
        return starting_with(state, writer)[0]
    short = item.id[:8]
    raise terminal.Failure(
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
    most = (_DESCRIBED_IN_JSON if as_json else 50) if limit is None else limit or None

    def traced(view: Snapshot) -> "tuple[Impact, list[Touched], Gaps, Review | None]":
        found = trace_impact(view.state, access.item_named(view.state, id_), most)
        reached = {each.ticket: each.seq for each in found.tickets}
        agents = {each.session: each.seq for each in found.sessions}
        touched = touched_by(view.state, reached | agents)
        gaps = (
            unseen_among(view.state, reached),
            incomplete_among(view.state, reached),
            incomplete_sessions(view.state, agents),
        )
        if not touched:
            return found, touched, gaps, None
        return found, touched, gaps, review(view.state, store, touched)

    found, touched, (unseen, incomplete, incomplete_agents), to_review = access.ask(
        store, traced, at
    )
    if as_json:
        code = {
            "files": touched,
            "unrecorded": unseen,
            "incomplete": incomplete,
            "incomplete_sessions": incomplete_agents,
            "review": to_review,
        }
        terminal.say_json(asdict(found) | code)
    else:
        narration.say_impact(found)
        code_narration.say_reach(touched, to_review, every=most is None)
        code_narration.say_gaps(unseen, incomplete + incomplete_agents)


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
    tally = Counter("added" if each.before is None else "changed" for each in changes)
    terminal.say(
        f"From seq {earlier.seq} to {last}: {tally['added']} added, {tally['changed']} changed."
    )
    if listed:
        terminal.table(["", "KIND", "ID", "STATE", "TEXT"], [_row(each) for each in listed])
    if len(listed) < len(changes):
        terminal.note(f"The newest {most} items; --limit 0 lists them all.")


def _since(earlier: Moment, view: Snapshot) -> tuple[int, list[Change]]:
    last = view.state.tip().seq
    if last < earlier.seq:
        raise typer.BadParameter(f"A (seq {earlier.seq}) comes after B (seq {last}). Swap them.")
    return last, difference.changes(earlier, view.state)


def _row(change: Change) -> list[str]:
    added = change.before is None
    state = change.after if added else f"{change.before} -> {change.after}"
    id_ = narration.short(change.kind, change.id)
    return ["+" if added else "~", narration.noun(change.kind), id_, state, change.text]
