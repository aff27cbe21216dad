"""Reading a checkout's files, without following a path or a link out of it."""

import os
import posixpath
import stat
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

_IS_MACOS = sys.platform == "darwin"
FILE_BYTES = 1024 * 1024
_NAME_SURROGATE = 1 << 29
"""The bit of a reparse tag that marks a junction, or any other link, on Windows."""


def is_relative(path: str) -> bool:
    """Whether it is a path as git prints them, which stays in the checkout and out of `.git`."""
    if "\0" in path or (os.name == "nt" and ("\\" in path or ":" in path)):
        return False
    return not {"", ".", "..", ".git"} & set(path.lower().split("/"))


def path_in(folder: str, path: str, *, on_disk: bool = True) -> str | None:
    """An absolute path as a relative one with `/`: empty for the folder itself, None outside it.

    It need not exist. With `on_disk`, a path that leads into the folder through a link counts too.
    """
    if on_disk and _IS_MACOS:
        inside = _path_in(as_on_disk(folder), as_on_disk(path), on_disk=True)
        return inside and unicodedata.normalize("NFC", inside)  # As git has it, and people type it.
    return _path_in(folder, path, on_disk=on_disk)


def as_on_disk(path: str) -> str:
    """An absolute path in the letter case and Unicode form that its folders list.

    Only macOS opens a file by any other. A part that does not exist stays as it is.
    """
    parent, name = os.path.split(path)
    if not (_IS_MACOS and name and os.path.isabs(path)):
        return path
    parent = as_on_disk(parent)
    with suppress(OSError, ValueError):
        listed = os.listdir(parent)
        if name not in listed:
            name = next((other for other in listed if _folded(other) == _folded(name)), name)
    return os.path.join(parent, name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _path_in(folder: str, path: str, *, on_disk: bool) -> str | None:
    is_windows = folder[1:2] == ":" or folder.startswith("\\\\")
    top = folder.replace("\\", "/").rstrip("/") + "/"
    for spelling in _spellings(path) if on_disk else [path]:
        whole = spelling.replace("\\", "/") + "/"
        if whole.startswith(top) or (is_windows and whole.lower().startswith(top.lower())):
            return normal(whole[len(top) :].lstrip("/"))
    return None


def _spellings(path: str) -> Iterator[str]:
    """The path as given, with its folder's links resolved, and then with its own.

    That order lets a link inside the checkout keep its name.
    """
    yield path
    parent, name = os.path.split(path)
    yield os.path.join(os.path.realpath(parent), name)
    yield os.path.realpath(path)


def normal(relative: str) -> str | None:
    """Without `.` and `..`: empty for the checkout itself, and None if it leads out of it."""
    path = posixpath.normpath(relative)
    if path.partition("/")[0] == "..":
        return None
    return "" if path == "." else path


def info(root: str, path: str) -> os.stat_result | None:
    """A path's `lstat`. None if it is missing, or lies behind a link."""
    try:
        return _walk(root, path)
    except (OSError, ValueError):
        return None


def is_missing(root: str, path: str) -> bool:
    """Whether it is known not to exist."""
    try:
        _walk(root, path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        pass
    return False


def read(root: str, path: str) -> bytes | None:
    """Its content. None unless it is a regular file within the size limit."""
    found = info(root, path)
    if found is None or not stat.S_ISREG(found.st_mode) or found.st_size > FILE_BYTES:
        return None
    try:
        with open(os.path.join(root, path), "rb") as file:
            return file.read(FILE_BYTES)
    except OSError:
        return None


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:8000]  # As git decides it.


def _walk(root: str, path: str) -> os.stat_result | None:
    """`lstat` of each step in turn, stopping with None at a link before the last."""
    if not is_relative(path):
        return None
    entry = None
    for part in path.split("/"):
        if entry and _is_a_link(entry):
            return None
        root = os.path.join(root, part)
        entry = os.lstat(root)
    return entry


def _is_a_link(entry: os.stat_result) -> bool:
    reparse_tag = getattr(entry, "st_reparse_tag", 0)
    return stat.S_ISLNK(entry.st_mode) or bool(reparse_tag & _NAME_SURROGATE)
