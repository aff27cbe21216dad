"""What the sync commands say."""

import shlex
from collections.abc import Mapping, Sequence

from cli.common import terminal
from journal.line import short_id
from server.callers.workspace import Workspace
from server.sync.exchange import Leaving, Report
from server.sync.shares import Share
from server.sync.status import Shared, SyncStatus
from server.text import display
from server.text.display import counted, inert, one_line

_NOTHING_SHARED = "No project is shared. In a checkout, run `journal sync add origin`."
OWN_KEY = (
    "That is this installation's own key, which is always trusted. For another machine's, run "
    "`journal sync key` there."
)
_ORDER = ("learning", "correction", "rule", "withdrawal", "restore", "pin", "unpin", "vote", "echo")


def tally(counts: Mapping[str, int]) -> str:
    nouns = [noun for noun in dict.fromkeys([*_ORDER, *counts]) if counts.get(noun)]
    said = (counted(counts[noun], noun).replace("echos", "echoes") for noun in nouns)
    return ", ".join(said) or "nothing"


def reports(found: Sequence[Report], dry_run: bool) -> None:
    if not found:
        terminal.say(_NOTHING_SHARED)
    sent, took = ("Would publish", "Would take in") if dry_run else ("Published", "Took in")
    for report in found:
        terminal.say(f"{report.project}, through {report.target}", bold=True)
        terminal.say(f"  {sent} {tally(report.published)}. {took} {tally(report.taken)}.")
        for leaving in report.texts:
            _text(leaving)
        if report.private:
            ids = ", ".join(short_id(id_) for id_ in report.private)
            terminal.paragraph(f"Private, until `journal learnings share ID`: {ids}.", "  ")
        _unknown(report.unknown_writers, mine=report.mine)
        for note in report.notes:
            terminal.paragraph(note, "  ")
        for problem in report.problems:
            terminal.complain(problem)


def _text(leaving: Leaving) -> None:
    """Whole, and indented so that no line of it can pose as the command's own."""
    text = leaving.text
    cited = dict.fromkeys(
        path for citation in text.cites for path in (citation.path, *citation.also)
    )
    parts = {
        "": text.learning,
        "task: ": text.task,
        "reason: ": text.reason,
        "files: ": ", ".join(text.files),
        "cites: ": ", ".join(cited),
    }
    terminal.say(f"    {short_id(leaving.id)}")
    for label, value in parts.items():
        for line in inert(label + value).splitlines() if value else ():
            terminal.say(f"      {line}")


def inherited(by_origin: Mapping[str, Sequence[str]], chosen: bool) -> None:
    terminal.say("This project also sees learnings that were written elsewhere:")
    for origin, ids in by_origin.items():
        terminal.say(f"  {counted(len(ids), 'learning')} of {one_line(origin, 200)}")
    if not chosen:
        terminal.say("They stay here, unless you add the target again with --inherited.")


def _unknown(keys: Sequence[str], *, mine: bool) -> None:
    if keys:
        terminal.say(f"  Nothing is taken from {counted(len(keys), 'unknown writer')}.")
        ask = (
            "Run `journal sync key` on your other machine"
            if mine
            else "Ask each teammate for their key"
        )
        terminal.say(f"  {ask}, and if it is one of these:")
    for key in keys:
        terminal.say(f"    {_trusting(key, mine=mine)}")


def _trusting(key: str, *, mine: bool) -> str:
    return f"journal sync trust NAME {key}{' --me' if mine else ''}"


def consent_to_mine(share: Share, leaving: Mapping[str, int]) -> None:
    terminal.say(f"{share.name}, through {share.address.label}", bold=True)
    terminal.paragraph(
        f"What will leave this machine: {tally(leaving)} so far, and each later learning of every "
        "project, present and future. That includes your rules, and all that is private or "
        "global, with the projects' names, tasks, files, corrections, and when you said each "
        "rule. Quotes, conversations, sessions' work and thoughts stay here, though a rule can be "
        "a sentence of yours. `journal sync --dry-run` prints the texts."
    )
    terminal.paragraph("It is not encrypted: whoever can read the target can read all this.")


