"""From a path to the checkout around it, by looking at files. Git is not run."""

import os
from contextlib import suppress
from typing import NamedTuple

from server.checkout.files import as_on_disk

_POINTER_BYTES = 4096


class Folder(NamedTuple):
    checkout: str
    """The top of the working tree, or the folder itself outside a repository."""
    main: str
    """The path that stands for the project: of a worktree, the main checkout's."""
    git: str = ""
    """The folder with the repository's config and refs, which its worktrees share."""


def find(path: str) -> Folder | None:
    """The checkout around a path, else its plain folder. None if it is not on this machine.

    A subfolder of a checkout need not exist.
    """
    if not os.path.isabs(path):
        return None
    real = os.path.realpath(path)
    if checkout := around(real):
        return checkout
    if not os.path.exists(real):
        return None
    folder = real if os.path.isdir(real) else os.path.dirname(real)
    return Folder(as_on_disk(folder), as_on_disk(folder))


def around(path: str) -> Folder | None:
    """The nearest checkout at or above a real path."""
    # A repository at the home folder holds dotfiles, not the projects below it.
    home = os.path.realpath(os.path.expanduser("~"))
    while path == home or not os.path.exists(os.path.join(path, ".git")):
        parent = os.path.dirname(path)
        if parent == path:
            return None
        path = parent
    return _checkout(as_on_disk(path))


def clone_mark(folder: Folder) -> str:
    """A text that tells this copy of a repository from any other, and survives `mv`.

    It is the inode of git's folder, which alone could be reused, and the time of a file that git
    writes only once: `description`, or a folder if git had no template. Empty outside a repository.
    """
    if folder.git and os.path.exists(os.path.join(folder.git, "HEAD")):
        for name in ("description", "objects/info", "objects"):
            with suppress(OSError):
                made = os.lstat(os.path.join(folder.git, name)).st_mtime_ns
                return f"{os.stat(folder.git).st_ino} {made}"
    return ""


def _checkout(top: str) -> Folder:
    """The checkout whose top is `top`, with its repository and its main checkout.

    A worktree's .git is a file that names a folder, whose `commondir` names the repository.
    """
    pointer = _first_line(os.path.join(top, ".git")).removeprefix("gitdir:").strip()
    if not pointer:
        return Folder(top, top, os.path.join(top, ".git"))
    own = os.path.realpath(os.path.join(top, pointer))
    common = _first_line(os.path.join(own, "commondir"))
    if not os.path.exists(own) and os.path.basename(os.path.dirname(own)) == "worktrees":
        common = "../.."  # The main checkout was moved, and the worktree is not repaired yet.
    if not common:
        return Folder(top, top, own)
    git = os.path.realpath(os.path.join(own, common))
    return Folder(top, os.path.dirname(git) if os.path.basename(git) == ".git" else git, git)


def _first_line(path: str) -> str:
    """The file's first line, stripped. Empty if it is no file, or cannot be read."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return os.fsdecode(file.readline(_POINTER_BYTES).replace(b"\0", b"")).strip()
    return ""
