"""What a ticket did to its repository, from the log alone."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

import msgspec

from journal.code import fingerprints
from journal.code.records import Code, code_in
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


def work_of(state: State, ticket: Ticket) -> Work | None:
    """None if its repository was never seen."""
    opening = code_in(state.event(ticket.opened).body)
    closing = code_in(state.event(ticket.closed).body) if ticket.closed else None
    if opening is None and closing is None:
        return None
    opening, closing = opening or Code(), closing or Code()
    return Work(
        branch=closing.branch or opening.branch,
        opened_on=opening.commit,
        closed_on=closing.commit,
        commits=list(closing.commits),
        files=[
            ChangedFile(
                each.path,
                each.was,
                each.deleted,
                None if each.lines is None else len(fingerprints.unpack(each.lines)),
            )
            for each in closing.changed
        ],
        more_files=closing.more,
        complete=closing.at is not None,
    )


class Touched(msgspec.Struct, kw_only=True):
    """A file, and the tickets that changed it."""

    project: str
    workspace: str
    path: str
    tickets: list[str] = []
    unrecorded: bool = False
    """One of them has no record of its lines there."""


def touched_by(state: State, shown_at: Mapping[str, int]) -> list[Touched]:
    """By the tickets that were still open at these seqs. The first ticket's files come first."""
    found: dict[tuple[str, str], Touched] = {}
    for ticket in work.recorded_among(state, shown_at):
        if ticket.closed and shown_at[ticket.id] < ticket.closed:
            body = state.event(ticket.closed).body
            for file in (code_in(body) or Code()).changed:
                new = Touched(
                    project=ticket.project, workspace=text_in(body, "project"), path=file.path
                )
                each = found.setdefault((ticket.project, file.path), new)
                each.tickets.append(ticket.id)
                each.unrecorded |= file.lines is None
    return list(found.values())


def unseen_among(state: State, tickets: Iterable[str]) -> list[str]:
    """Those that worked in a checkout and never closed, so that their changes are not on record."""
    found = (cycle.need_ticket(state, id_) for id_ in tickets)
    return [each.id for each in found if not each.closed and work_of(state, each)]


def unseen_at(state: State, checkout: str, committed: Sequence[float]) -> list[Ticket]:
    """Tickets that never closed, and may have written lines committed at these times."""

    def was_at_work(ticket: Ticket) -> bool:
        end = _moment(state, ticket.reverted) + _COMMITTED_WITHIN if ticket.reverted else math.inf
        start = int(_moment(state, ticket.opened))
        return any(start <= each <= end for each in committed)

    return list(filter(was_at_work, cycle.never_closed_in(state, checkout))) if committed else []


def _moment(state: State, seq: int) -> float:
    return datetime.fromisoformat(state.event(seq).head.ts).timestamp()
