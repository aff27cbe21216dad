"""The log as JSON Lines segments in a folder."""

import os
import sys
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from journal import disk, limits
from journal.errors import JournalError, LockBusy, StoreMissing, WriteFailed
from journal.facts.log import LogRecovered
from journal.files import quarantine, segments
from journal.files.lock import FairLock
from journal.line import Event, Position, starts_event
from journal.log import Log

_WRITE_BYTES = 1024 * 1024
_WAITS_WHILE_GROWING = 5
_GIT_FILES = {
    ".gitattributes": b"# Hashes cover the stored bytes: never convert or merge.\n* -text -merge\n",
    ".gitignore": b"/*\n!/log/\n/log/.*\n!/.gitattributes\n!/.gitignore\n",
}


class FileLog(Log):
    """A log in files. None stays open between calls, so a swapped segment is simply read anew."""

    def __init__(self, root: Path, segment_bytes: int = limits.SEGMENT_BYTES) -> None:
        self.root = root
        # An auditor may be handed the log folder alone.
        self.bare = not (root / "log").is_dir() and bool(segments.names_in(root))
        self.folder = root if self.bare else root / "log"
        self.segment_bytes = segment_bytes
        self._names: list[str] = []
        self._paths: list[Path] = []
        self._lock = FairLock(root)
        self._holder: int | None = None
        """The thread that holds the lock."""
        self._synced_inode: int | None = None
        """The inode of the segment whose name we have made durable."""
        self._has_seen_log = False
        """Whether this process has seen a log here. If so, it never starts another."""

    def paths(self) -> list[Path]:
        """The segments as they are now, oldest first."""
        names = segments.names_in(self.folder)
        if names:
            self._has_seen_log = True
        elif self._has_seen_log and not self.folder.is_dir():
            raise StoreMissing(str(self.root))
        if names != self._names:
            self._names, self._paths = names, [self.folder / name for name in names]
        return self._paths

    def exists(self) -> bool:
        with self._reading():
            return self.folder.is_dir()

    def create(self) -> None:
        if self.bare:
            raise WriteFailed(
                f"{self.root} is a log folder, not a store.", "Pass the folder that holds log/."
            )
        with self._writing():
            if not self.folder.is_dir():
                if self._has_seen_log:
                    raise StoreMissing(str(self.root))
                disk.make_folder(self.root)
                for name, content in _GIT_FILES.items():
                    if not (self.root / name).exists():
                        disk.replace(self.root / name, [content])
                disk.make_folder(self.folder)
        self._has_seen_log = True

    def lines(self, after: Position) -> Generator[tuple[int, bytes], None, None]:
        first, offset = segments.unpack(after.place + after.size)
        with self._reading():
            for index, path in enumerate(self.paths()[first:], first):
                if path.stat().st_size > offset:
                    yield from segments.forward(path, segments.pack(index, offset))
                offset = 0

    def lines_backward(self) -> Iterator[tuple[int, bytes]]:
        with self._reading():
            for index, path in reversed(list(enumerate(self.paths()))):
                yield from segments.backward(path, index)

    def line(self, seq: int, place: int, size: int) -> bytes:
        index, offset = segments.unpack(place)
        with self._reading():
            paths = self._paths if index < len(self._paths) else self.paths()
            return segments.read_at(paths[index], offset, size) if 0 <= index < len(paths) else b""

    def holds(self, position: Position) -> bool:
        if not position.seq:
            return True
        with self._reading():
            self.paths()
        line = self.line(position.seq, position.place, position.size)
        # One byte short is a line that is whole but for its newline.
        return len(line) >= position.size - 1 and starts_event(line, position.hash)

    def describe(self, place: int) -> str:
        index, offset = segments.unpack(place)
        with self._reading():
            paths = self.paths()
            if index >= len(paths):
                return "a segment that is missing"
            return f"log/{paths[index].name}, line {segments.line_number(paths[index], offset)}"

    @contextmanager
    def locked(self, seconds: float) -> Iterator[None]:
        if self._holder == threading.get_ident():
            yield
            return
        self.create()
        with ExitStack() as stack:
            with self._writing():
                self._take_lock(stack, seconds)
            self._holder = threading.get_ident()
            try:
                yield
            finally:
                self._holder = None

    def _take_lock(self, stack: ExitStack, seconds: float) -> None:
        """Take the lock until `stack` closes. Wait longer while its holder writes a batch."""
        for waits_left in reversed(range(_WAITS_WHILE_GROWING)):
            try:
                stack.enter_context(self._lock.taken(seconds))
                return
            except LockBusy:
                last_write = max((path.stat().st_mtime for path in self.paths()[-1:]), default=0)
                if not waits_left or abs(time.time() - last_write) > seconds / 2:
                    raise

    def append(self, tip: Position, events: Sequence[Event]) -> list[Event]:
        place = self._append(tip, iter(events))
        placed = []
        for event in events:
            placed.append(Event(event.hash, event.head, event.line, place))
            place += len(event.line)
        return placed

    def append_stream(self, tip: Position, events: Iterable[Event]) -> None:
        self._append(tip, iter(events))

    def _append(self, tip: Position, events: Iterator[Event]) -> int:
        """Write the events after `tip`, as one batch. Returns the place of the first."""
        first = next(events)
        with self._writing():
            index, path, offset = self._destination(tip, first.head.seq)
            with disk.opened(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND) as descriptor:
                stat = os.fstat(descriptor)
                if stat.st_size != offset:
                    raise WriteFailed(
                        f"{path} was changed by something that does not take the journal's lock. "
                        "Nothing was recorded; retry, then run `journal verify`."
                    )
                # Whoever made or swapped this file may have died before its name was durable.
                if not offset or stat.st_ino != self._synced_inode:
                    disk.sync_path(self.folder)
                    self._synced_inode = stat.st_ino
                _write_batch(descriptor, offset, first.line, (event.line for event in events))
        return segments.pack(index, offset)

    def _destination(self, tip: Position, seq: int) -> tuple[int, Path, int]:
        """Where event `seq` goes after `tip`: the segment's index, its path, and the offset."""
        paths = self.paths()
        index, end = segments.unpack(tip.place + tip.size)
        if index < len(paths) - 1:
            # A writer died between making a segment and writing to it.
            return len(paths) - 1, paths[-1], 0
        if index < len(paths):
            self._add_missing_newline(paths[index], end)
            if end < self.segment_bytes:
                return index, paths[index], end
            self.sync()
            # Names give the order, even if someone has misnamed the last segment.
            seq = max(seq, int(paths[-1].stem) + 1)
        return len(paths), self.folder / segments.name_for(seq), 0

    @staticmethod
    def _add_missing_newline(path: Path, end: int) -> None:
        """End the file's last line, if the file stops one byte short of `end`."""
        if path.stat().st_size == end - 1:
            with disk.opened(path, os.O_WRONLY | os.O_APPEND) as descriptor:
                disk.write(descriptor, b"\n")
                disk.sync(descriptor)

    def check_append(self) -> None:
        """Write a temporary file, since only a write shows a full disk, a quota and the like."""
        import tempfile

        with self._writing(), tempfile.TemporaryFile(dir=self.folder, prefix=".") as trial:
            disk.write(trial.fileno(), os.urandom(limits.CALL_BYTES))
            disk.sync(trial.fileno())

    def check_rewrite(self) -> None:
        """On Windows, raise `WriteFailed` if another program has locked a segment."""
        if sys.platform != "win32":
            return
        for path in self.paths():
            try:
                with disk.opened(path, os.O_WRONLY):
                    pass
            except OSError as error:
                raise WriteFailed(
                    f"{path} is locked or read-only. Nothing was changed. Close the program that "
                    "has it open, and retry."
                ) from error

    def rewrite(self, events: Sequence[Event]) -> None:
        lines = {event.place: event.line for event in events}
        with self._writing():
            # A swap that was killed leaves its draft, which holds what it had not yet masked.
            for draft in self.folder.glob(".*.tmp"):
                draft.unlink()
            paths = self.paths()
            for index in sorted({segments.unpack(place)[0] for place in lines}):
                _change_lines(paths[index], index, lines)

    def sync(self) -> None:
        with self._writing():
            for path in self.paths()[-1:]:
                with disk.opened(path, os.O_WRONLY) as descriptor:
                    disk.sync(descriptor)

    def set_aside(self, tip: Position) -> LogRecovered:
        with self._writing():
            paths = self.paths()
            index, end = segments.unpack(tip.place + tip.size)
            if index < len(paths) - 1:
                end = 0
            with paths[-1].open("rb") as file:
                file.seek(end)
                torn = file.read()
            kept = quarantine.keep_torn(self.root, tip, torn)
            with disk.opened(paths[-1], os.O_WRONLY) as descriptor:
                disk.truncate(descriptor, end)
        return kept

    def may_be_torn(self, place: int) -> bool:
        """Whether the place is in the last segment, the only one that is written to."""
        return segments.unpack(place)[0] == len(self.paths()) - 1

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turn an `OSError` into a `JournalError` that says what to do."""
        try:
            yield
        except OSError as error:
            raise JournalError(
                f"The log in {self.root} cannot be read: {error.strerror or error}.",
                "Check the path and its permissions.",
            ) from error

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Turn an `OSError` into a `WriteFailed` that says what to do."""
        try:
            yield
        except OSError as error:
            raise WriteFailed(
                f"The log in {self.root} cannot be written: {error.strerror or error}.",
                "Nothing was changed; check the path, its permissions and the free space, "
                "then retry.",
            ) from error