def consent(share: Share, leaving: Mapping[str, int]) -> None:
    terminal.say(f"{share.name}, through {share.address.label}", bold=True)
    terminal.paragraph(
        f"What will leave this machine: {tally(leaving)} so far, and each later learning, with its "
        "task, files, citations, corrections, withdrawals and their reasons, pins and votes; and "
        "the length and last hash of the log. Private learnings, thoughts, searches and other "
        "projects stay here. `journal sync --dry-run` prints the texts."
    )
    terminal.paragraph("It is not encrypted: whoever can read the target can read all this.")


def next_steps(key: str, auto: bool, *, mine: bool = False) -> None:
    when = "A running server syncs it, as does" if auto else "Nothing is sent until you run"
    terminal.say(f"Shared. {when} `journal sync`. Each other machine must run:")
    terminal.say(f"  {_trusting(key, mine=mine)}")


def unnamed(place: Workspace) -> str:
    how = "its path" if place.known_by == "path" else "its first commit, as it has no remote"
    return (
        f"This project is known by {how}, and another machine may know it otherwise. To be sure, "
        "name it alike on each (`git config journal.project NAME`), and add the target again."
    )


def in_a_checkout(checkout: str) -> str:
    return (
        f"The target is a folder in the checkout {checkout}, so feeds are files there, and one "
        "that is committed is beyond a redaction's reach. To share through git, remove this target "
        "and add a remote's name or a bare repository."
    )


def removed(shares: Sequence[Share]) -> None:
    for share in shares:
        terminal.say(f"{share.name} is no longer shared through {share.address.label}.")
        if share.own:
            git = share.address.kind == "git"
            where = (
                f"the ref refs/journal/{share.project}/{share.own}"
                if git
                else f"{share.project}.{share.own}.jsonl"
            )
            terminal.say(f"What was published stays there, until you delete {where}.")
            terminal.say("A redaction no longer reaches it.")


def untrusted(name: str, changes: Mapping[str, int], withdrawn: bool) -> None:
    if withdrawn and not changes:
        terminal.say("There is nothing of theirs to withdraw.")
    elif withdrawn:
        terminal.say(f"All that came from them is undone here: {tally(changes)}.")
    elif changes:
        terminal.say(f"What came from them stays: {tally(changes)}. To withdraw it, run:")
        terminal.say(f"  journal sync untrust {shlex.quote(name)} --withdraw")


def status(found: SyncStatus) -> None:
    terminal.say(f"Your key: {found.key or 'none yet; `journal sync key` makes one'}")
    terminal.say(f"You trust: {', '.join(sorted(found.trusted)) or 'nobody yet'}")
    if not found.targets:
        terminal.say(_NOTHING_SHARED)
    for shared in found.targets:
        _target(shared)


def _target(shared: Shared) -> None:
    how = f"{shared.kind}, auto" if shared.auto else shared.kind
    terminal.say()
    terminal.say(f"{shared.project}, through {shared.target} ({how})", bold=True)
    synced = display.when(shared.synced) if shared.synced else "never"
    terminal.say(f"Last synced: {synced}. Waiting to be published: {tally(shared.waiting)}.")
    rows = [
        [writer.name or writer.key or None, writer.learnings, writer.state, short_id(writer.feed)]
        for writer in (*shared.writers, *shared.unknown_writers)
    ]
    if rows:
        terminal.table(["WRITER", "LEARNINGS", "STATE", "FEED"], rows)
    if any(writer.state == "unknown" for writer in shared.unknown_writers):
        whose = "your other machine's" if shared.mine else "a teammate's"
        terminal.say(f"If an unknown key is {whose}: {_trusting('KEY', mine=shared.mine)}")
    for note in shared.notes:
        terminal.paragraph(note)
    for problem in shared.problems:
        terminal.say(f"The last sync failed: {problem}", colour="red")
