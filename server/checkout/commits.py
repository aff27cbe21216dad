"""The commits that were made in a checkout since a ticket opened.

The reflog tells them from those that a pull, a merge or a change of branch brought.
"""

import re
from dataclasses import dataclass, field

from journal.code.records import Code
from server.checkout import patches
from server.checkout.git import Git
from server.checkout.patches import Patch

_STEPS = 200
_MERGED_FILES = 100
_ENTRY = re.compile(r"^(\w+) \S*@\{(\d+)\} ([^:\n]*)", re.MULTILINE)
_WRITES = ("commit", "commit (initial)", "commit (amend)", "revert")


@dataclass
class Made:
    commits: list[str] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    reset: bool = False


def made_since(git: Git, opened: Code, head: str | None) -> Made | None:
    if head is None:
        return Made()
    options = ("--walk-reflogs", f"--max-count={_STEPS}", "--date=unix", "--format=%H %gd %gs")
    entries = _ENTRY.findall(git.text("log", *options, "HEAD", "--") or "")
    since = int(opened.at or 0)
    if not entries:
        return _by_date(git, opened.commit, head, since)
    steps = [entry for entry in reversed(entries) if int(entry[1]) >= since]
    # Times are whole seconds. In the opening's own second, what led to its commit came before it.
    same = [n for n, step in enumerate(steps) if int(step[1]) == since and step[0] == opened.commit]
    first = max((n for n in same if steps[n][2] in _WRITES), default=min(same, default=-1))
    made, asked, previous = Made(), [], opened.commit
    for commit, _, action in steps[first + 1 :]:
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
    return _with_patches(git, made, asked)


def _in_neither_parent(git: Git, merge: str) -> list[Patch]:
    """What was written to settle a merge's conflicts."""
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
    commits = [commit for commit, written in rows if int(written) >= since]
    return _with_patches(git, Made(commits), commits)


def _with_patches(git: Git, made: Made, asked: list[str]) -> Made | None:
    if asked:
        lines = "".join(f"{line}\n" for line in asked).encode()
        output = git.run("diff-tree", *patches.OPTIONS, "-r", "--root", "--stdin", stdin=lines)
        if output is None:
            return None
        made.patches += patches.parse(output)
    return made
