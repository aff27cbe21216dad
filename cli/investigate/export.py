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
from projections.audit.diagram import Diagram, diagram, made_by
from projections.snapshot import Snapshot
from server.audit import formats

_FORMATS = ("jsonl", "csv", "markdown", "mermaid")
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
    implied = _BY_SUFFIX.get(to.suffix.lower()) if to and not as_json else None
    found = find_store(store)
    source = found.existing_log()
    if to:
        output.check(found, to)
    chosen = filters.build(
        store,
        workspace=workspace,
        ticket=ticket,
        tool=tool,
        outcome=outcome,
        since=since,
        until=until,
    )
    damage: list[LogDamaged] = []
    events = _valid(history.listed(source, chosen, limit, follow=False), damage)
    events = map(privacy.as_shown_to_the_user(found), events)
    pieces = _pieces(form or implied or "jsonl", events, store)
    with output.created(to) if to else nullcontext(sys.stdout) as file:
        file.writelines(pieces)
    if damage:
        raise terminal.Failure(f"{damage[0]} The export ends before the damage.")


def _valid(events: Iterable[Event], damage: list[LogDamaged]) -> Iterator[Event]:
    try:
        yield from events
    except LogDamaged as found:
        damage.append(found)


def _pieces(form: str, events: Iterable[Event], store: str | None) -> Iterator[str]:
    if form != "mermaid":
        writers = {"csv": formats.spreadsheet, "markdown": formats.markdown}
        return writers.get(form, formats.json_lines)(events)
    seqs = [event.head.seq for event in events]

    def drawn(view: Snapshot) -> Diagram:
        return diagram(view.state, made_by(view.state, seqs))

    graph = access.ask(store, drawn)
    if not graph.vertices:
        terminal.note("These events hold no thought, so the graph is empty.")
    if len(graph.arrows) > _MERMAID_ARROWS:
        terminal.note(f"Mermaid draws {_MERMAID_ARROWS} links by default; narrow it with --ticket.")
    return formats.mermaid(graph)
