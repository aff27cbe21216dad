"""Lines, files and commits, as text for a terminal."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from cli.common import terminal
from cli.common.terminal import paragraph, say
from cli.investigate.asked import say_asked
from cli.investigate.narration import listing, say_mention
from journal.line import short_id
from projections.audit.blame import Author, Blame, Line
from projections.audit.changes import ChangedFile, Touched, Work
from projections.audit.runs import KINDS, ids_of
from projections.systems.work import Run
from server.audit.asked import Asked, Turn
from server.audit.blaming import Explained
from server.audit.review import Aftermath, Review
from server.text import display
from server.text.display import counted, one_line

_FILES, _FILES_IN_BRIEF = 30, 3
_IDS = 10
_MENTIONS = 5
_TURNS = 3


def _ids(ids: Sequence[str], joint: str = ", ") -> str:
    more = f" and {len(ids) - _IDS} more" if len(ids) > _IDS else ""
    return joint.join(one_line(short_id(id_)) for id_ in ids[:_IDS]) + more


def _ranges(numbers: list[int]) -> str:
    """Rising numbers, as in `3-5,9`."""
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][-1] == number - 1:
            spans[-1].append(number)
        else:
            spans.append([number])
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)


def _runs(runs: Sequence[Run]) -> str:
    """As in `3f2a9c01, session e72d310d`."""
    sessions = ids_of("session", runs)
    return listing(_ids(ids_of("ticket", runs)), f"session {_ids(sessions)}" if sessions else None)


def _verdict(line: Line) -> str:
    """Who wrote a line, and how sure that is. A ticket stands for its one session."""
    if not line.writers:
        return "trivial" if line.basis == "trivial" else "unknown"
    tickets, sessions = ids_of("ticket", line.writers), ids_of("session", line.writers)
    verdict = _ids(tickets if tickets and len(sessions) == 1 else tickets + sessions, " or ")
    if line.basis != "content":
        verdict += "?"
    if line.uncertain:
        verdict += "~"
    return verdict


def say_blame(
    explained: Explained, *, each_line: bool, briefly: bool = False, full: bool = False
) -> None:
    """`briefly` gives each author a few files, and of what it was shown only the withdrawn."""
    blame = explained.blame
    if each_line:
        _say_lines(blame.lines)
    total = sum(not line.is_trivial for line in blame.lines)
    for author in blame.authors:
        _say_heading(author)
        if author.share and not each_line:
            of_all = counted(total, "non-trivial line")
            say(f"  share: {author.share} of {of_all}, {author.share / total:.0%}")
        _say_its_lines(author, _FILES_IN_BRIEF if briefly else _FILES)
        most = None if full else 1 if briefly else _TURNS
        say_asked(explained.asked[author.run], "  ", most, _where, full=full)
        _say_what_it_knew(author, 0 if briefly else _MENTIONS)
        say()
    for sentence in _doubts(blame, each_line):
        paragraph(sentence)
    if withdrawn := _runs(blame.withdrawn):
        say(f"Warning: what stood behind {withdrawn} has since been withdrawn.", colour="red")
    for kind in KINDS:
        described = sum(author.run.kind == kind for author in blame.authors)
        if described < (named := len(ids_of(kind, blame.runs))):
            terminal.note(f"{described} of {named} {kind}s; --json lists them all.")


def _where(turn: Turn) -> str:
    """A turn's work, as in `worker.py:3-5, pool.py:9`."""
    return ", ".join(
        f"{path}:{_ranges(numbers)}" if numbers else path for path, numbers in turn.lines.items()
    )


def say_turns(asked: Asked, *, full: bool) -> None:
    """What the user had typed before each part of a run's work."""
    if asked.turns or asked.without_transcript:
        say()
    say_asked(asked, "", None if full else _FILES, _where, full=full)


def _say_lines(lines: list[Line]) -> None:
    width = max(len(_verdict(line)) for line in lines)
    for line in lines:
        lead = f"{line.number:>5}  {_verdict(line):<{width}}  {short_id(line.commit or ''):<8}  "
        say((lead + line.text.expandtabs(4)[:200]).rstrip())
    say()


def _say_heading(author: Author) -> None:
    opening, ticket = author.opening, author.ticket
    about = listing(
        ticket.outcome if ticket else "session",
        "imported" if opening.is_imported else None,
        ticket.status if ticket and ticket.status != "closed" else None,
        f"by {opening.by}",
        display.when(opening.ts),
        f"in session {_ids(author.sessions)}" if author.sessions else None,
    )
    say(one_line(f"{short_id(author.run.id)} {about}", 200), bold=True)
    if ticket:
        say(f"  {one_line(f'task: {opening.task}', 98)}")


def _say_its_lines(author: Author, most: int) -> None:
    for path, numbers in list(author.lines.items())[:most]:
        uncertain = author.uncertain.get(path)
        doubt = f" (uncertain: {_ranges(uncertain)})" if uncertain else ""
        say(f"  {one_line(f'lines: {path}:{_ranges(numbers)}{doubt}', 400)}")
    if len(author.lines) > most:
        say(f"  and in {counted(len(author.lines) - most, 'more file')}")
    if not author.lines:
        say("  lines: it made a change here, but no line is recognised as its own")
    if author.shares_with:
        say(f"  only a candidate: it was open in one checkout with {_ids(author.shares_with)}")
    if later := _ids(author.repeated_by):
        say(f"  the same lines were later written, merged or restored by {later}")


