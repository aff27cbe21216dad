"""Where a file or a definition went, from the branch's own history."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import groupby, takewhile

from journal.code import fingerprints
from server.checkout import names, patches
from server.checkout.patches import Hunk, Patch
from server.checkout.status import GitStatus, status
from server.checkout.tree import Tree

HOPS = 8
_UNTRACKED_FILES = 200
_COMMITS_WITH_A_NAME = 20
_LOG = ("--format=%H", "--no-follow", "--no-relative")
_PATCH = ("--patch", "--raw", "--unified=0", "--no-color")
_COMPARED_LINES = 3


class Moves:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._git = tree, tree.git
        self._followed = cache(self._follow)
        self.committed_since = cache(self._committed_since)

    def of_path(self, path: str) -> str | None:
        """What a missing file or folder is called now, through any number of renames."""
        return self._followed(path)

    def of_name(self, name: str, paths: list[str], since: str | None) -> tuple[str, str] | None:
        """The next name and file of a definition that was in `paths` at the commit `since`."""
        found = (_new_name(name, changes) for changes in self._changes_to(name, paths, since))
        return next(filter(None, found), None)

    def _changes_to(self, name: str, paths: list[str], since: str | None) -> Iterator[list[Patch]]:
        """Sets of changes that may have renamed it, the quickest to get first."""
        # After `-S`, the name cannot be an option.
        search = (*_LOG, *_PATCH, "--src-prefix=a/", "--dst-prefix=b/", f"-S{name}")
        if self._status and self._status.tracked:
            yield self._uncommitted
        if since and self.committed_since(since) is not None:
            options = ("--pickaxe-all", f"--max-count={_COMMITS_WITH_A_NAME}")
            output = self._git.run("log", *search, *options, names=[f"{since}..HEAD"])
        else:
            output = self._git.run("log", *search, "--max-count=1", paths=paths)
        for _, changes in groupby(patches.parse(output or b""), lambda patch: patch.commit):
            yield list(changes)

    def uncommitted_paths(self) -> list[str] | None:
        return [*now.tracked, *now.untracked] if (now := self._status) else None

    def added_since(self, time: float) -> list[str]:
        """Files that may be new since then, the newest first."""
        now = self._status or GitStatus()
        listing = ("-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A")
        added = self._git.text("log", *listing, f"--max-age={int(time)}") or ""
        return list(dict.fromkeys([*now.untracked, *now.tracked, *filter(None, added.split("\0"))]))

    def _committed_since(self, commit: str) -> list[str] | None:
        """The files that differ between it and HEAD. None if it is not in this clone."""
        listing = ("-z", "-r", "--name-only", "--no-renames")
        changed = self._git.text("diff-tree", *listing, names=[commit, "HEAD"], paths=["."])
        return None if changed is None else changed.split("\0")[:-1]

    @cached_property
    def _status(self) -> GitStatus | None:
        return status(self._git)

    def _follow(self, path: str) -> str | None:
        last_commit = (*_LOG, "--max-count=1", "--full-diff", "--raw", "--find-renames")
        for _ in range(HOPS):
            changes = patches.parse(self._git.run("log", *last_commit, paths=[path]) or b"")
            went = _destination(path, changes)
            kept = [change.path for change in changes if not change.deleted]
            if went is None and any(_within(file, path) for file in kept):
                went = _destination(path, self._uncommitted)
            if went is None or not self._tree.is_missing(went):
                return went
            path = went
        return None

    @cached_property
    def _uncommitted(self) -> list[Patch]:
        now = self._status
        if now is None:
            return []
        new = now.untracked[:_UNTRACKED_FILES]
        return patches.uncommitted(self._git, now.commit, now.tracked, new) or []


def _new_name(name: str, changes: list[Patch]) -> tuple[str, str] | None:
    """The new name and file of a definition whose line changed in nothing but the name.

    One that also changed its place must have kept the start of its body too.
    """
    hunks = [(patch.path, hunk) for patch in changes for hunk in patch.hunks]
    for path, hunk in hunks:
        for at, line in enumerate(hunk.removed):
            if name.encode() not in line or name not in _defined_by(line):
                continue
            is_line_for_line = len(hunk.removed) == len(hunk.added)
            if is_line_for_line and (
                new := _renamed_in(name, [line], [hunk.lines[hunk.added[at]]])
            ):
                return new, path
            start = list(takewhile(bytes.strip, hunk.removed[at : at + _COMPARED_LINES]))
            if moved := _renamed_elsewhere(name, start, hunks):
                return moved
    return None


def _renamed_elsewhere(
    name: str, start: list[bytes], hunks: list[tuple[str, Hunk]]
) -> tuple[str, str] | None:
    """The name and file under which a definition's first lines were added again."""
    if all(map(fingerprints.is_trivial, start[1:])):
        return None
    for path, hunk in hunks:
        for at in hunk.added:
            if new := _renamed_in(name, start, hunk.lines[at : at + len(start)]):
                return new, path
    return None


def _renamed_in(name: str, before: list[bytes], after: list[bytes]) -> str | None:
    """The name that turns the lines `before` into those `after`, if one does."""
    lead = before[0].strip().partition(name.encode())[0]
    if not after[0].strip().startswith(lead):
        return None
    for other in _defined_by(after[0]) - {name}:
        renamed = [line.replace(name.encode(), other.encode()).strip() for line in before]
        if renamed == [line.strip() for line in after]:
            return other
    return None


def _defined_by(line: bytes) -> set[str]:
    return names.defined_by(line.decode(errors="replace"))


def _within(path: str, top: str) -> bool:
    return path == top or path.startswith(f"{top}/")


def _destination(path: str, changes: list[Patch]) -> str | None:
    """What these changes renamed a path to. A folder went where most of its files did."""
    votes: Counter[str] = Counter()
    for change in changes:
        if change.was and _within(change.was, path):
            below = change.was.removeprefix(path)
            if change.path.endswith(below):
                votes[change.path.removesuffix(below)] += 1
    return votes.most_common(1)[0][0] if votes else None


def is_rename(old: str, new: str) -> bool:
    """Whether a path stayed in its folder."""
    return posixpath.dirname(old) == posixpath.dirname(new)
