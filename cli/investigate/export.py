"""`journal export`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from cli.common import access, options, output, privacy, terminal
from cli.investigate import filters, history
from journal.errors import LogDamaged
from journal.line import Event
from journal.store import find_store
from projections.audit.diagram import diagram, made_by
from server.audit import formats
from server.refusal import Failure

_WRITERS = {"jsonl": formats.json_lines, "csv": formats.spreadsheet, "markdown": formats.markdown}
_FORMATS = (*_WRITERS, "mermaid")
_BY_SUFFIX = {".csv": "csv", ".md": "markdown", ".mmd": "mermaid"}
_MERMAID_ARROWS = 500


def export(
    store: options.Store = None,
    form: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="|".join(_FORMATS),
            help="Default: by the output's suffix (.csv, .md, .mmd), else jsonl.",
        ),
    ] = None,
    to: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")
    ] = None,
    workspace: options.Workspace = None,
    ticket: options.Ticket = None,
    tool: options.Tool = None,
    outcome: options.Outcome = None,
    since: options.Since = None,
    until: options.Until = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=0, help="The newest N events. Default: all.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Write events as JSON Lines, CSV or Markdown, or their thoughts as a Mermaid graph.

    \b
    Examples:
      journal export --since 7d -o week.csv
      journal export --ticket 3f2a --format mermaid
    """
    form = options.choice("--format", form, *_FORMATS)
    if as_json and form not in (None, "jsonl"):
        raise typer.BadParameter(f"--json cannot go with --format {form}.")
    if to and not (form or as_json):
        form = _BY_SUFFIX.get(to.suffix.lower())
    journal = find_store(store)
    source, period = journal.existing_log(), filters.period(since, until)
    if to:
        output.check(journal, to)
    chosen = filters.of_events(
        store, workspace=workspace, ticket=ticket, tool=tool, outcome=outcome, within=period
    )
    damage: list[LogDamaged] = []
    events = _up_to_the_damage(history.listed(source, chosen, limit, follow=False), damage)
    events = map(privacy.as_shown_to_the_user(journal), events)
    pieces = _graph(events, store) if form == "mermaid" else _WRITERS[form or "jsonl"](events)
    with output.created(to) if to else nullcontext(sys.stdout) as file:
        file.writelines(pieces)
    if damage:
        raise Failure(f"{damage[0]} The export ends before the damage.")


def _up_to_the_damage(events: Iterable[Event], damage: list[LogDamaged]) -> Iterator[Event]:
    """End quietly where the log is damaged, and put the error in `damage`."""
    try:
        yield from events
    except LogDamaged as error:
        damage.append(error)


def _graph(events: Iterable[Event], store: str | None) -> Iterator[str]:
    """The thoughts that these events made, in Mermaid."""
    seqs = [event.head.seq for event in events]
    graph = access.ask(store, lambda view: diagram(view.state, made_by(view.state, seqs)))
    if not graph.vertices:
        terminal.note("These events hold no thought, so the graph is empty.")
    if len(graph.arrows) > _MERMAID_ARROWS:
        terminal.note(f"Mermaid draws {_MERMAID_ARROWS} links by default; narrow it with --ticket.")
    return formats.mermaid(graph)
