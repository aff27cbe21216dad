"""A checkout's files as git sees them, which is not always what is on the disk.

A sparse checkout leaves files out, a removed folder can still hold ignored files, and a rebase or
a bisect takes the branch's later commits away for a while.
"""

import os
import stat
from functools import cache, cached_property

from server.checkout import files
from server.checkout.git import Git, decoded

# Files in git's folder that name what the user gets back when the operation ends.
_RETURNS_TO = (
    "rebase-merge/autostash",
    "rebase-apply/autostash",
    "rebase-merge/orig-head",
    "rebase-apply/orig-head",
    "BISECT_START",
)


class Tree:
    """For one look: it caches what it has read."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self.is_missing = cache(self._is_missing)

    def read(self, path: str) -> bytes | None:
        """As `files.read`, but from the index if a sparse checkout leaves the file out."""
        content = files.read(self.git.folder, path)
        if content is None and f"\0S {path}\0" in (self._sparse_listing or ""):
            return self.read_at(":0", path)
        return content

    def read_at(self, commit: str, path: str) -> bytes | None:
        content = self.git.run("cat-file", "blob", names=[f"{commit}:{path}"])
        return content if len(content or b"") <= files.FILE_BYTES else None

    def has(self, path: str) -> bool:
        """Whether it is known to be on the disk, or left out by a sparse checkout."""
        if files.info(self.git.folder, path):
            return True
        return any(f"\0S {path}{end}" in (self._sparse_listing or "") for end in "\0/")

    def _is_missing(self, path: str) -> bool:
        """Whether it is known to be gone. A folder is, once it holds only ignored files."""
        found = files.info(self.git.folder, path)
        if found and stat.S_ISDIR(found.st_mode):
            return self._holds_only_ignored_files(path)
        absent = files.is_missing(self.git.folder, path)
        return absent and self._sparse_listing is not None and not self.has(path)

    def _holds_only_ignored_files(self, folder: str) -> bool:
        # The first listing is the quickest, as it does not load the index, and usually settles it.
        for words, names in (
            (("ls-tree", "-z", "--name-only"), ["HEAD"]),
            (("ls-files", "-z", "--cached", "--others", "--exclude-standard"), []),
        ):
            listed = self.git.run(*words, names=names, paths=[f"{folder}/"])
            for path in decoded(listed or b"").split("\0")[:-1]:
                is_subfolder = names and os.path.isdir(os.path.join(self.git.folder, path))
                if not is_subfolder and self.has(path.rstrip("/")):
                    return False
        return listed is not None

    @cached_property
    def is_sparse(self) -> bool:
        return self.git.own_file("info/sparse-checkout") is not None

    @cached_property
    def _sparse_listing(self) -> str | None:
        """The index's paths, with `S` before each that is left out. None if git cannot say."""
        listed = self.git.run("ls-files", "-z", "-t") if self.is_sparse else b""
        return None if listed is None else "\0" + decoded(listed)

    def returning_in(self, path: str) -> str | None:
        """During a rebase or a bisect, the commit that holds changes to it that are set aside."""
        commit, changed = self._set_aside
        return commit if any(f"\0{path}{end}" in changed for end in "\0/") else None

    @cached_property
    def _set_aside(self) -> tuple[str | None, str]:
        """The commit that the user will get back, and its changed paths, each after a NUL."""
        commit = next(filter(None, map(self.git.own_file, _RETURNS_TO)), None)
        commit = commit or self.git.own_ref("MERGE_AUTOSTASH")
        base = commit and self.git.text("merge-base", names=["HEAD", commit])
        if not (commit and base):
            return None, ""
        listing = ("-z", "-r", "--name-only", "--no-renames")
        changed = self.git.text("diff-tree", *listing, names=[base, commit], paths=["."])
        return commit, f"\0{changed or ''}"
