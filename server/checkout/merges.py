"""Telling a ticket's own lines from those that it brought in from another branch or a stash.

A finished merge has a commit of its own kind, which `commits` leaves out. A merge that stopped at
a conflict shows as uncommitted changes, and a squash as an ordinary commit. Git keeps no record
of what was squashed, or of a stash that was applied, so those are recognised by content.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from journal.code import fingerprints
from server.checkout import patches
from server.checkout.commits import Made
from server.checkout.git import Git
from server.checkout.patches import Patch

_OTHER_COMMITS = 500
_STASHES = 20
_PATCH = (*patches.OPTIONS, "--unified=0")


@dataclass
class _CommitChanges:
    """The files that a commit changed, and its lines that are not trivial, stripped."""

    paths: set[str] = field(default_factory=set)
    added: set[bytes] = field(default_factory=set)
    removed: set[bytes] = field(default_factory=set)

    @classmethod
    def of(cls, changed: Iterable[Patch]) -> "_CommitChanges":
        change = cls()
        for patch in changed:
            change.paths.add(patch.path)
            for hunk in patch.hunks:
                change.added.update(_significant(hunk.lines[index] for index in hunk.added))
                change.removed.update(_significant(hunk.removed))
        return change


def stashes(git: Git) -> tuple[str, ...]:
    """The commits of the newest stashes. One that is popped later can still be read by its id."""
    if not git.may_have_a_stash:
        return ()
    listed = git.text("rev-list", "--walk-reflogs", f"--max-count={_STASHES}", "refs/stash", "--")
    return tuple((listed or "").split())


def own_work(git: Git, made: Made, uncommitted: list[Patch], stashed: Sequence[str]) -> list[Patch]:
    """The patches of its commits and its uncommitted ones, less what came from elsewhere.

    `stashed` has the `stashes` from before the work began.
    """
    for patch in uncommitted:
        _drop_conflict_markers(patch)
    every = [*made.patches, *_without(uncommitted, _unfinished(git))]
    every = _without_stashes(git, every, stashed)
    # With half the time, so that a repository with very many branches still gets its record.
    others = _on_other_branches(Git(git.folder, git.seconds_left / 2), made, every)
    if not others:
        return every
    rewritten = {line for _, change in others for line in change.removed}
    kept = []
    for commit, own in _by_commit(every).items():
        added = _CommitChanges.of(own).added
        for time, change in others:
            # A later commit with the same lines is a copy of the ticket's, as after a pull request.
            is_earlier = time <= made.times.get(commit or "", math.inf)
            if is_earlier and _was_squashed(change, added, rewritten):
                own = _without(own, change)
        kept += own
    return kept


def _was_squashed(theirs: _CommitChanges, added: set[bytes], rewritten: set[bytes]) -> bool:
    """Whether `added` has most of a commit's lines, less those that its branch later rewrote."""
    brought = theirs.added & added
    lasting = (theirs.added - rewritten) | brought
    return 2 * len(brought) > len(lasting)


def _without_stashes(git: Git, own: list[Patch], stashed: Sequence[str]) -> list[Patch]:
    """Take out the lines of each stash that was applied, which is when most of them are there."""
    added = _CommitChanges.of(own).added if stashed else set()
    for stash in _changes_of(git, stashed) if added else ():
        if 2 * len(stash.added & added) > len(stash.added):
            own = _without(own, stash)
    return own


def _changes_of(git: Git, stashed: Sequence[str]) -> list[_CommitChanges]:
    """What each stash holds. Its parents are its base, its index and any untracked files."""
    listed = git.text("rev-list", "--no-walk", "--parents", "--ignore-missing", names=stashed)
    rows = [line.split() for line in (listed or "").splitlines()]
    asked = "".join(f"{' '.join(part)}\n" for row in rows for part in (row[:2], row[3:]) if part)
    output = git.run("diff-tree", *_PATCH, "-r", "--root", "--stdin", stdin=asked.encode())
    by_commit = _by_commit(patches.parse(output or b""))
    return [
        _CommitChanges.of(
            patch for commit in (row[0], *row[3:]) for patch in by_commit.get(commit, ())
        )
        for row in rows
    ]


def _unfinished(git: Git) -> _CommitChanges:
    """What a merge, a cherry-pick or a rebase that has stopped is bringing in."""
    is_rebasing = any(git.own_file(f"rebase-{kind}/orig-head") for kind in ("merge", "apply"))
    picked = git.own_ref("REBASE_HEAD" if is_rebasing else "CHERRY_PICK_HEAD")
    ranges = [[f"{picked}^", picked]] if picked else []
    for head in (git.own_file("MERGE_HEAD") or "").split():
        ranges.append([git.text("merge-base", names=["HEAD", head]) or "HEAD", head])
    outputs = (git.run("diff-tree", *_PATCH, "-r", names=pair) for pair in ranges)
    return _CommitChanges.of(patch for output in outputs for patch in patches.parse(output or b""))


def _on_other_branches(git: Git, made: Made, own: list[Patch]) -> list[tuple[int, _CommitChanges]]:
    """Commits that HEAD lacks and others made, which change the same files. With their times."""
    paths = {name for patch in own for name in (patch.path, patch.was) if name}
    if not any(hunk.added for patch in own for hunk in patch.hunks):
        return []
    tips = "".join(f"{tip}\n" for tip in ["^HEAD", "FETCH_HEAD", *made.branches_left])
    options = ("--branches", "--remotes", "--no-merges", f"--max-count={_OTHER_COMMITS}")
    listed = git.run(
        "rev-list", *options, "--timestamp", "--ignore-missing", "--stdin",
        paths=patches.if_few(sorted(paths)), stdin=tips.encode(),
    )  # fmt: skip
    rows = map(str.split, (listed or b"").decode().splitlines())
    times = {commit: int(time) for time, commit in rows if commit not in made.times}
    if not times:
        return []
    asked = "".join(f"{commit}\n" for commit in times).encode()
    output = git.run("diff-tree", *_PATCH, "-r", "--root", "--stdin", stdin=asked)
    by_commit = _by_commit(patches.parse(output or b""))
    return [
        (time, _CommitChanges.of(by_commit[commit]))
        for commit, time in times.items()
        if commit in by_commit
    ]


def _by_commit(changed: Iterable[Patch]) -> dict[str | None, list[Patch]]:
    grouped = defaultdict(list)
    for patch in changed:
        grouped[patch.commit].append(patch)
    return grouped


def _without(own: Sequence[Patch], theirs: _CommitChanges) -> list[Patch]:
    """Take their lines out of these patches, and drop one that is then left with no new line."""
    kept = []
    for patch in own:
        if patch.path in theirs.paths:
            for hunk in patch.hunks:
                hunk.added = [n for n in hunk.added if hunk.lines[n].strip() not in theirs.added]
            if not _CommitChanges.of([patch]).added:
                continue
        kept.append(patch)
    return kept


def _drop_conflict_markers(patch: Patch) -> None:
    """Unmark as added a conflict's markers, and the common ancestor's lines between its sides."""
    in_conflict = in_ancestor = False
    for hunk in patch.hunks:
        kept = []
        for index in hunk.added:
            marker = hunk.lines[index][:8].rstrip()
            in_conflict |= marker == b"<<<<<<<"
            if in_conflict and marker in (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"):
                in_conflict = marker != b">>>>>>>"
                in_ancestor = marker == b"|||||||"
            elif not in_ancestor:
                kept.append(index)
        hunk.added = kept


def _significant(lines: Iterable[bytes]) -> Iterable[bytes]:
    return (line.strip() for line in lines if not fingerprints.is_trivial(line))
