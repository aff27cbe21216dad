"""Durable file operations. Every write to a store's log goes through these."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_BINARY = getattr(os, "O_BINARY", 0)
_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY)
_RETRY_PAUSES = (0.02,) * 50 if sys.platform == "win32" else ()


@contextmanager
def opened(path: Path, flags: int) -> Iterator[int]:
    """A descriptor for the file, in binary mode. A new file is its owner's alone."""
    descriptor = _open(path, flags | _BINARY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _open(path: Path, flags: int) -> int:
    if flags & os.O_CREAT and _is_root():
        # Only what root has just made is given away: anything else could be a planted link.
        with suppress(FileExistsError):
            descriptor = os.open(path, flags | os.O_EXCL, 0o600)
            give_to_owner(descriptor, like=path.parent)
            return descriptor
    return os.open(path, flags, 0o600)


def _is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def give_to_owner(made: Path | int, like: Path) -> None:
    """When run as root, give a new file the owner of `like`. Otherwise do nothing.

    A file of root's in a user's store would lock them out.
    """
    if sys.platform != "win32" and _is_root():
        with suppress(OSError):
            owner = like.stat()
            os.chown(made, owner.st_uid, owner.st_gid, follow_symlinks=isinstance(made, int))


def write(descriptor: int, data: bytes) -> None:
    """Write all of the data, in as many system calls as it takes."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def sync(descriptor: int) -> None:
    """Wait until what was written to the file would survive a power cut."""
    if sys.platform == "darwin":
        import fcntl

        try:
            # On macOS, fsync stops at the drive's cache.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
            os.fsync(descriptor)  # All that SMB and some FUSE volumes offer.
    elif hasattr(os, "fdatasync"):
        os.fdatasync(descriptor)
    else:
        os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make the folder's list of names durable. Windows has no such call."""
    if sys.platform != "win32":
        with opened(folder, os.O_RDONLY) as descriptor:
            os.fsync(descriptor)


def sync_path(folder: Path) -> None:
    """Sync the folder and every folder above it: whoever made one may have died at once."""
    sync_folder(folder)
    for above in folder.parents:
        try:
            sync_folder(above)
        except OSError as error:
            # A folder that we may not read, or that cannot be synced, is none that we made.
            if error.errno in (errno.EIO, errno.ENOSPC):
                raise


def truncate(descriptor: int, size: int) -> None:
    """Cut the file to this size, durably."""
    os.ftruncate(descriptor, size)
    sync(descriptor)


def make_folder(folder: Path) -> None:
    """Make the folder and its parents, for their owner alone, unless they exist."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        give_to_owner(folder, like=folder.parent)


def replace(path: Path, chunks: Iterable[bytes]) -> None:
    """Put a whole file in place: after a crash there is the old one or the new one."""
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.{os.urandom(8).hex()}.tmp")
    try:
        with opened(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as descriptor:
            _copy_permissions(descriptor, path)
            for chunk in chunks:
                write(descriptor, chunk)
            sync(descriptor)
        patiently(lambda: os.replace(draft, path))
    finally:
        draft.unlink(missing_ok=True)
    sync_path(path.parent)


def _copy_permissions(descriptor: int, old: Path) -> None:
    """Give the new file the old one's mode and group, and its owner too if we are root."""
    if sys.platform != "win32":
        with suppress(OSError):
            stat = old.stat()
            os.fchmod(descriptor, stat.st_mode & 0o777)
            os.fchown(descriptor, stat.st_uid if _is_root() else -1, stat.st_gid)


def patiently(action: Callable[[], T]) -> T:
    """Run the action. On Windows, retry for a second while it raises `PermissionError`.

    Windows refuses to replace a file that is open, and to open one that is being replaced.
    """
    for pause in _RETRY_PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()
