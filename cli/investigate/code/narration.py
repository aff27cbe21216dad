"""Lines, files and commits, as text for a terminal."""

from collections import Counter, defaultdict
from itertools import groupby

from cli.common import terminal
from cli.common.terminal import counted, one_line, paragraph, say
from cli.investigate import narration
from cli.investigate.code.review import Review
from projections.audit.blame import Author, Blame, Line, SessionAuthor, TicketAuthor
from projections.audit.changes import Touched, Work

_LISTED = 30
_SHOWN = 5


def _ids(tickets: "list[str] | tuple[str, ...]", joint: str = ", ") -> str:
    more = f" and {len(tickets) - 10} more" if len(tickets) > 10 else ""
    return joint.join(one_line(id_[:8]) for id_ in tickets[:10]) + more


def _ranges(numbers: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda e: e[1] - e[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _runs(tickets: list[str], sessions: list[str]) -> str:
    return ", ".join(filter(None, [_ids(tickets), f"session {_ids(sessions)}" * bool(sessions)]))


def _verdict(line: Line) -> str:
    if not (line.tickets or line.sessions):
        return "trivial" if line.basis == "trivial" else "unknown"
    doubt = ("" if line.basis == "content" else "?") + "~" * line.uncertain
    rivals = line.sessions if len(line.sessions) > 1 else ()
    return _ids((*line.tickets, *rivals) if line.tickets else line.sessions, " or ") + doubt


def say_blame(blame: Blame, *, each_line: bool) -> None:
    if each_line:
        width = max(len(_verdict(line)) for line in blame.lines)
        for line in blame.lines:
            lead = f"{line.number:>5}  {_verdict(line):<{width}}  {(line.commit or '')[:8]:<8}  "
            say((lead + line.text.expandtabs(4)[:200]).rstrip())
        say()
    for author in blame.tickets:
        _say_ticket(author)
    for agent in blame.sessions:
        _say_session(agent)
    for sentence in _doubts(blame, each_line):
        paragraph(sentence)
    if withdrawn := _runs(blame.withdrawn, blame.withdrawn_sessions):
        say(
            f"Warning: what stood behind {withdrawn} has since been withdrawn.",
            colour="red",
        )
    for listed, total, noun in (
        (blame.tickets, blame.total, "tickets"),
        (blame.sessions, blame.total_sessions, "sessions"),
    ):
        if len(listed) < total:
            terminal.note(f"{len(listed)} of {total} {noun}; --json lists them all.")


def _say_ticket(author: TicketAuthor) -> None:
    status = None if author.status == "closed" else author.status
    about = [author.outcome, status, f"by {author.by}", terminal.when(author.opened)]
    about.append(f"in session {_ids(author.sessions)}" if author.sessions else None)
    say(one_line(f"{author.ticket[:8]} {', '.join(filter(None, about))}", 200), bold=True)
    say(f"  {one_line(f'task: {author.task}', 98)}")
    _say_author(author, author.ticket, {})


def _say_session(author: SessionAuthor) -> None:
    heading = f"{author.session[:8]} session, by {author.by}, {terminal.when(author.opened)}"
    say(one_line(heading), bold=True)
    _say_author(author, author.session, author.uncertain)


def _say_author(author: Author, id_: str, uncertain: dict[str, list[int]]) -> None:
    for path, numbers in list(author.lines.items())[:_LISTED]:
        doubt = f" (uncertain: {_ranges(uncertain[path])})" if path in uncertain else ""
        say(f"  {one_line(f'lines: {path}:{_ranges(numbers)}{doubt}', 400)}")
    if len(author.lines) > _LISTED:
        say(f"  and in {len(author.lines) - _LISTED} more files")
    if not author.lines:
        say("  lines: it made a change here, but no line is recognised as its own")
    if author.shares_with:
        say(f"  only a candidate: it was open in one checkout with {_ids(author.shares_with)}")
    if author.repeated_by:
        say(
            f"  the same lines were later written, merged or restored by {_ids(author.repeated_by)}"
        )
    listed = max(_SHOWN, sum(each.status != "live" for each in author.shown))
    for item in author.shown[:listed]:
        narration.say_mention("  shown ", item, "    ")
    if len(author.shown) > listed:
        say(f"  shown {len(author.shown) - listed} more: journal why {_ids([id_])}")
    if not author.shown:
        say("  shown nothing")
    for item in author.learnings[-_SHOWN:]:
        narration.say_mention("  saved ", item, "    ")
    if len(author.learnings) > _SHOWN:
        say(f"  saved {len(author.learnings) - _SHOWN} more: journal why {_ids([id_])}")
    say()


def _doubts(blame: Blame, each_line: bool) -> list[str]:
    tally = Counter(line.basis for line in blame.lines)
    found = tally["content"] + tally["text"]
    sentences = []
    if tally["none"]:
        sentences.append(
            f"No ticket or session is known for {tally['none']} of "
            f"{counted(tally['none'] + found, 'non-trivial line')}."
        )
    elif not (blame.tickets or blame.sessions):
        sentences.append(
            "A trivial line proves nothing alone. Ask about the lines around it."
            if blame.lines and each_line
            else "No ticket or session is known, and there is no line to tell one by."
        )
    if each_line and (tally["text"] or tally["neighbours"]):
        sentences.append(
            "A ? marks a line known by its text alone, or only by the lines around it."
        )
    if each_line and any(line.uncertain for line in blame.lines):
        sentences.append(
            "A ~ marks a line that no edit tool wrote: it appeared during a turn that ran a shell "
            "command."
        )
    if unrecorded := _runs(blame.unrecorded, blame.unrecorded_sessions):
        sentences.append(
            "Still open here, reverted while open, or with no record of its lines in the file: "
            f"{unrecorded}."
        )
    return sentences


def say_work(work: Work | None, *, full: bool) -> None:
    if work is None:
        return
    where = [
        f"branch {work.branch}" if work.branch else "no branch",
        f"opened at {work.opened_on[:8]}" if work.opened_on else None,
        f"closed at {work.closed_on[:8]}" if work.closed_on else None,
    ]
    if work.branch or work.opened_on or work.closed_on or not work.files:
        say(one_line(f"Its checkout: {', '.join(filter(None, where))}.", 200))
    if work.commits:
        paragraph(f"Its commits: {', '.join(one_line(each[:8]) for each in work.commits)}.")
    if not work.files:
        say("It changed no file." if work.complete else "Its changes are not on record.")
        return
    say(f"It changed {counted(len(work.files) + work.more_files, 'file')}:")
    listed = work.files[: None if full else _LISTED]
    for file in listed:
        about = [
            "deleted" if file.deleted else None,
            f"was {file.was}" if file.was else None,
            "lines not recorded" if file.lines is None else None,
            f"{counted(file.lines, 'line')} added" if file.lines else None,
            "uncertain" if file.uncertain else None,
        ]
        said = one_line(", ".join(filter(None, about)), 200)
        say(f"  {one_line(file.path, 200)}  {said}".rstrip())
    if len(listed) < len(work.files):
        say(f"  and {len(work.files) - len(listed)} more; --full lists them")
    if work.more_files:
        say(f"  and {work.more_files} past the limit, which are not on record")
    if not work.complete:
        say("Some of its changes are not on record.")


def say_gaps(never_closed: list[str], incomplete: list[str]) -> None:
    for tickets, why in (
        (never_closed, "Never closed, so what they changed is"),
        (incomplete, "Over a limit, or closed from elsewhere, so some of what they changed is"),
    ):
        if tickets:
            say()
            paragraph(f"{why} not on record: {_ids(tickets)}.")


def say_reach(touched: list[Touched], review: Review | None, *, every: bool) -> None:
    if not touched:
        return
    most = None if every else _LISTED
    several = len({each.project for each in touched}) > 1
    who = "They" if any(each.sessions for each in touched) else "Those tickets"
    say(f"\n{who} changed {counted(len(touched), 'file')}", bold=True)
    for each in touched[:most]:
        where = f" in {each.workspace}" if several else ""
        say(f"  {one_line(each.path + where, 200)}  {_runs(each.tickets, each.sessions)}")
    if len(touched[:most]) < len(touched):
        say(f"  and {len(touched) - _LISTED} more; --limit 0 lists them all")
    if review is None:
        say("Run this in their checkout to see the commits that hold their lines today.")
        return
    say("\nLines to review, by the commit that holds them today", bold=True)
    commits = defaultdict(list)
    for held in review.commits:
        commits[held.commit, held.subject].append(held)
    for (commit, subject), holdings in commits.items():
        say(f"  {commit[:8]} {one_line(subject, 88)}" if commit else "  Not committed")
        for held in holdings:
            where = one_line(f"{held.path}:{_ranges(held.lines)}", 400)
            say(f"    {where}  {_runs(held.tickets, held.sessions)}")
    if not commits:
        say("  None of their lines is recognised in this checkout. Another branch may have them.")
    if review.unchecked:
        listed = one_line(", ".join(review.unchecked), 400)
        paragraph(f"Not traced, being gone, not text, not fetched or over a limit: {listed}")
