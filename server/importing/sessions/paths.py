"""From the path that a past edit wrote to a file of this project, whose checkout may have gone."""

import os
import posixpath
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from server.checkout import files
from server.checkout.git import Git, decoded
from server.clients.transcripts.parser import Transcript
from server.placing.placer import Placer
from server.refusal import Failure

_GIT_SECONDS = 30.0
_FOLDERS_CACHED = 1000


class ProjectFile(NamedTuple):
    checkout: str
    """The folder of the checkout that it was in."""
    path: str


class _Top(NamedTuple):
    """A folder that may have been the top of a checkout."""

    folder: str
    is_likely: bool
    """It is taken for the top even of a file whose name and folder we do not have."""


class ProjectFiles:
    def __init__(self, checkout: str, placer: Placer, placed: Iterable[Transcript]) -> None:
        """`placed` are the project's transcripts, and `checkout` is one that it has today."""
        self._checkout, self._placer = checkout, placer
        self._tops_at = lru_cache(_FOLDERS_CACHED)(self._possible_tops)
        self._lost_tops = {
            top
            for transcript in placed
            for top in self._lost_tops_of(transcript, transcript.folder)
        }

    def find(self, transcript: Transcript, folder: str, path: str) -> ProjectFile | None:
        """None for a path outside the project. `folder` is where its session was at the time.

        Where several folders may have been the checkout's top, the files that we have decide.
        """
        tops = self._tops_at(transcript, folder, posixpath.dirname(_with_slashes(path)))
        readings = [(top, file) for top in tops if (file := _below(top.folder, path))]
        for _, file in readings:
            if file.path in self._tracked:
                return file
        for _, file in readings:
            if posixpath.dirname(file.path) in self._tracked_folders:
                return file
        return next((file for top, file in readings if top.is_likely), None)

    def _possible_tops(self, transcript: Transcript, folder: str, above: str) -> list[_Top]:
        """The tops of the project's checkouts that `above` may have been in, deepest first."""
        tops = {*self._lost_tops, *self._lost_tops_of(transcript, folder)}
        if standing := self._placer.checkout_around(above, transcript):
            if not self._placer.judge(transcript, standing):
                return []
            tops.add(_Top(_with_slashes(standing), is_likely=True))
        around = [top for top in tops if _below(top.folder, f"{above}/file")]
        return sorted(around, key=lambda top: len(top.folder), reverse=True)

    def _lost_tops_of(self, transcript: Transcript, folder: str) -> list[_Top]:
        """What may have been the top, for a folder of the project's that is no longer there.

        That is the folder itself, as with a worktree, or one above it from which it would be a
        folder that we have.
        """
        began_there = folder == transcript.folder
        is_there = os.path.isdir(folder)
        if is_there and began_there:  # It may hold another checkout by now, or none.
            is_there = bool(self._placer.checkout_around(folder, transcript))
        if is_there or not (folder and self._placer.judge(transcript, folder)):
            return []
        folder = _with_slashes(folder)
        parts = folder.split("/")
        splits = [("/".join(parts[:at]), "/".join(parts[at:])) for at in range(2, len(parts))]
        above = [_Top(top, False) for top, below in splits if below in self._tracked_folders]
        if above and not began_there:
            return above
        return [_Top(folder, is_likely=began_there or "worktree" in folder), *above]

    @cached_property
    def _tracked(self) -> set[str]:
        listed = Git(self._checkout, _GIT_SECONDS).text("ls-files", "-z", "--cached")
        return set((listed or "").split("\0"))

    @cached_property
    def _tracked_folders(self) -> set[str]:
        folders: set[str] = set()
        for path in self._tracked:
            while (path := posixpath.dirname(path)) and path not in folders:
                folders.add(path)
        return folders

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Those that git ignores, whether or not they exist. They may hold secrets."""
        untracked = [path for path in paths if path not in self._tracked]
        behind_a_link = {path for path in untracked if not self._is_plain(path)}
        asked = "".join(f"./{path}\0" for path in untracked if path not in behind_a_link)
        if not asked:
            return behind_a_link
        git = Git(self._checkout, _GIT_SECONDS)
        listed = git.run("check-ignore", "-z", "--stdin", stdin=asked.encode(), ok=(0, 1))
        if listed is None:
            raise Failure(f"Git cannot say what {self._checkout} ignores. Try `git status` there.")
        return behind_a_link | {path.removeprefix("./") for path in decoded(listed).split("\0")}

    def _is_plain(self, path: str) -> bool:
        """Whether no link lies on the way to it, beyond which git refuses to look."""
        return bool(files.info(self._checkout, path)) or files.is_missing(self._checkout, path)


def _below(top: str, path: str) -> ProjectFile | None:
    relative = files.path_in(top, path, on_disk=False)
    return ProjectFile(top, relative) if relative and files.is_relative(relative) else None


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/").rstrip("/")
