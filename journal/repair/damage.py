"""Working out what a repair would keep of a damaged file log. Nothing here writes."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from journal.errors import UpgradeNeeded
from journal.facts import Fact, decode_fact
from journal.facts.log import BodyRedacted, LogRepaired
from journal.line import FORMAT, START, Position
from journal.reader import BAD_SUM, break_in_chain
from journal.repair import salvage


class Fault(msgspec.Struct, frozen=True):
    """One kind of damage in one segment: where it first shows, and how often."""

    where: str
    cause: str
    count: int


class Survivor(msgspec.Struct, frozen=True, gc=False):
    """An event without its text, so that a large log's fit in memory."""

    seq: int
    hash: str
    prev: str
    more: bool
    segment: int
    piece: int
    line_number: int
    odd_sum: str | None
    nested: bool


@dataclass
class Damage:
    paths: list[Path]
    kept: list[Survivor] = field(default_factory=list)
    """In the order of the chain."""
    gaps: list[LogRepaired] = field(default_factory=list)
    """Those that no kept event announces yet."""
    next_seq: int = 1
    """For the repair's own event. The seqs of lost events are not used again."""
    spoiled: set[int] = field(default_factory=set)
    """The segments that hold anything but kept lines as written, in order."""
    _found: list[Survivor] = field(default_factory=list)
    _announced: dict[str, list[Fact]] = field(default_factory=dict)
    _damaged: list[tuple[int, int]] = field(default_factory=list)
    _causes: dict[tuple[int, str], list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def tip(self) -> Position:
        return Position(self.kept[-1].seq, self.kept[-1].hash) if self.kept else START

    @property
    def lost(self) -> list[tuple[int, int]]:
        """The first and last seq of each run of events that this repair gives up."""
        runs = [(gap.last + 1, gap.next - 1) for gap in self.gaps]
        return [run for run in [*runs, (self.tip.seq + 1, self.next_seq - 1)] if run[0] <= run[1]]

    @property
    def findings(self) -> list[Fault]:
        ordered = sorted(self._causes.items(), key=lambda each: (each[0][0], min(each[1])))
        return [
            Fault(f"log/{self.paths[segment].name}, line {min(lines)}", cause, len(lines))
            for (segment, cause), lines in ordered
        ]

    @classmethod
    def of(cls, paths: list[Path]) -> "Damage":
        survey = cls(paths)
        for segment, path in enumerate(paths):
            survey._read(segment, path.read_bytes())
        survey._choose()
        survey._end()
        survey._find_gaps()
        return survey

    def _note(self, segment: int, line_number: int, cause: str) -> None:
        self._causes[segment, cause].append(line_number)
        self.spoiled.add(segment)

    def _drop(self, found: Survivor, cause: str) -> None:
        self._note(found.segment, found.line_number, cause)

    def _read(self, segment: int, data: bytes) -> None:
        for number, piece in enumerate(salvage.pieces(data)):
            if piece.cause:
                self._note(segment, piece.line_number, piece.cause)
            if piece.was_event:
                self._damaged.append((segment, number))
            if piece.event is None or piece.event.head.seq < 1:
                if piece.event:
                    self._note(segment, piece.line_number, "the event has no place in the chain")
                continue
            head, hash_ = piece.event.head, piece.event.hash
            facts = [decode_fact(raw) for raw in head.facts]
            if not piece.nested and (head.v > FORMAT or None in facts):
                raise UpgradeNeeded(head.seq, f"format {head.v}" if head.v > FORMAT else "a fact")
            if own := [fact for fact in facts if isinstance(fact, BodyRedacted | LogRepaired)]:
                self._announced[hash_] = list(own)
            odd_sum = None if piece.sum == head.sum else piece.sum
            place = (segment, number, piece.line_number)
            self._found.append(
                Survivor(head.seq, hash_, head.prev, head.more, *place, odd_sum, piece.nested)
            )

    def _announcements(self, events: list[Survivor]) -> list[Fact]:
        return [fact for each in events for fact in self._announced.get(each.hash, ())]

    def _choose(self) -> None:
        named = {each.prev for each in self._found if not each.nested}
        for each in sorted(self._found, key=lambda each: -each.seq):
            if each.hash in named:
                named.add(each.prev)
        # An event inside other JSON counts only if a later one vouches for it.
        usable = [each for each in self._found if not each.nested or each.hash in named]
        usable = self._with_valid_bodies(usable)
        self.kept = self._with_valid_bodies(self._one_history(usable))
        latest = (0, 0)
        for each in self.kept:
            if (each.segment, each.piece) < latest:
                self._drop(each, "the line is out of order")
                self.spoiled.add(latest[0])
            latest = max(latest, (each.segment, each.piece))

    def _with_valid_bodies(self, events: list[Survivor]) -> list[Survivor]:
        """A masked body is valid only while the event that announces it is kept."""
        while True:
            facts = self._announcements(events)
            sums = {(fact.target, fact.sum) for fact in facts if isinstance(fact, BodyRedacted)}
            bad = {each for each in events if each.odd_sum and (each.seq, each.odd_sum) not in sums}
            if not bad:
                return events
            for each in bad:
                self._drop(each, BAD_SUM)
                self._damaged.append((each.segment, each.piece))
            events = [each for each in events if each not in bad]

    def _one_history(self, events: list[Survivor]) -> list[Survivor]:
        """Where two histories part, the longer stays, or else the one that stands first."""
        rivals: dict[int, list[Survivor]] = defaultdict(list)
        heirs: dict[str, int] = defaultdict(int)
        for each in sorted(events, key=lambda each: -each.seq):
            rivals[each.seq].append(each)
            heirs[each.prev] = max(heirs[each.prev], heirs[each.hash] + 1)
        kept: list[Survivor] = []
        refused: set[str] = set()
        for seq in sorted(rivals):
            tip = kept[-1].hash if kept else START.hash
            free = [each for each in rivals[seq] if each.prev not in refused]
            best = max(free, key=lambda each: (each.prev == tip, heirs[each.hash]), default=None)
            kept += [best] if best else []
            for each in rivals[seq]:
                if best is None or each.hash != best.hash:
                    refused.add(each.hash)
                    self._drop(each, "the event belongs to another history of this log")
                elif each is not best:
                    self._drop(each, "the line is there twice")
        return kept

    def _end(self) -> None:
        last = max(((each.segment, each.piece) for each in self.kept), default=(0, -1))
        lost = sum(place > last for place in self._damaged)
        while not lost and self.kept and self.kept[-1].more:
            self._drop(self.kept.pop(), "the line is part of a batch that was never finished")
        self.next_seq = self.tip.seq + lost + 1

    def _find_gaps(self) -> None:
        known = {fact for fact in self._announcements(self.kept) if isinstance(fact, LogRepaired)}
        seq, hash_ = START.seq, START.hash
        for each in self.kept:
            if each.seq != seq + 1 or each.prev != hash_:
                gap = LogRepaired(seq, hash_, each.seq, each.prev)
                if gap not in known:
                    self.gaps.append(gap)
                    self._causes[each.segment, self._why(gap, each)].append(each.line_number)
            seq, hash_ = each.seq, each.hash

    def _why(self, gap: LogRepaired, after: Survivor) -> str:
        cause = break_in_chain(gap.last, gap.next)
        begins_segment = not after.piece and int(self.paths[after.segment].stem) == gap.next
        if begins_segment and gap.next > gap.last + 1 and after.segment - 1 not in self.spoiled:
            return f"the segment before this one, or its end, is missing ({cause})"
        return f"before this line, {cause}" if gap.next > gap.last + 1 else cause
