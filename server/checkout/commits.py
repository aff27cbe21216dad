"""The commits that were made in a checkout since a ticket opened.

The reflog tells them from those that a pull, a merge or a change of branch brought.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from journal.code.records import Code
from server.checkout import patches
from server.checkout.git import Git
from server.checkout.patches import Patch

_STEPS = 1000
_MERGED_FILES = 100
_ENTRY = re.compile(r"^(\w+) \S*@\{(\d+)\} (\d+) ([^:\n]*)", re.MULTILINE)
_WRITES = ("commit", "commit (initial)", "commit (amend)", "revert")
_COPIES = re.compile(r"pick|\((?:continue|reword|edit|squash|fixup)\)")


@dataclass
class Made:
    commits: list[str] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    reset: bool = False
    times: dict[str, int] = field(default_factory=dict)
    """When each commit was made. It has those since amended, and their rebased copies, too."""
    branches_left: list[str] = field(default_factory=list)
    """The last commits of branches that were checked out here, and may have been deleted since."""


def entries_in_second(git: Git, at: float) -> int:
    """Of HEAD's reflog. 0 if that is no file of a size to read."""
    return (git.own_file("logs/HEAD") or "").count(f"> {int(at)} ")


def made_since(git: Git, opened: Code, head: str | None) -> Made | None:
    if head is None:
        return Made()
    options = ("--walk-reflogs", f"--max-count={_STEPS}", "--date=unix", "--format=%H %gd %at %gs")
    entries = _ENTRY.findall(git.text("log", *options, "HEAD", "--") or "")
    since = int(opened.at or 0)
    if not entries:
        return _by_date(git, opened.commit, head, since)
    steps = [entry for entry in reversed(entries) if int(entry[1]) >= since]
    # Times are whole seconds. Where the opening could not count the entries of its own second,
    # those that led to its commit are taken to have come before it.
    same = [n for n, step in enumerate(steps) if int(step[1]) == since and step[0] == opened.commit]
    first = max((n for n in same if steps[n][3] in _WRITES), default=min(same, default=-1))
    first = max(first, opened.reflog - 1)
    made, asked, previous = Made(), [], opened.commit
    authored = set()
    for commit, time, written_at, action in steps[first + 1 :]:
        if action in _WRITES:
            authored.add(written_at)
        if action in _WRITES or (written_at in authored and _COPIES.search(action)):
            made.times[commit] = int(time)
        if action == "commit (amend)":
            # Against the commit that it replaces, which may be older than the ticket.
            asked.append(f"{commit} {previous or ''}".strip())
            made.commits = [each for each in made.commits if each != previous] + [commit]
        elif action in _WRITES:
            asked.append(commit)
            made.commits.append(commit)
        elif action == "commit (merge)" and (written := _in_neither_parent(git, commit)):
            made.patches += written
            made.commits.append(commit)
        made.reset |= action == "reset" and commit != previous
        previous = commit
    left = (older[0] for newer, older in pairwise(entries) if newer[3] == "checkout")
    made.branches_left = list(dict.fromkeys(left))
    return _with_patches(git, made, asked)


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

    new = {(each.path, h.start + n) for each in against(2) for h in each.hunks for n in h.added}
    found = against(1)
    for patch in found:
        patch.commit = merge
        for hunk in patch.hunks:
            hunk.added = [n for n in hunk.added if (patch.path, hunk.start + n) in new]
    return [patch for patch in found if any(hunk.added for hunk in patch.hunks)]


def _by_date(git: Git, base: str | None, head: str, since: int) -> Made | None:
    """For a checkout that keeps no reflog."""
    options = ("--first-parent", "--no-merges", f"--max-count={_STEPS}", "--format=%H %at")
    listed = git.text("log", *options, names=[f"{base}..{head}" if base else head])
    if listed is None:
        return None
    rows = map(str.split, reversed(listed.splitlines()))
    times = {commit: int(written) for commit, written in rows if int(written) >= since}
    return _with_patches(git, Made(list(times), times=times), list(times))


def _with_patches(git: Git, made: Made, asked: list[str]) -> Made | None:
    if asked:
        lines = "".join(f"{line}\n" for line in asked).encode()
        output = git.run("diff-tree", *patches.OPTIONS, "-r", "--root", "--stdin", stdin=lines)
        if output is None:
            return None
        made.patches += patches.parse(output)
    return made
