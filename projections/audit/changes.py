"""What a ticket or a session did to its repository, from the log alone."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

import msgspec
from msgspec.structs import replace

from journal.code import fingerprints
from journal.code.records import Code, FileChange, code_in
from projections.audit import runs
from projections.shown import sessions
from projections.state import State, text_in
from projections.systems import cycle, work
from projections.systems.cycle import Ticket
from projections.systems.work import Run, WorkRecord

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


class Touched(msgspec.Struct, kw_only=True):
    """A file, and the runs that changed it."""

    project: str
    workspace: str
    path: str
    runs: list[Run] = []
    unrecorded: bool = False
    """One of them has no record of its lines there."""


def work_of(state: State, run: Run) -> Work | None:
    """None if its repository was never seen."""
    if run.kind == "session":
        return _of_session(state, run.id)
    return _of_ticket(state, cycle.need_ticket(state, run.id))


def _of_ticket(state: State, ticket: Ticket) -> Work | None:
    opening = code_in(state.event(ticket.opened).body)
    closing = code_in(state.event(ticket.closed).body) if ticket.closed else None
    if opening is None and closing is None:
        return None
    opening, closing = opening or Code(), closing or Code()
    records = _of_its_sessions(state, ticket) if closing.changed else []
    uncertain = _uncertain_paths(records, [work.code_of(state, record) for record in records])
    return Work(
        branch=closing.branch or opening.branch,
        opened_on=opening.commit,
        closed_on=closing.commit,
        commits=list(closing.commits),
        files=[_changed(file, uncertain) for file in closing.changed],
        more_files=closing.more,
        complete=closing.at is not None,
    )


def _of_its_sessions(state: State, ticket: Ticket) -> list[WorkRecord]:
    """What they recorded in its project while it was open, and in the turn that closed it."""
    return [
        record
        for session in sessions.of_ticket(state, ticket.id)
        for record in work.records_of(state, session, ticket.opened)
        if record.project == ticket.project and record.since < (ticket.closed or math.inf)
    ]


def _uncertain_paths(records: list[WorkRecord], codes: list[Code]) -> set[str]:
    """The files that changed, and never through an edit tool."""
    edited: set[str] = set()
    changed: set[str] = set()
    for record, code in zip(records, codes, strict=True):
        paths = {file.path for file in code.changed}
        changed |= paths
        if record.is_certain:
            edited |= paths
    return changed - edited


def _changed(file: FileChange, uncertain: set[str]) -> ChangedFile:
    lines = None if file.lines is None else len(fingerprints.unpack(file.lines))
    return ChangedFile(file.path, file.was, file.deleted, lines, file.path in uncertain)


def _of_session(state: State, session: str) -> Work | None:
    records = work.records_of(state, session)
    if not records:
        return None
    codes = [work.code_of(state, record) for record in records]
    uncertain = _uncertain_paths(records, codes)
    edited = _edited_lines(records, codes)
    files: dict[str, ChangedFile] = {}
    for record, code in zip(records, codes, strict=True):
        for file in code.changed:
            new = _changed(file, uncertain)
            if new.lines and not record.is_certain:
                lines_seen = fingerprints.unpack(file.lines)
                unexplained = [line for line in lines_seen if line.text not in edited[file.path]]
                new = replace(new, lines=len(unexplained))
            if old := files.get(file.path):
                lines = None if old.lines is None or new.lines is None else old.lines + new.lines
                new = replace(new, was=new.was or old.was, lines=lines)
            files[file.path] = new
    return Work(
        branch=next((code.branch for code in reversed(codes) if code.branch), None),
        opened_on=None,
        closed_on=None,
        commits=list(dict.fromkeys(commit for code in codes for commit in code.commits)),
        files=[files[path] for path in sorted(files)],
        more_files=sum(code.more for code in codes),
        complete=all(code.at is not None for code in codes),
    )


def _edited_lines(records: list[WorkRecord], codes: list[Code]) -> dict[str, set[int]]:
    """By file, what edit tools wrote, if a turn's end recorded that file too.

    An import can bring the edit behind lines that hooks only saw appear. They count once.
    """
    changes = [
        (record.is_certain, file)
        for record, code in zip(records, codes, strict=True)
        for file in code.changed
    ]
    edited = {file.path: set[int]() for is_certain, file in changes if not is_certain}
    for is_certain, file in changes:
        if is_certain and file.path in edited:
            edited[file.path].update(line.text for line in fingerprints.unpack(file.lines))
    return edited


def touched_by(state: State, shown_at: Mapping[Run, int]) -> list[Touched]:
    """The files that these runs changed after these seqs. The first run's come first."""
    files: dict[tuple[str, str], Touched] = {}
    for record in work.records_after(state, shown_at):
        body = state.event(record.seq).body
        workspace = text_in(body, "project")
        for file in (code_in(body) or Code()).changed:
            new = Touched(project=record.project, workspace=workspace, path=file.path)
            touched = files.setdefault((record.project, file.path), new)
            if record.run not in touched.runs[-1:]:
                touched.runs.append(record.run)
            touched.unrecorded |= file.lines is None
    return list(files.values())


def last_changed(state: State, run: Run) -> dict[str, int]:
    """For each file that the run changed, the seq by which it last did."""
    return {
        file.path: record.until
        for record in work.records_of(state, run.id)
        for file in work.code_of(state, record).changed
    }


def incomplete_among(state: State, shown_at: Mapping[Run, int]) -> list[Run]:
    """Those of these runs whose changes after these seqs are not all on record."""
    tickets = [run for run in shown_at if run.kind == "ticket"]
    incomplete = [run for run in tickets if _closed_with_a_gap(state, run.id)]
    of_sessions = {run: seq for run, seq in shown_at.items() if run.kind == "session"}
    for record in work.records_after(state, of_sessions):
        if _has_a_gap(work.code_of(state, record)):
            incomplete.append(record.run)
    return list(dict.fromkeys(incomplete))


def _closed_with_a_gap(state: State, id_: str) -> bool:
    ticket = cycle.need_ticket(state, id_)
    if not (ticket.closed and code_in(state.event(ticket.opened).body)):
        return False
    return _has_a_gap(code_in(state.event(ticket.closed).body) or Code())


def _has_a_gap(code: Code) -> bool:
    return code.at is None or code.more > 0


def never_closed_among(state: State, reached: Iterable[Run]) -> list[Run]:
    """The tickets that worked in a checkout and never closed, so their changes are unrecorded."""
    tickets = [cycle.need_ticket(state, id_) for id_ in runs.ids_of("ticket", reached)]
    return _untied(state, [one for one in tickets if not one.closed and _of_ticket(state, one)])


def never_closed_at(state: State, checkout: str, committed: Sequence[float]) -> list[Run]:
    """The tickets that never closed, and may have written lines committed at these times."""

    def was_at_work(ticket: Ticket) -> bool:
        end = _moment(state, ticket.reverted) + _COMMITTED_WITHIN if ticket.reverted else math.inf
        start = int(_moment(state, ticket.opened))
        return any(start <= time <= end for time in committed)

    tickets = cycle.never_closed_in(state, checkout) if committed else []
    return _untied(state, filter(was_at_work, tickets))


def _untied(state: State, tickets: Iterable[Ticket]) -> list[Run]:
    """Those with no session. The others' work is on record as their sessions'."""
    return [Run("ticket", one.id) for one in tickets if not sessions.tied_to(state, one.id)]


def _moment(state: State, seq: int) -> float:
    return datetime.fromisoformat(state.event(seq).head.ts).timestamp()
