"""The figures of `journal stats` in words, which the command and the page share."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from journal.line import timestamp
from journal.store import Store
from projections.audit.selection import Selection
from projections.audit.stats import Ranking, Stats, stats
from projections.state import State
from server.hooks import hook_failures
from server.text.display import counted, one_line, when

_SOURCES = {
    "agent": "by agents",
    "person": "by people",
    "learn": "by journal learn",
    "import": "imported",
    "sync": "synced",
}


class CutOffs(msgspec.Struct, frozen=True):
    """The hooks on this machine that ran out of time."""

    count: int
    since: str | None
    """Set if the record has dropped failures that may lie in the period: the oldest that it has."""


@dataclass(frozen=True)
class Figure:
    name: str
    count: str
    detail: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    unit: str
    """What each row counts, if anything."""
    ranking: Ranking


@dataclass(frozen=True)
class Overview:
    selection: Selection
    stats: Stats
    cut_offs: CutOffs | None

    @property
    def heading(self) -> str:
        selection, period = self.selection, []
        if selection.since:
            period.append(f"from {when(selection.since)}")
        if selection.until:
            period.append(f"until {when(selection.until)}")
        project = one_line(selection.project_name, 200) or "Every project"
        return f"{project}, {' '.join(period) or 'all time'}"

    @property
    def figures(self) -> list[Figure]:
        written, pushed, votes = self.stats.learnings_written, self.stats.pushed, self.stats.votes
        sources = [f"{count:,} {_SOURCES[source]}" for source, count in written.items() if count]
        of_tokens = "at 4 bytes a token"
        if uncounted := pushed.uncounted_messages:
            of_tokens += f"; leaves out {counted(uncounted, 'message')} with no count"
        messages = counted(pushed.messages, "hook message")
        spent = self.stats.tokens_spent_learning
        of_votes = f"{votes.helped:,} helped, {votes.misled:,} misled"
        return [
            Figure("Sessions", f"{self.stats.sessions:,}"),
            Figure("Learnings written", f"{sum(written.values()):,}", ", ".join(sources)),
            Figure("Notes pushed", f"{pushed.notes:,}", f"in {messages}"),
            Figure("Tokens pushed", f"{pushed.tokens:,}", of_tokens),
            Figure("Tokens spent learning", f"{spent:,}", "sent to a model by journal learn"),
            Figure("Votes", f"{votes.helped + votes.misled:,}", of_votes),
            self._cut_off_figure(),
        ]

    def _cut_off_figure(self) -> Figure:
        name, cut_offs = "Hooks cut off", self.cut_offs
        if cut_offs is None:
            return Figure(name, "-", "this store has no record for that period")
        since = f", since {when(cut_offs.since)}" if cut_offs.since else ""
        return Figure(name, f"{cut_offs.count:,}", f"in all projects on this machine{since}")

    @property
    def tables(self) -> list[Table]:
        has_a_period = self.selection.since or self.selection.until
        unshown = "Not shown in this period" if has_a_period else "Never shown"
        return [
            Table("Shown, most often first", "time", self.stats.most_shown),
            Table(unshown, "", self.stats.never_shown),
            Table("Rules said again after they were shown", "session", self.stats.said_again),
        ]


def overview(state: State, store: Store, selection: Selection, listed: int | None) -> Overview:
    """Each table lists up to `listed` learnings."""
    return Overview(selection, stats(state, selection, listed), _cut_offs(store, selection))


def _cut_offs(store: Store, period: Selection) -> CutOffs | None:
    """None for a copy of a store without its cache, and for a period older than the record."""
    failures = hook_failures.kept(store.folder)
    has_dropped_some = len(failures) >= hook_failures.KEPT
    complete_from = _timestamp(failures[0].at) if has_dropped_some else ""
    is_too_old = period.until is not None and period.until < complete_from
    if is_too_old or not os.path.isdir(store.folder / "cache"):
        return None
    count = sum(failure.cut_off and period.spans(_timestamp(failure.at)) for failure in failures)
    return CutOffs(count, complete_from if complete_from > (period.since or "") else None)


def _timestamp(seconds: float) -> str:
    return timestamp(datetime.fromtimestamp(seconds, UTC))
