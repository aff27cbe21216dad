"""From lines of code to the tickets and sessions that wrote them, and what those had been shown."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from projections import items
from projections.audit import runs
from projections.audit.authorship import Basis, Credit
from projections.audit.mention import Mention
from projections.audit.runs import Opening
from projections.audit.story import Teller
from projections.items import Item
from projections.learnings import learnings, rules
from projections.shown import sessions
from projections.shown.seen import HOOK
from projections.state import State
from projections.systems import cycle, work
from projections.systems.cycle import Ticket
from projections.systems.work import Run, WorkRecord


class Line(msgspec.Struct, frozen=True, gc=False):
    """One line of a file. The fields from `basis` on are those of its `Credit`."""

    path: str
    number: int
    text: str
    commit: str | None
    """None if it is not committed."""
    basis: Basis
    writers: tuple[Run, ...]
    earlier: tuple[Run, ...]
    uncertain: bool
    records: tuple[WorkRecord, ...]

    @property
    def is_trivial(self) -> bool:
        return self.basis in ("trivial", "neighbours")

    @property
    def runs(self) -> tuple[Run, ...]:
        """All who wrote it, now or before."""
        return self.writers + self.earlier


class Author(msgspec.Struct, frozen=True, kw_only=True):
    run: Run
    opening: Opening
    ticket: Ticket | None
    """If the run is one."""
    sessions: list[str]
    """The sessions that worked under that ticket."""
    lines: dict[str, list[int]]
    """Those that it is a candidate for, by file. Empty if it changed the file and none is found."""
    share: int
    """How many of the lines that are not trivial it is credited with."""
    uncertain: dict[str, list[int]]
    """Those of a session's `lines` that no edit tool wrote."""
    shares_with: list[str]
    """The other candidates of its kind for any of its lines."""
    repeated_by: list[str]
    """Later runs of its kind that wrote, merged or restored the same lines."""
    shown: list[Mention]
    """Before its work ended: first what has since been withdrawn, then what is about these files,
    and last the pins and rules."""
    learnings: list[Mention]
    """Those that it wrote."""


class Blame(msgspec.Struct, frozen=True, kw_only=True):
    lines: list[Line]
    runs: list[Run]
    """Tickets, then sessions. Of each, those with the most lines come first, then the newest.

    A session whose lines were all written under its tickets is left to those.
    """
    authors: list[Author]
    """The first of `runs` of each kind, up to a limit."""
    withdrawn: list[Run]
    """Those of `runs` that were reverted, or shown something that has since been withdrawn."""
    unrecorded: list[Run]
    """Those that changed the file with no record of the lines, or never closed here."""


def line(path: str, index: int, text: bytes, commit: str | None, credit: Credit) -> Line:
    readable = text.decode("utf-8-sig", errors="replace").rstrip()
    return Line(path, index + 1, readable, commit, *credit)


def blame(
    state: State,
    lines: list[Line],
    names: Mapping[str, Sequence[str]],
    others: Iterable[Run],
    unrecorded: Iterable[Run],
    limit: int | None,
) -> Blame:
    """Who is behind these lines. `others` are listed even if they have none of them.

    `names` has, for each file's path, that and the paths that it had.
    """
    lines_of: dict[Run, list[Line]] = defaultdict(list)
    for line in lines:
        for run in line.runs:
            lines_of[run].append(line)
    named, teller = {*lines_of, *others}, Teller(state)

    def place(run: Run) -> tuple[bool, int, bool]:
        share = _share(run, lines_of.get(run, []))
        return run.kind != "ticket", -share, run not in lines_of

    newest_first = sorted(named, key=lambda run: (runs.opening(state, run).ts, run), reverse=True)
    listed = [
        run
        for run in sorted(newest_first, key=place)
        if not _is_told_by_its_tickets(state, run, lines_of.get(run, []), named)
    ]
    described = [Run(kind, id_) for kind in runs.KINDS for id_ in runs.ids_of(kind, listed)[:limit]]
    has_unknown_lines = any(line.basis == "none" for line in lines)
    return Blame(
        lines=lines,
        runs=listed,
        authors=[_author(teller, run, lines_of.get(run, []), names) for run in described],
        withdrawn=[run for run in listed if _stood_on_the_withdrawn(teller, run)],
        unrecorded=list(dict.fromkeys(unrecorded)) if has_unknown_lines else [],
    )


