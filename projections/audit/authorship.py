"""Under which ticket each line of a file was written, by its content."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import msgspec

from journal.code import fingerprints
from journal.code.records import Code, FileChange, code_in
from projections.audit.matching import Evidence, Matcher
from projections.state import State
from projections.systems import cycle, work
from projections.systems.cycle import Ticket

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


class Change(NamedTuple):
    ticket: Ticket
    opened_at: float
    file: FileChange


class Authorship:
    """`exists` says whether the checkout has a path."""

    def __init__(
        self, state: State, projects: Sequence[str], exists: Callable[[str], bool]
    ) -> None:
        self._state, self.projects, self._exists = state, projects, exists
        self._codes: dict[str, Code] = {}

    def code(self, ticket: Ticket) -> Code:
        if ticket.id not in self._codes:
            found = code_in(self._state.event(ticket.closed).body) if ticket.closed else None
            self._codes[ticket.id] = found or Code()
        return self._codes[ticket.id]

    def changes(self, names: Sequence[str]) -> list[Change]:
        """To a file under these names, or under those that tickets renamed it from."""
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

    def makers(self, commit: str) -> list[Ticket]:
        """The tickets under which a commit with this very id was made."""
        tickets = work.closings(self._state, [work.key(commit)], self.projects)
        return [each for each in tickets if commit in self.code(each).commits]

    def credits(self, source: Source) -> list[Credit]:
        """One for each line."""
        matcher = Matcher(source.lines)
        claims: dict[int, list[tuple[Evidence, Ticket]]] = defaultdict(list)
        own = self.changes(source.names)
        for change in own:
            for index, evidence in _match(matcher, source, change).items():
                claims[index].append((evidence, change.ticket))
        names = {change.file.path for change in own}
        claimed = set(claims)
        for change in self._changes(matcher.texts) if len(claimed) < len(matcher.indexes) else ():
            if change.file.path not in names and not self._exists(change.file.path):
                for index, evidence in _match(matcher, source, change).items():
                    if index not in claimed and evidence.run >= _RUN_ELSEWHERE:
                        claims[index].append((evidence, change.ticket))
        credits = [Credit("trivial")] * len(source.lines)
        beside: dict[str, list[str]] = {}
        for index in matcher.indexes:
            credits[index] = self._credit(claims[index], beside)
        for above, below in pairwise(matcher.indexes):
            tickets = credits[above].tickets
            for index in range(above + 1, below) if tickets == credits[below].tickets else ():
                if tickets and source.committed[index] == source.committed[above]:
                    credits[index] = credits[above]._replace(basis="neighbours")
        return credits

    def _changes(self, keys: list[int]) -> Iterator[Change]:
        for ticket in work.closings(self._state, keys, self.projects):
            code = self.code(ticket)
            yield from (Change(ticket, code.at or 0, file) for file in code.changed)

    def _credit(
        self, claims: list[tuple[Evidence, Ticket]], beside: dict[str, list[str]]
    ) -> Credit:
        if not claims:
            return Credit("none")
        evidence, best = max(claims, key=lambda each: (each[0].weight, each[1].closed))
        rivals = [ticket.id for _, ticket in claims if _overlap(best, ticket)]
        if best.id not in beside:
            beside[best.id] = self._unfinished_beside(best)
        tickets = tuple(sorted({best.id, *rivals, *beside[best.id]}))
        as_good = {ticket.id for fit, ticket in claims if fit.weight == evidence.weight}
        earlier = tuple(sorted(as_good.difference(tickets)))
        return Credit("text" if evidence.is_slight else "content", tickets, earlier)

    def _unfinished_beside(self, ticket: Ticket) -> list[str]:
        """An open ticket has recorded no lines, but may have written some if it was at work."""
        others = cycle.open_in_checkout(self._state, ticket.checkout or "", _OPEN_TICKETS)
        return [
            each.id
            for each in others
            if _overlap(ticket, each) and self._state.seqs_under(each.id)[-1] > ticket.opened
        ]


def _match(matcher: Matcher, source: Source, change: Change) -> dict[int, Evidence]:
    """A line that was committed before the ticket opened is not its work. Rebases only delay."""
    since = max(int(change.opened_at), 1)
    recorded = fingerprints.unpack(change.file.lines)
    return matcher.match(recorded, lambda index: source.committed[index] >= since)


def _overlap(a: Ticket, b: Ticket) -> bool:
    ends = [each.closed or float("inf") for each in (a, b)]
    return a.checkout == b.checkout and max(a.opened, b.opened) < min(ends)
