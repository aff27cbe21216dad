"""`journal stats`, and the words that the audit page shares with it."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

import msgspec
import typer

from cli.common import access, options, terminal
from cli.common.terminal import counted, one_line, say
from journal.line import timestamp
from journal.store import Store, find_store
from projections.audit import stats as counting
from projections.audit.selection import Selection
from projections.audit.stats import Ranking, Stats
from projections.state import State
from server.hooks import hook_failures
from server.hooks.hook_failures import CUT_OFF

LISTED = 5
_SOURCES = {
    "agent": "by agents",
    "person": "by people",
    "learn": "by journal learn",
    "import": "imported",
    "sync": "synced",
}


class CutOffs(msgspec.Struct, frozen=True):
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
class Summary:
    selection: Selection
    stats: Stats
    cut_offs: CutOffs | None

    @property
    def heading(self) -> str:
        of = self.selection
        times = [
            f"{word} {terminal.when(ts)}"
            for word, ts in (("from", of.since), ("until", of.until))
            if ts
        ]
        return (
            f"{one_line(of.project_name, 200) or 'Every project'}, {' '.join(times) or 'all time'}"
        )

    @property
    def figures(self) -> list[Figure]:
        of, pushed = self.stats, self.stats.pushed
        sources = (f"{n:,} {_SOURCES[source]}" for source, n in of.learnings_written.items() if n)
        tokens = "at 4 bytes a token"
        if pushed.uncounted_messages:
            tokens += f"; leaves out {counted(pushed.uncounted_messages, 'message')} with no count"
        votes = f"{of.votes.helped:,} helped, {of.votes.misled:,} misled"
        return [
            Figure("Sessions", f"{of.sessions:,}"),
            Figure(
                "Learnings written", f"{sum(of.learnings_written.values()):,}", ", ".join(sources)
            ),
            Figure(
                "Notes pushed",
                f"{pushed.notes:,}",
                f"in {counted(pushed.messages, 'hook message')}",
            ),
            Figure("Tokens pushed", f"{pushed.tokens:,}", tokens),
            Figure(
                "Tokens spent learning",
                f"{of.tokens_spent_learning:,}",
                "sent to a model by journal learn",
            ),
            Figure("Votes", f"{of.votes.helped + of.votes.misled:,}", votes),
            self._cut_offs(),
        ]

    def _cut_offs(self) -> Figure:
        if (found := self.cut_offs) is None:
            return Figure("Hooks cut off", "-", "this store has no record for that period")
        since = f", since {terminal.when(found.since)}" if found.since else ""
        return Figure(
            "Hooks cut off", f"{found.count:,}", f"in all projects on this machine{since}"
        )

    @property
    def tables(self) -> list[Table]:
        of, whole = self.stats, not (self.selection.since or self.selection.until)
        return [
            Table("Shown, most often first", "time", of.most_shown),
            Table("Never shown" if whole else "Not shown in this period", "", of.never_shown),
            Table("Rules said again after they were shown", "session", of.said_again),
        ]


def summary(state: State, store: Store, selection: Selection, listed: int | None) -> Summary:
    return Summary(selection, counting.stats(state, selection, listed), _cut_offs(store, selection))


def _cut_offs(store: Store, period: Selection) -> CutOffs | None:
    """None for a copy of a store without its cache, and for a period older than the record."""
    failures = [
        (timestamp(datetime.fromtimestamp(each.at, UTC)), each.cause)
        for each in hook_failures.kept(store.folder)
    ]
    complete_from = failures[0][0] if len(failures) >= hook_failures.KEPT else ""
    too_old = period.until is not None and period.until < complete_from
    if too_old or not os.path.isdir(store.folder / "cache"):
        return None
    count = sum(period.spans(ts) and cause.startswith(CUT_OFF) for ts, cause in failures)
    return CutOffs(count, complete_from if complete_from > (period.since or "") else None)


def stats(
    store: options.Store = None,
    workspace: options.Project = None,
    all_projects: options.AllProjects = False,
    since: options.Since = None,
    until: options.Until = None,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit",
            "-n",
            min=0,
            max=10**9,
            help=f"N learnings in each list; 0 for all. Default: {LISTED}, or all with --json.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Count what this project's memory wrote, showed and cost.

    \b
    Examples:
      journal stats --since 30d
      journal stats --all-projects --json
    """
    if workspace and all_projects:
        raise typer.BadParameter("--workspace cannot go with --all-projects.")
    first = options.time_of(since) if since else None
    last = options.time_of(until, end=True) if until else None
    if first and last and first > last:
        raise typer.BadParameter("--since is after --until.")
    listed = (None if as_json else LISTED) if limit is None else limit or None
    found = find_store(store)

    def counted_in(state: State) -> Summary:
        place = None if all_projects else access.workspace_in(state, workspace or ".", store)
        projects, name = (place.linked, place.project_path) if place else (None, "")
        selection = Selection(projects, since=first, until=last, project_name=name)
        return summary(state, found, selection, listed)

    if store or found.log.exists():
        done = access.ask(store, lambda view: counted_in(view.state))
    else:  # Nothing has happened yet, which is no error.
        done = access.with_state(store, counted_in)
    if as_json:
        about = {"project": done.selection.project_name or None, "since": first, "until": last}
        fields = msgspec.structs.asdict(done.stats)
        terminal.say_json(about | fields | {"hooks_cut_off": done.cut_offs})
    else:
        _say(done)


def _say(done: Summary) -> None:
    say(f"{done.heading}\n", bold=True)
    names = max(len(each.name) for each in done.figures)
    counts = max(len(each.count) for each in done.figures)
    for each in done.figures:
        say(f"{each.name:<{names}}  {each.count:>{counts}}  {each.detail}".rstrip())
    for table in done.tables:
        rows = table.ranking.learnings
        say(f"\n{table.title} ({table.ranking.total:,})", bold=True)
        cells = [counted(row.count, table.unit) + "  " if table.unit else "" for row in rows]
        for row, cell in zip(rows, cells, strict=True):
            status = "" if row.status == "live" else f"({row.status}) "
            start = f"  {one_line(row.learning_id[:8])}  {cell:<{max(map(len, cells))}}{status}"
            say(start + one_line(row.learning, 100 - len(start)))
        if more := table.ranking.total - len(rows):
            say(f"  and {more:,} more; --limit 0 lists them all.")
