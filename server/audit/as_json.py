"""The JSON of `blame` and `impact`, which has tickets and sessions under separate keys."""

from collections.abc import Sequence
from typing import Any

from projections.audit.blame import Author, Line
from projections.audit.changes import Touched
from projections.audit.impact import Impact, Reached
from projections.audit.runs import ids_of
from projections.systems.work import Run
from server.audit.asked import Asked
from server.audit.blaming import Explained
from server.audit.review import Aftermath, Holding, Review

Json = dict[str, Any]


def _by_kind(runs: Sequence[Run], tickets: str = "tickets", sessions: str = "sessions") -> Json:
    """The runs' ids under two keys."""
    return {tickets: ids_of("ticket", runs), sessions: ids_of("session", runs)}


def blame(explained: Explained) -> Json:
    blame = explained.blame
    authors = [
        (author, _author(author) | asked(explained.asked[author.run])) for author in blame.authors
    ]
    return {
        "lines": [_line(line) for line in blame.lines],
        "total": len(ids_of("ticket", blame.runs)),
        "total_sessions": len(ids_of("session", blame.runs)),
        "tickets": [fields for author, fields in authors if author.ticket],
        "sessions": [fields for author, fields in authors if not author.ticket],
        **_by_kind(blame.withdrawn, "withdrawn", "withdrawn_sessions"),
        **_by_kind(blame.unrecorded, "unrecorded", "unrecorded_sessions"),
    }


def asked(asked: Asked) -> Json:
    return {"asked": asked.turns, "without_transcript": asked.without_transcript}


def _line(line: Line) -> Json:
    return {
        "path": line.path,
        "number": line.number,
        "text": line.text,
        "commit": line.commit,
        "basis": line.basis,
        **_by_kind(line.writers),
        **_by_kind(line.earlier, "earlier", "earlier_sessions"),
        "uncertain": line.uncertain,
    }


def _author(author: Author) -> Json:
    fields = {
        author.run.kind: author.run.id,
        "by": author.opening.by,
        "opened": author.opening.ts,
        "lines": author.lines,
        "share": author.share,
        "shares_with": author.shares_with,
        "repeated_by": author.repeated_by,
        "shown": author.shown,
        "learnings": author.learnings,
    }
    if author.ticket is None:
        return fields | {"uncertain": author.uncertain, "imported": author.opening.is_imported}
    return fields | {
        "task": author.opening.task,
        "status": author.ticket.status,
        "outcome": author.ticket.outcome,
        "sessions": author.sessions,
    }


def impact(impact: Impact, aftermath: Aftermath) -> Json:
    tickets = impact.of_kind("ticket")
    return {
        "item": impact.item,
        "set_aside": impact.set_aside,
        "namesakes": impact.namesakes,
        "total": len(tickets),
        "direct": sum(ticket.depth == 1 for ticket in tickets),
        "endings": impact.endings,
        "live_learnings": impact.live_learnings,
        "outside_tickets": impact.outside_tickets,
        "same_text": impact.same_text,
        "described": sum(ticket.opening is not None for ticket in tickets),
        "tickets": [_reached(ticket) for ticket in tickets],
        "sessions": [_reached(session) for session in impact.of_kind("session")],
        "files": [_touched(file) for file in aftermath.files],
        "unrecorded": ids_of("ticket", aftermath.never_closed),
        **_by_kind(aftermath.incomplete, "incomplete", "incomplete_sessions"),
        "review": _review(aftermath.review) if aftermath.review else None,
    }


def _reached(reached: Reached) -> Json:
    opening = reached.opening
    fields = {
        reached.run.kind: reached.run.id,
        "depth": reached.depth,
        "via": reached.via,
        "via_ticket": None,
        "via_session": None,
        "seq": reached.seq,
        "by": opening.by if opening else None,
        "learning": reached.learning,
        "learnings": reached.learnings,
        "set_aside": reached.set_aside,
    }
    if reached.via_run:
        fields[f"via_{reached.via_run.kind}"] = reached.via_run.id
    if reached.run.kind == "session":
        return fields | {"tickets": reached.tickets, "subagent": reached.subagent}
    return fields | {
        "task": opening.task if opening else None,
        "status": reached.status,
        "outcome": reached.outcome,
        "inferred": reached.inferred,
        "after_learning": reached.after_learning,
        "learning_standing": reached.learning_status,
    }


def _touched(file: Touched) -> Json:
    return {
        "project": file.project,
        "workspace": file.workspace,
        "path": file.path,
        **_by_kind(file.runs),
        "unrecorded": file.unrecorded,
    }


def _review(review: Review) -> Json:
    return {
        "checkout": review.checkout,
        "commits": [_holding(holding) for holding in review.commits],
        "unchecked": review.unchecked,
    }


def _holding(holding: Holding) -> Json:
    return {
        "commit": holding.commit,
        "subject": holding.subject,
        "path": holding.path,
        "lines": holding.lines,
        **_by_kind(holding.runs),
    }