def _say_what_it_knew(author: Author, most: int) -> None:
    """Up to `most` of the items that it was shown and saved, and all that have been withdrawn."""
    if author.opening.is_imported:
        say("  what it was shown is not known")
    elif not author.shown:
        say("  shown nothing")
    saved = author.learnings[::-1]
    for verb, items in (("shown", author.shown), ("saved", saved)):
        withdrawn = [item for item in items if item.status != "live"]
        live = [item for item in items if item.status == "live"]
        listed = withdrawn + live[:most]
        for item in listed:
            say_mention(f"  {verb} ", item, "    ")
        if rest := len(items) - len(listed):
            more = f"{rest} more" if listed else counted(rest, "item")
            say(f"  {verb} {more}: journal why {_ids([author.run.id])} --full")


def _doubts(blame: Blame, each_line: bool) -> list[str]:
    """Sentences on what is not known, and on the marks beside the lines."""
    tally = Counter(line.basis for line in blame.lines)
    known = tally["content"] + tally["text"]
    sentences = []
    if tally["none"]:
        sentences.append(
            f"No ticket or session is known for {tally['none']} of "
            f"{counted(tally['none'] + known, 'non-trivial line')}."
        )
    elif not blame.runs:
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
    if unrecorded := _runs(blame.unrecorded):
        sentences.append(
            "Still open here, reverted while open, or with no record of its lines in the file: "
            f"{unrecorded}."
        )
    return sentences


def say_work(work: Work | None, *, full: bool) -> None:
    """The checkout, commits and files of one run."""
    if work is None:
        return
    if work.branch or work.opened_on or work.closed_on or not work.files:
        where = listing(
            f"branch {work.branch}" if work.branch else "no branch",
            f"opened at {short_id(work.opened_on)}" if work.opened_on else None,
            f"closed at {short_id(work.closed_on)}" if work.closed_on else None,
        )
        say(one_line(f"Its checkout: {where}.", 200))
    if work.commits:
        paragraph(
            f"Its commits: {', '.join(one_line(short_id(commit)) for commit in work.commits)}."
        )
    if not work.files:
        say("It changed no file." if work.complete else "Its changes are not on record.")
        return
    say(f"It changed {counted(len(work.files) + work.more_files, 'file')}:")
    listed = work.files if full else work.files[:_FILES]
    for file in listed:
        say(f"  {one_line(file.path, 200)}  {one_line(_how_it_changed(file), 200)}".rstrip())
    if len(listed) < len(work.files):
        say(f"  and {len(work.files) - len(listed)} more; --full lists them")
    if work.more_files:
        say(f"  and {work.more_files} past the limit, which are not on record")
    if not work.complete:
        say("Some of its changes are not on record.")


def _how_it_changed(file: ChangedFile) -> str:
    return listing(
        "deleted" if file.deleted else None,
        f"was {file.was}" if file.was else None,
        "lines not recorded" if file.lines is None else None,
        f"{counted(file.lines, 'line')} added" if file.lines else None,
        "uncertain" if file.uncertain else None,
    )


def say_aftermath(aftermath: Aftermath, *, every_file: bool) -> None:
    if aftermath.files:
        _say_touched(aftermath.files, every_file)
        _say_review(aftermath.review)
    gaps = {
        "Never closed, so what they changed is": aftermath.never_closed,
        "Over a limit, or closed from elsewhere, so some of what they changed is": (
            aftermath.incomplete
        ),
    }
    for cause, runs in gaps.items():
        if runs:
            say()
            paragraph(f"{cause} not on record: {_ids([run.id for run in runs])}.")


def _say_touched(files: list[Touched], every_file: bool) -> None:
    in_several_projects = len({file.project for file in files}) > 1
    who = "They" if any(ids_of("session", file.runs) for file in files) else "Those tickets"
    say(f"\n{who} changed {counted(len(files), 'file')}", bold=True)
    listed = files if every_file else files[:_FILES]
    for file in listed:
        where = f" in {file.workspace}" if in_several_projects else ""
        say(f"  {one_line(file.path + where, 200)}  {_runs(file.runs)}")
    if len(listed) < len(files):
        say(f"  and {len(files) - len(listed)} more; --limit 0 lists them all")


def _say_review(review: Review | None) -> None:
    if review is None:
        say("Run this in their checkout to see the commits that hold their lines today.")
        return
    say("\nLines to review, by the commit that holds them today", bold=True)
    by_commit = defaultdict(list)
    for holding in review.commits:
        by_commit[holding.commit, holding.subject].append(holding)
    for (commit, subject), holdings in by_commit.items():
        say(f"  {short_id(commit)} {one_line(subject, 88)}" if commit else "  Not committed")
        for holding in holdings:
            where = one_line(f"{holding.path}:{_ranges(holding.lines)}", 400)
            say(f"    {where}  {_runs(holding.runs)}")
    if not by_commit:
        say("  None of their lines is recognised in this checkout. Another branch may have them.")
    if review.unchecked:
        paths = one_line(", ".join(review.unchecked), 400)
        paragraph(f"Not traced, being gone, not text, not fetched or over a limit: {paths}")
