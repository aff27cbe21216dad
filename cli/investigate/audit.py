"""`journal audit`."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from cli.common import access, options, output, terminal
from cli.common.terminal import counted, one_line, say
from cli.investigate.narration import had_ended
from cli.maintain import integrity
from journal.files.log import FileLog
from journal.store import Store, find_store
from journal.verification import Report
from projections.audit import report as auditing
from projections.audit.calibration import Calibration
from projections.audit.findings import TITLES, Finding
from projections.audit.report import Audit
from projections.audit.selection import Selection
from projections.cache.lifecycle import past
from projections.snapshot import Snapshot, answer
from server.policy import leaving

_SEQS_LISTED = 6
_RANKED = 10


def audit(
    store: options.Store = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a self-contained page.")
    ] = None,
    open_: Annotated[
        bool, typer.Option("--open", help="Write the page, and open it in a browser.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on any finding too.")] = False,
    against: integrity.CheckpointFile = None,
    workspace: options.Workspace = None,
    ticket: options.Ticket = None,
    outcome: options.TicketOutcome = None,
    since: options.Since = None,
    until: options.Until = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=0, help="Print N findings of a kind; 0 for all.")
    ] = 10,
    private: Annotated[
        bool, typer.Option("--private", help="Put your private learnings in the saved page.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Check the log's integrity, then list what its tickets did wrong or left undone.

    The filters choose tickets; integrity is always that of the whole log. Only broken integrity
    exits 1, unless --strict.

    \b
    Examples:
      journal audit --open
      journal audit --store ./copy-of-the-store
      journal audit --workspace . --since 7d --html audit.html
    """
    outcome = options.choice("--outcome", outcome, *options.OUTCOMES)
    first = options.time_of(since) if since else None
    last = options.time_of(until, end=True) if until else None
    given = {
        "workspace": workspace,
        "ticket": ticket,
        "outcome": outcome,
        "since": first,
        "until": last,
    }
    found = find_store(store)
    is_saved = html is not None and not open_
    if open_ and not html:
        html = output.default_page()
    if html:
        output.check(found, html)
    report = integrity.verified(store, against)

    def audited(view: Snapshot) -> tuple[Audit, list[str], str]:
        view = access.for_the_user(found, view)
        place = access.workspace_in(view.state, workspace, store) if workspace else None
        projects, name = (place.linked, place.project_path) if place else (None, "")
        id_ = access.item_named(view.state, ticket, "ticket").id if ticket else None
        selection = Selection(projects, id_, outcome, first, last, name)
        done = auditing.audit(view.state, selection)
        coverage = _coverage(report)
        # The replay stops at the damage that the report has named already.
        others = [each for each in view.warnings if not (coverage and f"{report.problem}" in each)]
        if not html:
            return done, [*coverage, *others], ""
        from cli.investigate.page import Heading, render
        from cli.memory.stats import summary

        option = f" --store {shlex.quote(found.label)}" if store else ""
        read_only = _why_read_only(found, report)
        heading = Heading(found.label, option, read_only, given, report, coverage, others)
        state, on_the_page = view.state, done
        if is_saved:  # It may be passed on.
            visible, root = access.visible_in(state, found), place.root if place else ""
            own_seqs = selection.own_seqs(state)
            state = leaving.for_a_saved_page(visible, root, own_seqs, with_own=private)
            on_the_page = auditing.audit(state, selection)
        counts = summary(state, found, selection, _RANKED)
        return done, [*coverage, *others], render(state, on_the_page, counts, selection, heading)

    with terminal.progress("Replaying") as progress:
        # A cache built before the damage would reach past it.
        valid = None if report.ok else past(report.last)
        done, warnings, page = answer(found, audited, until=valid, progress=progress)
    if as_json:
        terminal.say_json(_as_json(report, done, warnings))
    else:
        _say(report, done, warnings, limit)
    if html:
        with output.created(html) as file:
            file.write(page)
        terminal.note(f"The page is in {html}")
        if is_saved and not private:
            terminal.note("Private learnings are placeholders there. --private puts yours in.")
        if open_:
            output.open_in_browser(html)
    if not report.ok or (strict and (done.findings or warnings)):
        raise typer.Exit(1)


def _why_read_only(store: Store, report: Report) -> str:
    """Why a command that writes would fail on this store, if it would."""
    if isinstance(store.log, FileLog) and store.log.bare:
        return (
            "This page was made from a log folder, which can only be read. To change a learning, "
            "run journal learnings on the store that the log came from."
        )
    return "Nothing can be changed until journal repair has fixed the log." if report.where else ""


def _coverage(report: Report) -> list[str]:
    if report.where is None:
        return []
    return [f"This audit covers the events up to seq {report.last}, where the damage begins."]


def _as_json(report: Report, done: Audit, warnings: list[str]) -> dict[str, Any]:
    return {
        "integrity": report,
        "warnings": warnings,
        "tickets": done.counts,
        "reverted": done.reverted,
        "participants": done.activity.participants,
        "interventions": done.activity.turns,
        "findings": done.findings,
        "calibration": done.calibration,
    }


def _say(report: Report, done: Audit, warnings: list[str], limit: int) -> None:
    integrity.say_report(report)
    for warning in warnings:
        terminal.paragraph(warning)
    counts = done.counts
    total, imported = counts.pop("total"), counts.pop("imported")
    endings = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    if done.reverted:
        endings += f" ({had_ended(done.reverted)})"
    say(f"\n{counted(total, 'ticket')}{': ' if endings else ''}{endings}.")
    if imported:
        say(f"{imported} of them came by import, and are not judged.")
    if people := done.activity.participants:
        terminal.table(
            ["USER", "CLIENT", "EVENTS", "TICKETS", "REFUSED", "REVERTS", "LEARNINGS CHANGED"],
            [
                [p.user, p.client, p.events, p.tickets, p.refused, p.reverts, p.learnings_changed]
                for p in people
            ],
        )
    for kind, count in Counter(each.kind for each in done.findings).items():
        say(f"\n{TITLES[kind]} ({count})", bold=True)
        for finding in [each for each in done.findings if each.kind == kind][: limit or None]:
            _say_finding(finding)
        if limit and count > limit:
            say(f"  and {count - limit} older; --limit 0 lists them all.")
    _say_calibration(done.calibration)
    say(f"\n{counted(len(done.findings), 'finding')}.")


def _say_finding(finding: Finding) -> None:
    seqs = ", ".join(map(str, finding.seqs[-_SEQS_LISTED:]))
    session = f"session {finding.session[:8]}" if finding.session else "no ticket"
    who = f"{finding.ticket[:8] if finding.ticket else session} by {finding.by}"
    say(f"  {one_line(f'{who}: {finding.task}' if finding.task else who, 98)}")
    say(f"    {one_line(f'seq {seqs}: {finding.message}', 200)}")


def _say_calibration(of: Calibration) -> None:
    if not of.tickets:
        return
    say(f"\nStated confidence against outcomes (Brier score {of.brier})", bold=True)
    terminal.table(
        ["CONFIDENCE", "TICKETS", "STATED", "SUCCEEDED"],
        [
            [f"{b.low:.1f} to {b.high:.1f}", b.tickets, f"{b.confidence:.0%}", f"{b.succeeded:.0%}"]
            for b in of.bands
        ],
    )
