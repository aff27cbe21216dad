"""The commits that were made in a checkout since a ticket opened.

The reflog tells them from those that a pull, a merge or a change of branch brought.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from journal.code.records import Code
from server.checkout import patches
from server.checkout.git import Git
from server.checkout.patches import Patch

_STEPS, _STEPS_IN_A_SECOND = 1000, 100
_MERGED_FILES = 100
_ENTRY = re.compile(r"^(\w+) \S*@\{(\d+)\} (\d+) ([^:\n]*)", re.MULTILINE)
_WRITES = ("commit", "commit (initial)", "commit (amend)", "revert")
_COPIES = re.compile(r"pick|\((?:continue|reword|edit|squash|fixup)\)")


class _ReflogEntry(NamedTuple):
    """One move of HEAD."""

    commit: str
    time: int
    authored: int
    """When the commit was first written, which a rebased copy keeps."""
    action: str


@dataclass
class Made:
    """The commits that were made, and their patches."""

    commits: list[str] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    reset: bool = False
    times: dict[str, int] = field(default_factory=dict)
    """When each commit was made. It has those since amended, and their rebased copies, too."""
    branches_left: list[str] = field(default_factory=list)
    """The last commits of branches that were checked out here, and may have been deleted since."""


def entries_in_second(git: Git, at: float) -> int:
    """How many entries HEAD's reflog has in that second."""
    file = git.own_file("logs/HEAD")
    if file is None:  # It is very long, or in a reftable.
        return sum(entry.time == int(at) for entry in _reflog(git, _STEPS_IN_A_SECOND))
    return file.count(f"> {int(at)} ")


def first_checked_out(git: Git) -> str | None:
    """The commit at which a new worktree began, if it keeps a reflog."""
    entries = _reflog(git)
    return entries[0].commit if entries else None


def made_since(git: Git, opened: Code, head: str | None) -> Made | None:
    """What was committed in this checkout after the look `opened`. None if git cannot say."""
    if head is None:
        return Made()
    entries = _reflog(git)
    if not entries:
        return _by_date(git, opened.commit, head, int(opened.at or 0))
    made, to_compare, previous = Made(), [], opened.commit
    author_times = set()
    for commit, time, authored, action in _after(opened, entries):
        if action in _WRITES:
            author_times.add(authored)
        if action in _WRITES or (authored in author_times and _COPIES.search(action)):
            made.times[commit] = time
        if action == "commit (amend)":
            # Against the commit that it replaces, which may be older than the ticket.
            to_compare.append(f"{commit} {previous or ''}".strip())
            made.commits = [earlier for earlier in made.commits if earlier != previous] + [commit]
        elif action in _WRITES:
            to_compare.append(commit)
            made.commits.append(commit)
        elif action == "commit (merge)" and (written := _in_neither_parent(git, commit)):
            made.patches += written
            made.commits.append(commit)
        elif action == "reset" and commit != previous:
            made.reset = True
        previous = commit
    left = [older.commit for older, newer in pairwise(entries) if newer.action == "checkout"]
    made.branches_left = list(dict.fromkeys(reversed(left)))
    return _with_patches(git, made, to_compare)


def _reflog(git: Git, most: int = _STEPS) -> list[_ReflogEntry]:
    """The last entries of HEAD's reflog, oldest first."""
    options = ("--walk-reflogs", f"--max-count={most}", "--date=unix", "--format=%H %gd %at %gs")
    rows = _ENTRY.findall(git.text("log", *options, "HEAD", "--") or "")
    return [
        _ReflogEntry(commit, int(time), int(authored), action)
        for commit, time, authored, action in reversed(rows)
    ]


def _after(opened: Code, entries: list[_ReflogEntry]) -> list[_ReflogEntry]:
    """The entries that came after a look.

    Times are whole seconds. Where the look could not count the entries of its own second, those
    that led to its commit are taken to have come before it.
    """
    second = int(opened.at or 0)
    recent = [entry for entry in entries if entry.time >= second]
    at_its_commit = [
        place
        for place, entry in enumerate(recent)
        if entry.time == second and entry.commit == opened.commit
    ]
    making_it = [place for place in at_its_commit if recent[place].action in _WRITES]
    last_before = max(making_it) if making_it else min(at_its_commit, default=-1)
    return recent[max(last_before + 1, opened.reflog) :]


def _in_neither_parent(git: Git, merge: str) -> list[Patch]:
    """The lines that were written to resolve a merge's conflicts."""
    listed = git.text("diff-tree", "-c", "-r", "-z", "--name-only", "--no-commit-id", names=[merge])
    paths = (listed or "").split("\0")[:-1][:_MERGED_FILES]
    if not paths:
        return []

    def against(parent: int) -> list[Patch]:
        names = [f"{merge}^{parent}", merge]
        output = git.run("diff-tree", *patches.OPTIONS, "-r", names=names, paths=paths)
        return patches.parse(output or b"")

    new_to_the_second = {
        (patch.path, hunk.start + n)
        for patch in against(2)
        for hunk in patch.hunks
        for n in hunk.added
    }
    written = against(1)
    for patch in written:
        patch.commit = merge
        for hunk in patch.hunks:
            hunk.added = [
                n for n in hunk.added if (patch.path, hunk.start + n) in new_to_the_second
            ]
    return [patch for patch in written if any(hunk.added for hunk in patch.hunks)]


def _by_date(git: Git, base: str | None, head: str, since: int) -> Made | None:
    """The commits that were written since then, for a checkout that keeps no reflog."""
    options = ("--first-parent", "--no-merges", f"--max-count={_STEPS}", "--format=%H %at")
    listed = git.text("log", *options, names=[f"{base}..{head}" if base else head])
    if listed is None:
        return None
    rows = map(str.split, reversed(listed.splitlines()))
    times = {commit: int(written) for commit, written in rows if int(written) >= since}
    return _with_patches(git, Made(list(times), times=times), list(times))


def _with_patches(git: Git, made: Made, to_compare: list[str]) -> Made | None:
    """Add the patch of each commit, against its parent or the commit that is named after it."""
    if to_compare:
        lines = "".join(f"{line}\n" for line in to_compare).encode()
        output = git.run("diff-tree", *patches.OPTIONS, "-r", "--root", "--stdin", stdin=lines)
        if output is None:
            return None
        made.patches += patches.parse(output)
    return made
