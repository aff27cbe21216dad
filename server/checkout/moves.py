"""Where a file or a definition went, from the branch's own history."""

import posixpath
from collections import Counter
from functools import cache, cached_property

from server.checkout import files, names, patches
from server.checkout.git import Git
from server.checkout.patches import Patch
from server.checkout.status import Status, status

_HOPS = 8
_UNTRACKED_FILES = 200
_LAST_COMMIT = ("--max-count=1", "--format=", "--no-follow", "--no-relative")


class Moves:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._followed = cache(self._follow)
        self._committed_since = cache(self._list_changes)
        self._is_unsaved = cache(self._differs_from_head)

    def of_path(self, path: str) -> str | None:
        """What a missing file or folder is called now, through any number of renames."""
        return self._followed(path)

    def of_name(self, name: str, path: str) -> str | None:
        """The new name of a definition whose line changed in nothing else."""
        options = ("--patch", "--raw", "--unified=0", "--no-color")
        output = None
        if self._is_unsaved(path):
            output = self._git.run("diff-index", *options, names=["HEAD"], paths=[path])
        if not any(names.lines_with(name, output or b"")):
            # After `-S`, the name cannot be an option.
            search = (*_LAST_COMMIT, *options, "--src-prefix=a/", "--dst-prefix=b/", f"-S{name}")
            output = self._git.run("log", *search, paths=[path])
        for hunk in (hunk for patch in patches.parse(output or b"") for hunk in patch.hunks):
            for old, new in zip(hunk.removed, hunk.lines, strict=False):
                before, after = old.decode(errors="replace"), new.decode(errors="replace")
                if name in names.defined_by(before) and len(hunk.removed) == len(hunk.added):
                    for other in names.defined_by(after) - {name}:
                        if before.replace(name, other) == after:
                            return other
        return None

    def changed_since(self, commit: str, homes: list[str]) -> list[str] | None:
        """The files to which something that left `homes` can have gone. None if `commit` is not
        in this clone."""
        changed = self._committed_since(commit)
        if changed is None:
            return None
        now = self._status if any(map(self._is_unsaved, homes)) else None
        return [*changed.split("\0")[:-1], *((*now.tracked, *now.untracked) if now else ())]

    def added_since(self, time: float) -> list[str]:
        """Files that may be new since then, the newest first."""
        now = self._status or Status()
        listing = ("-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A")
        added = self._git.text("log", *listing, f"--max-age={int(time)}") or ""
        return list(dict.fromkeys([*now.untracked, *now.tracked, *filter(None, added.split("\0"))]))

    def _list_changes(self, commit: str) -> str | None:
        listing = ("-z", "-r", "--name-only", "--no-renames")
        return self._git.text("diff-tree", *listing, names=[commit, "HEAD"], paths=["."])

    def _differs_from_head(self, path: str) -> bool:
        """Quicker than a diff, which would load the index. Line ends may make it say yes."""
        return self._git.run("cat-file", "blob", names=[f"HEAD:{path}"]) != files.read(
            self._git.folder, path
        )

    @cached_property
    def _status(self) -> Status | None:
        return status(self._git)

    def _follow(self, path: str) -> str | None:
        for _ in range(_HOPS):
            last = (*_LAST_COMMIT, "--full-diff", "--raw", "--find-renames")
            changes = patches.parse(self._git.run("log", *last, paths=[path]) or b"")
            went = _destination(path, changes)
            if went is None and any(
                _within(each.path, path) for each in changes if not each.deleted
            ):
                went = _destination(path, self._uncommitted)
            if went is None or not files.is_missing(self._git.folder, went):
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
    """As against a move to another folder."""
    return posixpath.dirname(old) == posixpath.dirname(new)