def _share(run: Run, lines: Iterable[Line]) -> int:
    return sum(run in line.writers and not line.is_trivial for line in lines)


def _is_told_by_its_tickets(state: State, run: Run, lines: list[Line], named: set[Run]) -> bool:
    """Whether it is a session whose every line is also credited to one of its tickets."""
    if run.kind == "ticket":
        return False
    tickets = {Run("ticket", ticket.id) for ticket in sessions.all_tickets(state, run.id)} & named
    return bool(tickets) and all(tickets.intersection(line.runs) for line in lines)


def _ticket_of(state: State, run: Run) -> Ticket | None:
    return cycle.need_ticket(state, run.id) if run.kind == "ticket" else None


def _shown(state: State, run: Run) -> list[Item]:
    """What it was shown before its work ended.

    A hook's reminder of an open ticket is left out: it says nothing about the code.
    """
    if ticket := _ticket_of(state, run):
        end = ticket.closed
    else:
        end = max((record.until for record in work.records_of(state, run.id)), default=None)
    shown = []
    for showing in runs.showings(state, run, end):
        item = items.at(state, showing.n)
        if (item.kind, showing.way) != ("ticket", HOOK):
            shown.append(item)
    return list(dict.fromkeys(shown))


def _stood_on_the_withdrawn(teller: Teller, run: Run) -> bool:
    ticket = _ticket_of(teller.state, run)
    if ticket and ticket.reverted:
        return True
    shown = _shown(teller.state, run)
    return any(not item.live or teller.asides.for_run(run, item.id) for item in shown)


def _distance(state: State, item: Item, paths: set[str]) -> int:
    """0 for a learning about one of these files or their folders, 2 for a pin or a rule, else 1."""
    if item.kind != "learning":
        return 1
    cited = work.cited(state, item)
    about = {*learnings.files(state, item), *work.changed_with(state, item)}
    about.update(citation.path for citation in (cited.cites if cited else ()))
    if any(f"{path}/".startswith(f"{name.rstrip('/')}/") for path in paths for name in about):
        return 0
    return 2 if rules.is_rule(state, item) or learnings.marks_of(state, item).pinned else 1


def _numbers(lines: Iterable[Line]) -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for line in lines:
        numbers[line.path].append(line.number)
    return dict(numbers)


def _other_writers(run: Run, lines: Iterable[Line]) -> list[str]:
    """The ids of the other runs of its kind that are credited with any of these lines."""
    writers = {writer for line in lines for writer in line.writers} - {run}
    return sorted(runs.ids_of(run.kind, writers))


def _author(
    teller: Teller, run: Run, lines: Sequence[Line], names: Mapping[str, Sequence[str]]
) -> Author:
    state = teller.state
    paths = {name for path in {line.path for line in lines} or names for name in names[path]}
    closest_first = sorted(_shown(state, run), key=lambda item: _distance(state, item, paths))
    shown = [teller.mention(run, item) for item in closest_first]
    ticket = _ticket_of(state, run)
    held = [line for line in lines if run in line.writers]
    taken_over = [line for line in lines if run not in line.writers]
    return Author(
        run=run,
        opening=runs.opening(state, run),
        ticket=ticket,
        sessions=sessions.of_ticket(state, run.id) if ticket else [],
        lines=_numbers(lines),
        share=_share(run, lines),
        uncertain={} if ticket else _numbers(line for line in held if line.uncertain),
        shares_with=_other_writers(run, held),
        repeated_by=_other_writers(run, taken_over),
        shown=sorted(shown, key=lambda item: item.status == "live"),
        learnings=[teller.mention(run, learning) for learning in runs.learnings(state, run)],
    )
