"""Which ticket or session wrote each line of a file, by its content."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Literal, NamedTuple

import msgspec

from journal.code import fingerprints
from journal.code.records import FileChange
from projections.audit.matching import Evidence, Matcher
from projections.shown import sessions
from projections.state import State
from projections.systems import cycle, work
from projections.systems.cycle import Ticket
from projections.systems.work import Record

_NAMES = 50
_RUN_ELSEWHERE = 3
_OPEN_TICKETS = 50

Basis = Literal["content", "text", "neighbours", "trivial", "none"]


class Source(msgspec.Struct, frozen=True):
    """A file, as a checkout or a commit has it."""

    names: Sequence[str]
    """Its path, then those that git says it had."""
    lines: Sequence[bytes]
    committed: Sequence[float]
    """When each line was committed: infinity if it is not yet, and 0 to leave it out."""


class Credit(NamedTuple):
    basis: Basis
    """`content` is the line and what is around it, and `text` the line alone. A trivial line goes
    with its `neighbours` if they agree."""
    tickets: tuple[str, ...] = ()
    """Several are candidates: they were open in one checkout at the same time."""
    earlier: tuple[str, ...] = ()
    """They wrote the same before. The later ticket may only have merged or restored it."""
    sessions: tuple[str, ...] = ()
    """Several are candidates: they ran shell commands in one checkout at the same time."""
    earlier_sessions: tuple[str, ...] = ()
    uncertain: bool = False
    """No edit tool of these sessions wrote it. It appeared in a turn that ran a shell command."""


class Change(NamedTuple):
    record: Record
    opened_at: float
    file: FileChange


class Authorship:
    """`exists` says whether the checkout has a path."""

    def __init__(
        self, state: State, projects: Sequence[str], exists: Callable[[str], bool]
    ) -> None:
        self._state, self.projects, self._exists = state, projects, exists
        self._code = cache(partial(work.code_of, state))
        self._tickets_of = cache(partial(sessions.all_tickets, state))
        self._beside = cache(self._unfinished_beside)

    def changes(self, names: Sequence[str]) -> list[Change]:
        """To a file under these names, or under those that it was renamed from."""
        names = [each.encode(errors="backslashreplace").decode() for each in names]  # As stored.
        found, waiting, seen = [], list(dict.fromkeys(names)), set(names)
        for name in waiting:
            for change in self._changes([work.key(name)]):
                if change.file.path == name:
                    found.append(change)
                    if (was := change.file.was) and was not in seen and len(seen) < _NAMES:
                        seen.add(was)
                        waiting.append(was)
        return found

    def makers(self, commit: str) -> list[Record]:
        """Those that saw a commit with this very id being made."""
        records = work.records_with(self._state, [work.key(commit)], self.projects)
        return [each for each in records if commit in self._code(each).commits]

    def credits(self, source: Source) -> list[Credit]:
        """One for each line."""
        matcher = Matcher(source.lines)
        claims: dict[int, list[tuple[Evidence, Record]]] = defaultdict(list)
        own = self.changes(source.names)
        for change in own:
            for index, evidence in _match(matcher, source, change).items():
                claims[index].append((evidence, change.record))
        names = {change.file.path for change in own}
        claimed = set(claims)
        for change in self._changes(matcher.texts) if len(claimed) < len(matcher.indexes) else ():
            if change.file.path not in names and not self._exists(change.file.path):
                for index, evidence in _match(matcher, source, change).items():
                    if index not in claimed and evidence.run >= _RUN_ELSEWHERE:
                        claims[index].append((evidence, change.record))
        credits = [Credit("trivial")] * len(source.lines)
        for index in matcher.indexes:
            credits[index] = self._credit(claims[index])
        for above, below in pairwise(matcher.indexes):
            upper, lower = credits[above], credits[below]
            agree = (upper.tickets, upper.sessions) == (lower.tickets, lower.sessions)
            for index in range(above + 1, below) if agree and upper.basis != "none" else ():
                if source.committed[index] == source.committed[above]:
                    credits[index] = upper._replace(basis="neighbours")
        return credits

    def _changes(self, keys: list[int]) -> Iterator[Change]:
        for record in work.records_with(self._state, keys, self.projects):
            code = self._code(record)
            yield from (Change(record, code.at or 0, file) for file in code.changed)

    def _credit(self, claims: list[tuple[Evidence, Record]]) -> Credit:
        if not claims:
            return Credit("none")
        evidence, best = max(claims, key=lambda each: (each[0].weight, each[1].seq))
        rivals = [record for _, record in claims if record == best or _overlap(best, record)]
        if edits := [each for each in rivals if each.is_certain]:
            # The others only saw the line appear.
            edit = max(edits, key=lambda each: each.seq)
            writers = {edit.run}
            tickets = {each.id for each in self._tickets_of(edit.run) if _was_open(each, edit)}
        else:
            writers = {each.run for each in rivals if not each.by_ticket}
            tickets = {each.run for each in rivals if each.by_ticket}
            tickets.update(self._beside(best))
        as_good = [r for fit, r in claims if fit.weight == evidence.weight and r not in rivals]
        return Credit(
            "text" if evidence.is_slight else "content",
            tuple(sorted(tickets)),
            tuple(sorted({each.run for each in as_good if each.by_ticket} - tickets)),
            tuple(sorted(writers)),
            tuple(sorted({each.run for each in as_good if not each.by_ticket} - writers)),
            uncertain=bool(writers and not edits),
        )

    def _unfinished_beside(self, record: Record) -> list[str]:
        """An open ticket has recorded no lines, but may have written some if it was at work."""
        state = self._state
        others = cycle.open_in_checkout(state, record.checkout or "", _OPEN_TICKETS)
        return [
            each.id
            for each in others
            if each.opened < record.seq
            and (
                record.run in sessions.of_ticket(state, each.id)
                or state.seqs_under(each.id)[-1] > record.since
            )
        ]


def _match(matcher: Matcher, source: Source, change: Change) -> dict[int, Evidence]:
    """A line that was committed before the work began is not part of it. Rebases only delay."""
    since = max(int(change.opened_at), 1)
    recorded = fingerprints.unpack(change.file.lines)
    return matcher.match(recorded, lambda index: source.committed[index] >= since)


def _overlap(a: Record, b: Record) -> bool:
    return a.checkout == b.checkout and a.since < b.seq and b.since < a.seq


def _was_open(ticket: Ticket, edit: Record) -> bool:
    end = ticket.closed or ticket.reverted or float("inf")
    return ticket.opened < edit.seq < end
