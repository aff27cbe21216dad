"""`journal audit`."""

import shlex
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from cli.common import access, options, output, terminal
from cli.common.terminal import say
from cli.investigate import filters
from cli.maintain import integrity
from journal.line import short_id
from journal.store import find_store
from journal.verification import Report
from projections.audit.calibration import Calibration
from projections.audit.findings import TITLES, Finding
from projections.audit.report import Audit
from projections.audit.report import audit as audit_of
from projections.audit.selection import Selection
from projections.cache.lifecycle import past
from projections.snapshot import Snapshot, answer
from projections.state import State
from server.policy import leaving
from server.text import verification
from server.text.display import counted, one_line

_SEQS_LISTED = 6


class _Result(NamedTuple):
    audit: Audit
    warnings: list[str]
    page: str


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
    period, journal = filters.period(since, until), find_store(store)
    is_for_others = html is not None and not open_
    if open_ and not html:
        html = output.default_page()
    if html:
        output.check(journal, html)
    report = integrity.verified(store, against)
    coverage = _coverage(report)

    def examine(view: Snapshot) -> _Result:
        state = access.for_the_user(journal, view).state
        selection = replace(
            filters.selection(state, store, workspace, period),
            ticket=access.item_named(state, ticket, "ticket").id if ticket else None,
            outcome=outcome,
        )
        audited = audit_of(state, selection)
        # The replay stops at the damage that the report has named already.
        others = [text for text in view.warnings if not (coverage and str(report.problem) in text)]
        if not html:
            return _Result(audited, coverage + others, "")
        from server.audit import page

        heading = page.Heading(
            store_option=f" --store {shlex.quote(journal.label)}" if store else "",
            filters={"workspace": workspace, "ticket": ticket, "outcome": outcome}
            | period._asdict(),
            integrity=report,
            remarks=verification.remarks(report),
            coverage=coverage,
            warnings=others,
        )
        on_the_page = audited
        if is_for_others:
            state = _for_others(state, store, workspace, selection, with_private=private)
            on_the_page = audit_of(state, selection)
        text = page.render(state, journal, on_the_page, selection, heading)
        return _Result(audited, coverage + others, text)

    with terminal.progress("Replaying") as progress:
        # A cache built before the damage would reach past it.
        valid = None if report.ok else past(report.last)
        result = answer(journal, examine, until=valid, progress=progress)
    if as_json:
        terminal.say_json(_as_json(report, result.audit, result.warnings))
    else:
        _say(report, result.audit, result.warnings, limit)
    if html:
        with output.created(html) as file:
            file.write(result.page)
        terminal.note(f"The page is in {html}")
        if is_for_others and not private:
            terminal.note("Private learnings are placeholders there. --private puts yours in.")
        if open_:
            output.open_in_browser(html)
    if not report.ok or (strict and (result.audit.findings or result.warnings)):
        raise typer.Exit(1)


def _for_others(
    state: State,
    store: str | None,
    workspace: str | None,
    selection: Selection,
    *,
    with_private: bool,
) -> State:
    """The state with placeholders for what a page that is passed on must not hold."""
    root = access.workspace_in(state, workspace, store).root if workspace else ""
    visible = access.visible_in(state, find_store(store))
    return leaving.for_a_saved_page(visible, root, selection.own_seqs(state), with_own=with_private)


def _coverage(report: Report) -> list[str]:
    if report.where is None:
        return []
    return [f"This audit covers the events up to seq {report.last}, where the damage begins."]


def _as_json(report: Report, audited: Audit, warnings: list[str]) -> dict[str, Any]:
    return {
        "integrity": report,
        "warnings": warnings,
        "tickets": audited.counts,
        "reverted": audited.reverted,
        "participants": audited.activity.participants,
        "interventions": audited.activity.turns,
        "findings": audited.findings,
        "calibration": audited.calibration,
    }


def _say(report: Report, audited: Audit, warnings: list[str], limit: int) -> None:
    integrity.say_report(report)
    for warning in warnings:
        terminal.paragraph(warning)
    _say_tickets(audited)
    _say_participants(audited)
    _say_findings(audited.findings, limit)
    _say_calibration(audited.calibration)
    say(f"\n{counted(len(audited.findings), 'finding')}.")


def _say_tickets(audited: Audit) -> None:
    counts = audited.counts
    total, imported = counts.pop("total"), counts.pop("imported")
    sentence = counted(total, "ticket")
    if total:
        sentence += ": " + ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    if audited.reverted:
        sentence += f" ({audited.reverted_in_words})"
    say(f"\n{sentence}.")
    if imported:
        say(f"{imported} of them came by import, and are not judged.")


def _say_participants(audited: Audit) -> None:
    headings = ["USER", "CLIENT", "EVENTS", "TICKETS", "REFUSED", "REVERTS", "LEARNINGS CHANGED"]
    rows = [
        [who.user, who.client, who.events, who.tickets, who.refused, who.reverts,
         who.learnings_changed]
        for who in audited.activity.participants
    ]  # fmt: skip
    if rows:
        terminal.table(headings, rows)


def _say_findings(findings: list[Finding], limit: int) -> None:
    by_kind = defaultdict(list)
    for finding in findings:
        by_kind[finding.kind].append(finding)
    for kind, of_the_kind in by_kind.items():
        say(f"\n{TITLES[kind]} ({len(of_the_kind)})", bold=True)
        listed = of_the_kind[: limit or None]
        for finding in listed:
            _say_finding(finding)
        if older := len(of_the_kind) - len(listed):
            say(f"  and {older} older; --limit 0 lists them all.")


def _say_finding(finding: Finding) -> None:
    if finding.ticket:
        run = short_id(finding.ticket)
    else:
        run = f"session {short_id(finding.session)}" if finding.session else "no ticket"
    task = f": {finding.task}" if finding.task else ""
    seqs = ", ".join(map(str, finding.seqs[-_SEQS_LISTED:]))
    say(f"  {one_line(f'{run} by {finding.by}{task}', 98)}")
    say(f"    {one_line(f'seq {seqs}: {finding.message}', 200)}")


def _say_calibration(calibration: Calibration) -> None:
    if not calibration.tickets:
        return
    say(f"\nStated confidence against outcomes (Brier score {calibration.brier})", bold=True)
    rows = [
        [f"{band.low:.1f} to {band.high:.1f}", band.tickets, f"{band.confidence:.0%}",
         f"{band.succeeded:.0%}"]
        for band in calibration.bands
    ]  # fmt: skip
    terminal.table(["CONFIDENCE", "TICKETS", "STATED", "SUCCEEDED"], rows)
