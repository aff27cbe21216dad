"""Lines, files and commits, as text for a terminal."""

from collections import Counter, defaultdict
from itertools import groupby

from cli import terminal
from cli.audit import narration
from cli.audit.code.review import Review
from cli.terminal import counted, one_line, paragraph, say
from projections.audit.blame import Author, Blame, Line
from projections.audit.changes import Touched, Work

_LISTED = 30
_SHOWN = 5


def _ids(tickets: "list[str] | tuple[str, ...]", joint: str = ", ") -> str:
    more = f" and {len(tickets) - 10} more" if len(tickets) > 10 else ""
    return joint.join(one_line(id_[:8]) for id_ in tickets[:10]) + more


def _ranges(numbers: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda e: e[1] - e[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _verdict(line: Line) -> str:
    if not line.tickets:
        return "trivial" if line.basis == "trivial" else "no ticket"
    return _ids(line.tickets, " or ") + ("" if line.basis == "content" else "?")


def say_blame(blame: Blame, *, each_line: bool) -> None:
    if each_line:
        width = max(len(_verdict(line)) for line in blame.lines)
        for line in blame.lines:
            lead = f"{line.number:>5}  {_verdict(line):<{width}}  {(line.commit or '')[:8]:<8}  "
            say((lead + line.text.expandtabs(4)[:200]).rstrip())
        say()
    for author in blame.tickets:
        _say_author(author)
        say()
    for sentence in _doubts(blame, each_line):
        paragraph(sentence)
    if blame.withdrawn:
        say(
            f"Warning: what stood behind {_ids(blame.withdrawn)} has since been withdrawn.",
            colour="red",
        )
    if len(blame.tickets) < blame.total:
        terminal.note(f"{len(blame.tickets)} of {blame.total} tickets; --json lists them all.")


def _say_author(author: Author) -> None:
    status = None if author.status == "closed" else author.status
    about = [author.outcome, status, f"by {author.by}", terminal.when(author.opened)]
    say(one_line(f"{author.ticket[:8]} {', '.join(filter(None, about))}"), bold=True)
    say(f"  {one_line(f'task: {author.task}', 98)}")
    for path, numbers in list(author.lines.items())[:_LISTED]:
        say(f"  {one_line(f'lines: {path}:{_ranges(numbers)}', 400)}")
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
        say(f"  shown {len(author.shown) - listed} more: journal why {_ids([author.ticket])}")
    if not author.shown:
        say("  shown nothing")


def _doubts(blame: Blame, each_line: bool) -> list[str]:
    tally = Counter(line.basis for line in blame.lines)
    found = tally["content"] + tally["text"]
    sentences = []
    if tally["none"]:
        sentences.append(
            f"No ticket is known for {tally['none']} of "
            f"{counted(tally['none'] + found, 'non-trivial line')}."
        )
    elif not blame.tickets:
        sentences.append(
            "A trivial line proves nothing alone. Ask about the lines around it."
            if blame.lines and each_line
            else "No ticket is known, and there is no line to tell one by."
        )
    if each_line and (tally["text"] or tally["neighbours"]):
        sentences.append(
            "A ? marks a line known by its text alone, or only by the lines around it."
        )
    if blame.unrecorded:
        sentences.append(
            "Still open here, reverted while open, or with no record of its lines in the file: "
            f"{_ids(blame.unrecorded)}."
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
        ]
        said = one_line(", ".join(filter(None, about)), 200)
        say(f"  {one_line(file.path, 200)}  {said}".rstrip())
    if len(listed) < len(work.files):
        say(f"  and {len(work.files) - len(listed)} more; --full lists them")
    if work.more_files:
        say(f"  and {work.more_files} past the limit, which are not on record")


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
    say(f"\nThose tickets changed {counted(len(touched), 'file')}", bold=True)
    for each in touched[:most]:
        where = f" in {each.workspace}" if several else ""
        say(f"  {one_line(each.path + where, 200)}  {_ids(each.tickets)}")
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
            say(f"    {one_line(f'{held.path}:{_ranges(held.lines)}', 400)}  {_ids(held.tickets)}")
    if not commits:
        say("  None of their lines is recognised in this checkout. Another branch may have them.")
    if review.unchecked:
        listed = one_line(", ".join(review.unchecked), 400)
        paragraph(f"Not traced, being gone, not text, not fetched or over a limit: {listed}")
