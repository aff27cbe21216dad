"""Which ticket or session wrote each line of a file, by its content."""

import math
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
from projections.systems.work import Run, WorkRecord

_NAMES = 50
_RUN_ELSEWHERE = 3
"""How many lines in a row must match a record of a file that has another name, and is gone."""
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
    writers: tuple[Run, ...] = ()
    """Several of one kind are candidates: they were at work in one checkout at the same time."""
    earlier: tuple[Run, ...] = ()
    """They wrote the same before. The later run may only have merged or restored it."""
    uncertain: bool = False
    """No edit tool of these sessions wrote it. It appeared in a turn that ran a shell command."""
    records: tuple[WorkRecord, ...] = ()
    """The work in which it was written."""


class RecordedChange(NamedTuple):
    """What one record says of one file."""

    record: WorkRecord
    began_at: float
    file: FileChange


class _Claim(NamedTuple):
    """A record that has a line, and how well it fits."""

    evidence: Evidence
    record: WorkRecord


class Authorship:
    """`exists` says whether the checkout has a path."""

    def __init__(
        self, state: State, projects: Sequence[str], exists: Callable[[str], bool]
    ) -> None:
        self._state, self.projects, self._exists = state, projects, exists
        self._code = cache(partial(work.code_of, state))
        self._tickets_of = cache(partial(sessions.all_tickets, state))
        self._open_beside = cache(self._open_tickets_at_work)

    def changes(self, names: Sequence[str]) -> list[RecordedChange]:
        """The changes to a file under these names, or under those that it was renamed from."""
        stored = [name.encode(errors="backslashreplace").decode() for name in names]
        changes, every_name = [], list(dict.fromkeys(stored))
        for name in every_name:  # It grows as renames are found.
            for change in self._changes([work.key(name)]):
                if change.file.path != name:
                    continue
                changes.append(change)
                was = change.file.was
                if was and was not in every_name and len(every_name) < _NAMES:
                    every_name.append(was)
        return changes

    def makers(self, commit: str) -> list[Run]:
        """The runs that saw a commit with this very id being made."""
        records = work.records_with(self._state, [work.key(commit)], self.projects)
        return [record.run for record in records if commit in self._code(record).commits]

    def credits(self, source: Source) -> list[Credit]:
        """One for each line."""
        matcher = Matcher(source.lines)
        claims = self._claims(source, matcher)
        credits = [Credit("trivial")] * len(source.lines)
        for index in matcher.indexes:
            credits[index] = self._credit(claims[index])
        for above, below in pairwise(matcher.indexes):
            upper, lower = credits[above], credits[below]
            if upper.basis == "none" or upper.writers != lower.writers:
                continue
            for index in range(above + 1, below):
                if source.committed[index] == source.committed[above]:
                    credits[index] = upper._replace(basis="neighbours")
        return credits

    def _claims(self, source: Source, matcher: Matcher) -> dict[int, list[_Claim]]:
        """By line. What no record of this file has is sought in those of files that are gone."""
        claims: dict[int, list[_Claim]] = defaultdict(list)
        own = self.changes(source.names)
        for change in own:
            for index, evidence in _match(matcher, source, change).items():
                claims[index].append(_Claim(evidence, change.record))
        claimed = set(claims)
        if len(claimed) == len(matcher.indexes):
            return claims
        names = {change.file.path for change in own}
        for change in self._changes(matcher.texts):
            if change.file.path in names or self._exists(change.file.path):
                continue
            for index, evidence in _match(matcher, source, change).items():
                if index not in claimed and evidence.run >= _RUN_ELSEWHERE:
                    claims[index].append(_Claim(evidence, change.record))
        return claims

    def _changes(self, keys: list[int]) -> Iterator[RecordedChange]:
        for record in work.records_with(self._state, keys, self.projects):
            code = self._code(record)
            yield from (RecordedChange(record, code.at or 0, file) for file in code.changed)

    def _credit(self, claims: list[_Claim]) -> Credit:
        """The best fit wins, and of equal ones the latest, with whoever was at work meanwhile."""
        if not claims:
            return Credit("none")
        evidence, best = max(
            claims, key=lambda claim: (claim.evidence.weight, self._when(claim.record))
        )
        rivals = [record for _, record in claims if record == best or _overlap(best, record)]
        edits = [record for record in rivals if record.is_certain]
        if edits:  # The others only saw the line appear.
            records = [max(edits, key=self._when)]
            writers = self._editors(records[0])
        else:
            records = rivals
            writers = {record.run for record in rivals}.union(self._open_beside(best))
        as_good = [record for fit, record in claims if fit.weight == evidence.weight]
        earlier = {record.run for record in as_good if record not in rivals}
        return Credit(
            "text" if evidence.is_slight else "content",
            tuple(sorted(writers)),
            tuple(sorted(earlier - writers)),
            uncertain=not edits and any(run.kind == "session" for run in writers),
            records=tuple(records),
        )

    def _when(self, record: WorkRecord) -> tuple[int, float, int]:
        """What orders records by when their work was done, which an import does not keep to."""
        return record.until, self._code(record).at or 0, record.seq

    def _editors(self, edit: WorkRecord) -> set[Run]:
        """The session that made an edit, and those of its tickets that were open."""
        tickets = [ticket for ticket in self._tickets_of(edit.run.id) if _was_open(ticket, edit)]
        return {edit.run, *(Run("ticket", ticket.id) for ticket in tickets)}

    def _open_tickets_at_work(self, record: WorkRecord) -> list[Run]:
        """An open ticket has recorded no lines, but may have written some during this work."""
        state = self._state
        return [
            Run("ticket", ticket.id)
            for ticket in cycle.open_in_checkout(state, record.checkout or "", _OPEN_TICKETS)
            if ticket.opened < record.until
            and (
                record.run.id in sessions.of_ticket(state, ticket.id)
                or state.seqs_under(ticket.id)[-1] > record.since
            )
        ]


def _match(matcher: Matcher, source: Source, change: RecordedChange) -> dict[int, Evidence]:
    """The lines that fit a change, less those committed before it began. Rebases only delay."""
    since = max(int(change.began_at), 1)
    recorded = fingerprints.unpack(change.file.lines)
    return matcher.match(recorded, lambda index: source.committed[index] >= since)


def _overlap(a: WorkRecord, b: WorkRecord) -> bool:
    """Whether they were under way in one checkout together. Two edits never are."""
    if a.checkout != b.checkout or (a.is_certain and b.is_certain):
        return False
    return a.since < b.until and b.since < a.until


def _was_open(ticket: Ticket, edit: WorkRecord) -> bool:
    end = ticket.closed or ticket.reverted or math.inf
    return ticket.opened < edit.until and edit.since < end
