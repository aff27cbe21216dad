"""Reading a checkout's files, without following a path or a link out of it."""

import os
import posixpath
import stat
from collections.abc import Iterator

FILE_BYTES = 1024 * 1024


def is_relative(path: str) -> bool:
    """Whether it is a path as git prints them, which stays in the checkout and out of `.git`."""
    if "\0" in path or (os.name == "nt" and ("\\" in path or ":" in path)):
        return False
    return not {"", ".", "..", ".git"} & set(path.lower().split("/"))


def path_in(folder: str, path: str, *, on_disk: bool = True) -> str | None:
    """An absolute path as a relative one with `/`: empty for the folder itself, None outside it.

    It need not exist. With `on_disk`, a path that leads into the folder through a link counts too.
    """
    is_windows = folder[1:2] == ":" or folder.startswith("\\\\")
    top = folder.replace("\\", "/").rstrip("/") + "/"
    for spelling in _spellings(path) if on_disk else [path]:
        each = spelling.replace("\\", "/") + "/"
        if each.startswith(top) or (is_windows and each.lower().startswith(top.lower())):
            return normal(each[len(top) :].lstrip("/"))
    return None


def _spellings(path: str) -> Iterator[str]:
    """A link inside the checkout keeps its own name, so the last step is resolved last."""
    yield path
    parent, name = os.path.split(path)
    yield os.path.join(os.path.realpath(parent), name)
    yield os.path.realpath(path)


def normal(relative: str) -> str | None:
    """Without `.` and `..`: empty for the checkout itself, and None if it leads out of it."""
    path = posixpath.normpath(relative)
    return None if path.partition("/")[0] == ".." else "" if path == "." else path


def info(root: str, path: str) -> os.stat_result | None:
    """Of the entry itself, if it is a link. None if it is missing, or lies behind a link."""
    try:
        return _walk(root, path)
    except (OSError, ValueError):
        return None


def is_missing(root: str, path: str) -> bool:
    """False where that cannot be known."""
    try:
        _walk(root, path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        pass
    return False


def read(root: str, path: str) -> bytes | None:
    """None unless it is a regular file within the size limit."""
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
    if not is_relative(path):
        return None
    found = None
    for part in path.split("/"):
        # On Windows, a junction is a link too.
        if found and (stat.S_ISLNK(found.st_mode) or getattr(found, "st_reparse_tag", 0) >> 29 & 1):
            return None
        root = os.path.join(root, part)
        found = os.lstat(root)
    return found
