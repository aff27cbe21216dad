"""Where a file or a definition went, from the branch's own history."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import groupby, takewhile

from journal.code import fingerprints
from server.checkout import names, patches
from server.checkout.patches import Patch
from server.checkout.status import Status, status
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
        found = (_new_name(name, each) for each in self._changes_to(name, paths, since))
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
        for _, changes in groupby(patches.parse(output or b""), lambda each: each.commit):
            yield list(changes)

    def uncommitted_paths(self) -> list[str] | None:
        return [*now.tracked, *now.untracked] if (now := self._status) else None

    def added_since(self, time: float) -> list[str]:
        """Files that may be new since then, the newest first."""
        now = self._status or Status()
        listing = ("-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A")
        added = self._git.text("log", *listing, f"--max-age={int(time)}") or ""
        return list(dict.fromkeys([*now.untracked, *now.tracked, *filter(None, added.split("\0"))]))

    def _committed_since(self, commit: str) -> list[str] | None:
        """The files that differ between it and HEAD. None if it is not in this clone."""
        listing = ("-z", "-r", "--name-only", "--no-renames")
        changed = self._git.text("diff-tree", *listing, names=[commit, "HEAD"], paths=["."])
        return None if changed is None else changed.split("\0")[:-1]

    @cached_property
    def _status(self) -> Status | None:
        return status(self._git)

    def _follow(self, path: str) -> str | None:
        for _ in range(HOPS):
            last = (*_LOG, "--max-count=1", "--full-diff", "--raw", "--find-renames")
            changes = patches.parse(self._git.run("log", *last, paths=[path]) or b"")
            went = _destination(path, changes)
            if went is None and any(
                _within(each.path, path) for each in changes if not each.deleted
            ):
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
    """A definition was renamed if its line changed in nothing but the name. One that also changed
    its place must have kept the start of its body too."""
    hunks = [(patch, hunk) for patch in changes for hunk in patch.hunks]
    for old_patch, old in hunks:
        for at, line in enumerate(old.removed):
            if name.encode() not in line or name not in _defined_by(line):
                continue
            start = list(takewhile(bytes.strip, old.removed[at : at + _COMPARED_LINES]))
            if len(old.removed) == len(old.added) and (
                other := _renamed_in(name, [line], [old.lines[old.added[at]]])
            ):
                return other, old_patch.path
            for patch, new in hunks if not all(map(fingerprints.is_trivial, start[1:])) else ():
                for n in new.added:
                    if other := _renamed_in(name, start, new.lines[n : n + len(start)]):
                        return other, patch.path
    return None


def _renamed_in(name: str, before: list[bytes], after: list[bytes]) -> str | None:
    lead = before[0].strip().partition(name.encode())[0]
    for other in _defined_by(after[0]) - {name} if after[0].strip().startswith(lead) else ():
        renamed = [line.replace(name.encode(), other.encode()).strip() for line in before]
        if renamed == [line.strip() for line in after]:
            return other
    return None


def _defined_by(line: bytes) -> set[str]:
    return names.defined_by(line.decode(errors="replace"))


def _within(path: str, top: str) -> bool:
    return path == top or path.startswith(f"{top}/")


def _destination(path: str, changes: list[Patch]) -> str | None:
    """A folder went where most of its files did."""
    votes = Counter(
        each.path.removesuffix(each.was[len(path) :])
        for each in changes
        if each.was and _within(each.was, path) and each.path.endswith(each.was[len(path) :])
    )
    return votes.most_common(1)[0][0] if votes else None


def is_rename(old: str, new: str) -> bool:
    """False for a move to another folder."""
    return posixpath.dirname(old) == posixpath.dirname(new)
