"""`journal stats`."""

from typing import Annotated

import msgspec
import typer

from cli.common import access, options, terminal
from cli.common.terminal import say
from cli.investigate import filters
from journal.line import short_id
from journal.store import find_store
from projections.state import State
from server.audit.stats import Overview, Table, overview
from server.text.display import counted, one_line

_LISTED = 5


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
            help=f"N learnings in each list; 0 for all. Default: {_LISTED}, or all with --json.",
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
    period = filters.period(since, until)
    if period.since and period.until and period.since > period.until:
        raise typer.BadParameter("--since is after --until.")
    if limit is None:
        limit = 0 if as_json else _LISTED
    journal, project = find_store(store), None if all_projects else workspace or "."

    def count(state: State) -> Overview:
        selection = filters.selection(state, store, project, period)
        return overview(state, journal, selection, limit or None)

    if store or journal.log.exists():
        counts = access.ask(store, lambda view: count(view.state))
    else:  # Nothing has happened yet, which is no error.
        counts = access.with_state(store, count)
    if as_json:
        about = {"project": counts.selection.project_name or None, **period._asdict()}
        fields = msgspec.structs.asdict(counts.stats)
        terminal.say_json(about | fields | {"hooks_cut_off": counts.cut_offs})
    else:
        _say(counts)


def _say(counts: Overview) -> None:
    say(f"{counts.heading}\n", bold=True)
    name_width = max(len(figure.name) for figure in counts.figures)
    count_width = max(len(figure.count) for figure in counts.figures)
    for figure in counts.figures:
        row = f"{figure.name:<{name_width}}  {figure.count:>{count_width}}  {figure.detail}"
        say(row.rstrip())
    for table in counts.tables:
        _say_table(table)


def _say_table(table: Table) -> None:
    rows = table.ranking.learnings
    say(f"\n{table.title} ({table.ranking.total:,})", bold=True)
    cells = [counted(row.count, table.unit) + "  " if table.unit else "" for row in rows]
    width = max(map(len, cells), default=0)
    for row, cell in zip(rows, cells, strict=True):
        status = "" if row.status == "live" else f"({row.status}) "
        start = f"  {one_line(short_id(row.learning_id))}  {cell:<{width}}{status}"
        say(start + one_line(row.learning, 100 - len(start)))
    if more := table.ranking.total - len(rows):
        say(f"  and {more:,} more; --limit 0 lists them all.")
