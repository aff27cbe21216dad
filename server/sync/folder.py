"""A folder as a target: a share on the network, a USB stick, or one that some program copies."""

import hashlib
import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from journal import disk, limits
from journal.feeds import feed
from journal.feeds.feed import BadFeed
from server.sync import installation
from server.sync.installation import SyncError
from server.sync.target import Target


class Folder(Target):
    def __init__(self, path: str, project: str) -> None:
        self._folder, self._project = Path(path), project

    def _path(self, name: str) -> Path:
        return self._folder / f"{self._project}.{name}.jsonl"

    def fetch(self) -> dict[str, str]:
        try:
            files = os.listdir(self._folder)
        except OSError as error:
            raise SyncError(
                f"{self._folder} cannot be read: {error.strerror}. Mount it or put it back, and "
                "sync again."
            ) from error
        pattern = re.compile(rf"{re.escape(self._project)}\.({feed.NAME})\.jsonl")
        return {
            found[1]: self._version(found[1]) for found in map(pattern.fullmatch, files) if found
        }

    def projects(self) -> set[str]:
        pattern = re.compile(rf"([^.]+)\.{feed.NAME}\.jsonl")
        names = map(pattern.fullmatch, (path.name for path in self._folder.glob("*.jsonl")))
        return {name[1] for name in names if name}

    def _version(self, name: str) -> str:
        """Not its time, which programs that copy folders set as they like."""
        try:
            return hashlib.sha256(self.read(name)).hexdigest()
        except BadFeed:
            return "unread"

    def read(self, name: str) -> bytes:
        path = self._path(name)
        try:
            info = path.lstat()
            if not stat.S_ISREG(info.st_mode):
                raise BadFeed("unreadable", f"is not a plain file. Delete {path}.")
            feed.check_size(info.st_size)
            with disk.patiently(lambda: path.open("rb")) as file:
                return file.read(min(info.st_size, limits.FEED_BYTES))
        except OSError as error:
            message = f"cannot be read: {error.strerror}. Check the permissions of {path}."
            raise BadFeed("unreadable", message) from error

    def publish(self, name: str, data: bytes, *, afresh: bool) -> str:
        # Unlike a store's files, this one is for other users too, so the umask decides who reads.
        draft = self._folder / f".{self._project}.{name}.tmp"
        with installation.writing(self._folder):
            try:
                draft.unlink(missing_ok=True)
                with draft.open("xb") as file:
                    disk.write(file.fileno(), data)
                    disk.sync(file.fileno())
                disk.patiently(lambda: draft.replace(self._path(name)))
            finally:
                with suppress(OSError):
                    draft.unlink()
        return hashlib.sha256(data).hexdigest()
