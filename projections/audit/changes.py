"""What a ticket or a session did to its repository, from the log alone."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

import msgspec
from msgspec.structs import replace

from journal.code import fingerprints
from journal.code.records import Code, FileChange, code_in
from projections.audit.runs import Run
from projections.shown import sessions
from projections.state import State, text_in
from projections.systems import cycle, work
from projections.systems.cycle import Ticket

_COMMITTED_WITHIN = 24 * 3600


class ChangedFile(msgspec.Struct, frozen=True):
    path: str
    was: str | None
    deleted: bool
    lines: int | None
    """How many added lines it can be recognised by. None if they were not recorded."""
    uncertain: bool = False
    """No edit tool of the session wrote it. It changed during a turn that ran a shell command."""


class Work(msgspec.Struct, frozen=True, kw_only=True):
    branch: str | None
    """At its close, or else at its opening."""
    opened_on: str | None
    """The commit that was checked out then."""
    closed_on: str | None
    commits: list[str]
    """Made under it, oldest first. A rebase or a squash since will have given them other ids."""
    files: list[ChangedFile]
    more_files: int
    """Left out by the limit."""
    complete: bool
    """False while it is open, or if its changes could not be seen when it closed."""


def work_of(state: State, run: Run) -> Work | None:
    """None if its repository was never seen."""
    if run.kind == "session":
        return _of_session(state, run.id)
    ticket = cycle.need_ticket(state, run.id)
    opening = code_in(state.event(ticket.opened).body)
    closing = code_in(state.event(ticket.closed).body) if ticket.closed else None
    if opening is None and closing is None:
        return None
    opening, closing = opening or Code(), closing or Code()
    records = _of_its_sessions(state, ticket) if closing.changed else []
    uncertain = _uncertain_paths(records, [work.code_of(state, each) for each in records])
    return Work(
        branch=closing.branch or opening.branch,
        opened_on=opening.commit,
        closed_on=closing.commit,
        commits=list(closing.commits),
        files=[_changed(each, uncertain) for each in closing.changed],
        more_files=closing.more,
        complete=closing.at is not None,
    )


def _of_its_sessions(state: State, ticket: Ticket) -> list[work.Record]:
    """What they recorded in its checkout while it was open, and in the turn that closed it."""
    return [
        each
        for session in sessions.of_ticket(state, ticket.id)
        for each in work.records_of(state, session, ticket.opened)
        if each.checkout == ticket.checkout and each.since < (ticket.closed or math.inf)
    ]


def _uncertain_paths(records: list[work.Record], codes: list[Code]) -> set[str]:
    """Those that changed, and never through an edit tool."""
    edited: set[str] = set()
    others: set[str] = set()
    for record, code in zip(records, codes, strict=True):
        (edited if record.is_certain else others).update(each.path for each in code.changed)
    return others - edited


def _changed(file: FileChange, uncertain: set[str]) -> ChangedFile:
    lines = None if file.lines is None else len(fingerprints.unpack(file.lines))
    return ChangedFile(file.path, file.was, file.deleted, lines, file.path in uncertain)


def _of_session(state: State, session: str) -> Work | None:
    records = work.records_of(state, session)
    codes = [work.code_of(state, each) for each in records]
    uncertain = _uncertain_paths(records, codes)
    files: dict[str, ChangedFile] = {}
    for code in codes:
        for file in code.changed:
            new = _changed(file, uncertain)
            if old := files.get(file.path):
                lines = None if old.lines is None or new.lines is None else old.lines + new.lines
                new = replace(new, was=new.was or old.was, lines=lines)
            files[file.path] = new
    if not records:
        return None
    return Work(
        branch=next((each.branch for each in reversed(codes) if each.branch), None),
        opened_on=None,
        closed_on=None,
        commits=list(dict.fromkeys(commit for each in codes for commit in each.commits)),
        files=[files[path] for path in sorted(files)],
        more_files=sum(each.more for each in codes),
        complete=all(each.at is not None for each in codes),
    )


class Touched(msgspec.Struct, kw_only=True):
    """A file, and the tickets and sessions that changed it."""

    project: str
    workspace: str
    path: str
    tickets: list[str] = []
    sessions: list[str] = []
    unrecorded: bool = False
    """One of them has no record of its lines there."""


def touched_by(state: State, shown_at: Mapping[str, int]) -> list[Touched]:
    """By these runs, after these seqs. The first one's files come first."""
    found: dict[tuple[str, str], Touched] = {}
    for record in work.records_after(state, shown_at):
        body = state.event(record.seq).body
        for file in (code_in(body) or Code()).changed:
            new = Touched(
                project=record.project, workspace=text_in(body, "project"), path=file.path
            )
            each = found.setdefault((record.project, file.path), new)
            listed = each.tickets if record.by_ticket else each.sessions
            if record.run not in listed[-1:]:
                listed.append(record.run)
            each.unrecorded |= file.lines is None
    return list(found.values())


def incomplete_sessions(state: State, shown_at: Mapping[str, int]) -> list[str]:
    """Those with a turn after these seqs whose changes are not all on record."""
    codes = ((each.run, work.code_of(state, each)) for each in work.records_after(state, shown_at))
    return list(dict.fromkeys(run for run, code in codes if code.at is None or code.more))


def unseen_among(state: State, tickets: Iterable[str]) -> list[str]:
    """Those that worked in a checkout and never closed, so that their changes are not on record."""
    found = _untied(state, (cycle.need_ticket(state, id_) for id_ in tickets))
    return [each.id for each in found if not each.closed and work_of(state, Run("ticket", each.id))]


def unseen_at(state: State, checkout: str, committed: Sequence[float]) -> list[Ticket]:
    """Tickets that never closed, and may have written lines committed at these times."""

    def was_at_work(ticket: Ticket) -> bool:
        end = _moment(state, ticket.reverted) + _COMMITTED_WITHIN if ticket.reverted else math.inf
        start = int(_moment(state, ticket.opened))
        return any(start <= each <= end for each in committed)

    found = cycle.never_closed_in(state, checkout) if committed else []
    return _untied(state, filter(was_at_work, found))


def _untied(state: State, tickets: Iterable[Ticket]) -> list[Ticket]:
    """A tied ticket's work is on record as its session's, whether or not it closes."""
    return [each for each in tickets if not sessions.tied_to(state, each.id)]


def _moment(state: State, seq: int) -> float:
    return datetime.fromisoformat(state.event(seq).head.ts).timestamp()
