"""From lines of code to the tickets and sessions that wrote them, and what those had been shown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import asdict

from projections import items
from projections.audit import runs
from projections.audit.agent_sessions import client_of
from projections.audit.authorship import Basis, Credit
from projections.audit.mention import Mention, caller, mention
from projections.audit.runs import Run
from projections.items import Item
from projections.learnings import learnings
from projections.shown import sessions
from projections.shown.seen import HOOK
from projections.state import State
from projections.systems import cycle, work
from projections.systems.cycle import Ticket
from projections.systems.work import Record


class Line(msgspec.Struct, frozen=True, gc=False):
    path: str
    number: int
    text: str
    commit: str | None
    """None if it is not committed."""
    basis: Basis
    tickets: tuple[str, ...]
    earlier: tuple[str, ...]
    sessions: tuple[str, ...]
    earlier_sessions: tuple[str, ...]
    uncertain: bool


class Author(msgspec.Struct, frozen=True, kw_only=True):
    by: str
    opened: str
    lines: dict[str, list[int]]
    """Those that it is a candidate for, by file. Empty if it changed the file and none is found."""
    shares_with: list[str]
    """The other candidates for any of those."""
    repeated_by: list[str]
    """Later runs that wrote, merged or restored the same lines."""
    shown: list[Mention]
    """Before its work ended. What has since been withdrawn comes first."""
    learnings: list[Mention]
    """Those that it wrote."""


class TicketAuthor(Author, frozen=True, kw_only=True):
    ticket: str
    task: str
    status: str
    outcome: str | None
    sessions: list[str]
    """Those that worked under it."""


class SessionAuthor(Author, frozen=True, kw_only=True):
    session: str
    uncertain: dict[str, list[int]]
    """Those of `lines` that no edit tool wrote."""


class Blame(msgspec.Struct, frozen=True, kw_only=True):
    lines: list[Line]
    total: int
    tickets: list[TicketAuthor]
    """Those with lines first, and newest first. There may be fewer than `total`."""
    withdrawn: list[str]
    """Of all the tickets, those that were reverted, or shown something since withdrawn."""
    unrecorded: list[str]
    """Tickets that changed the file with no record of the lines, or never closed here."""
    sessions: list[SessionAuthor]
    """As `tickets`. One whose lines were all written under its tickets is left to those."""
    total_sessions: int
    withdrawn_sessions: list[str]
    unrecorded_sessions: list[str]


def line(path: str, index: int, text: bytes, commit: str | None, credit: Credit) -> Line:
    readable = text.decode("utf-8-sig", errors="replace").rstrip()
    return Line(path, index + 1, readable, commit, *credit)


def blame(
    state: State,
    lines: list[Line],
    others: Iterable[Record],
    unrecorded: Iterable[Run],
    limit: int | None,
) -> Blame:
    """The runs of `others` are listed even if they have none of the lines."""
    own: dict[Run, list[Line]] = defaultdict(list)
    for each in lines:
        for id_ in (*each.tickets, *each.earlier):
            own[Run("ticket", id_)].append(each)
        for id_ in (*each.sessions, *each.earlier_sessions):
            own[Run("session", id_)].append(each)
    named = {*own, *map(runs.of_record, others)}
    tickets = sorted(
        (cycle.need_ticket(state, each.id) for each in named if each.kind == "ticket"),
        key=lambda each: (Run("ticket", each.id) not in own, -each.opened),
    )
    agents = sorted(
        (
            each
            for each in named
            if each.kind == "session" and not _covered(state, each, own, named)
        ),
        key=lambda each: (each not in own, -(sessions.first_seq(state, each.id) or 0)),
    )
    gaps = list(dict.fromkeys(unrecorded)) if any(each.basis == "none" for each in lines) else []
    return Blame(
        lines=lines,
        total=len(tickets),
        tickets=[_ticket(state, e, own.get(Run("ticket", e.id), [])) for e in tickets[:limit]],
        withdrawn=[
            e.id for e in tickets if e.reverted or _saw_withdrawn(state, Run("ticket", e.id))
        ],
        unrecorded=[each.id for each in gaps if each.kind == "ticket"],
        sessions=[_session(state, each, own.get(each, [])) for each in agents[:limit]],
        total_sessions=len(agents),
        withdrawn_sessions=[each.id for each in agents if _saw_withdrawn(state, each)],
        unrecorded_sessions=[each.id for each in gaps if each.kind == "session"],
    )


def _covered(state: State, session: Run, own: dict[Run, list[Line]], named: set[Run]) -> bool:
    """Whether its tickets already say all that it would."""
    tied = {e.id for e in sessions.all_tickets(state, session.id) if Run("ticket", e.id) in named}
    lines = own.get(session, [])
    return bool(tied) and all(tied.intersection(each.tickets + each.earlier) for each in lines)


def _shown(state: State, run: Run) -> list[Item]:
    """A hook's reminder of an open ticket is left out: it says nothing about the code."""
    if run.kind == "ticket":
        end = cycle.need_ticket(state, run.id).closed
    else:
        end = max((each.seq for each in work.records_of(state, run.id)), default=None)
    found = ((items.at(state, each.n), each.way) for each in runs.showings(state, run, end))
    return list(dict.fromkeys(item for item, way in found if (item.kind, way) != ("ticket", HOOK)))


def _saw_withdrawn(state: State, run: Run) -> bool:
    return not all(each.live for each in _shown(state, run))


def _numbers(lines: Iterable[Line]) -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for each in lines:
        numbers[each.path].append(each.number)
    return dict(numbers)


def _author(state: State, run: Run, lines: Sequence[Line], by: str, opened: str) -> Author:
    def credited(line: Line) -> tuple[str, ...]:
        return line.tickets if run.kind == "ticket" else line.sessions

    def others(*, current: bool) -> list[str]:
        some = (credited(each) for each in lines if (run.id in credited(each)) == current)
        return sorted({id_ for ids in some for id_ in ids} - {run.id})

    def names_the_file(item: Item) -> bool:
        return item.kind == "learning" and not paths.isdisjoint(learnings.files(state, item))

    paths = {each.path for each in lines}
    closest_first = sorted(_shown(state, run), key=names_the_file, reverse=True)
    shown = (mention(state, each) for each in closest_first)
    return Author(
        by=by,
        opened=opened,
        lines=_numbers(lines),
        shares_with=others(current=True),
        repeated_by=others(current=False),
        shown=sorted(shown, key=lambda each: each.status == "live"),
        learnings=[mention(state, each) for each in runs.learnings(state, run)],
    )


def _ticket(state: State, ticket: Ticket, lines: Sequence[Line]) -> TicketAuthor:
    by = caller(state.event(ticket.opened)).name
    return TicketAuthor(
        **asdict(_author(state, Run("ticket", ticket.id), lines, by, ticket.ts)),
        ticket=ticket.id,
        task=cycle.task(state, ticket),
        status=ticket.status,
        outcome=ticket.outcome,
        sessions=sessions.of_ticket(state, ticket.id),
    )


def _session(state: State, run: Run, lines: Sequence[Line]) -> SessionAuthor:
    first = state.event(sessions.first_seq(state, run.id) or 0)
    return SessionAuthor(
        **asdict(_author(state, run, lines, client_of(first).name, first.head.ts)),
        session=run.id,
        uncertain=_numbers(each for each in lines if each.uncertain and run.id in each.sessions),
    )