def _change_lines(path: Path, index: int, lines: dict[int, bytes]) -> None:
    """Replace a segment's lines with those of `lines`, which are keyed by place."""
    stored = segments.forward(path, segments.pack(index, 0))
    try:
        disk.replace(path, [b"".join(lines.get(old_place, old) for old_place, old in stored)])
    except PermissionError:
        if sys.platform != "win32":
            raise
        # A file that stays open elsewhere cannot be swapped, but can be written. No line moves.
        with disk.opened(path, os.O_WRONLY) as descriptor:
            for place, line in lines.items():
                segment, offset = segments.unpack(place)
                if segment == index:
                    os.lseek(descriptor, offset, os.SEEK_SET)
                    disk.write(descriptor, line)
            disk.sync(descriptor)


def _write_batch(descriptor: int, offset: int, first: bytes, rest: Iterator[bytes]) -> None:
    """Append the lines durably. If that fails, cut the file back to `offset`, and raise."""
    try:
        last = first
        earlier = bytearray()
        for line in rest:
            if len(earlier) > _WRITE_BYTES:
                disk.write(descriptor, bytes(earlier))
                earlier.clear()
            earlier += last
            last = line
        if earlier:
            # The last line commits the batch, so it must not reach the disk before the others.
            disk.write(descriptor, bytes(earlier))
            disk.sync(descriptor)
        disk.write(descriptor, last)
        disk.sync(descriptor)
    except OSError as error:
        try:
            disk.truncate(descriptor, offset)
        except OSError:
            raise WriteFailed(
                f"The log could not be written, nor the write undone: {error.strerror}. The call "
                "may yet appear in the journal; fix the disk and look before you repeat it."
            ) from error
        raise
