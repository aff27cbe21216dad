"""From the path that a caller gives to its project and its checkout."""

import ntpath
import os
import posixpath
import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote, urlsplit

from server.refusal import Invalid, excerpt

_WINDOWS = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\")
_POINTER_BYTES = 4096


@dataclass(frozen=True)
class Workspace:
    """Learnings belong to the project; a lane belongs to the checkout. Heads hold the digests."""

    project_path: str
    """Or, where paths differ between machines, the project's name."""
    checkout_path: str
    owner: str = ""
    """Whose checkout it is, where two people can have the same path."""
    known_before_as: str = ""
    """The path of a project that now has a name. A log copied from a folder still uses it."""

    @property
    def project(self) -> str:
        return _digest(self.project_path)

    @property
    def projects(self) -> tuple[str, ...]:
        """Each digest under which its learnings may lie."""
        return tuple(map(_digest, filter(None, (self.project_path, self.known_before_as))))

    @property
    def checkout(self) -> str:
        digest = _digest(self.checkout_path)
        return _digest(f"{digest}\0{self.owner}") if self.owner else digest


def _digest(path: str) -> str:
    return sha256((path.lower() if _WINDOWS.match(path) else path).encode()).hexdigest()[:32]


def resolve(given: str) -> Workspace:
    """The same project from any subfolder, symlink or worktree of a repository."""
    path = os.path.expanduser(_checked(given))
    if not (os.path.isabs(path) and os.path.exists(path)):
        return as_text(path)
    real = Path(os.path.realpath(path))
    folder = real if real.is_dir() else real.parent
    # A repository at the home folder holds dotfiles, not the projects below it.
    home = Path(os.path.realpath(os.path.expanduser("~")))
    for checkout in (folder, *folder.parents):
        if checkout != home and os.path.exists(checkout / ".git"):
            return Workspace(_storable(_main_checkout(checkout)), _storable(checkout))
    return Workspace(_storable(folder), _storable(folder))


def as_text(given: str) -> Workspace:
    """For a path that is not on this machine. Looks at no file."""
    path = _checked(given)
    if _WINDOWS.match(path):
        path = ntpath.normpath(path + "\\")
    elif path.startswith(("/", "~")):
        path = posixpath.normpath(re.sub("^/+", "/", path))
    else:
        raise Invalid(
            f"`workspace_path` must be absolute, and “{excerpt(given)}” is not: a server does not "
            "run in your working directory. Pass the project's full path."
        )
    return Workspace(path, path)


def git_folder(place: Workspace) -> Path | None:
    """Where the repository of a place that `resolve` found keeps its config."""
    checkout = Path(place.checkout_path)
    home = os.path.realpath(os.path.expanduser("~"))
    if not checkout.is_absolute() or str(checkout) == home or not os.path.exists(checkout / ".git"):
        return None
    folder = checkout / (_first_line(checkout / ".git").removeprefix("gitdir:").strip() or ".git")
    return folder / _first_line(folder / "commondir")


def _checked(given: str) -> str:
    if given.startswith("file:///"):
        given = re.sub("^/(?=[A-Za-z]:)", "", unquote(urlsplit(given).path))
    if "\0" in given:
        raise Invalid("`workspace_path` holds a NUL character. Pass the project's full path.")
    return given


def _main_checkout(checkout: Path) -> Path:
    """A worktree's .git is a file naming a folder, whose commondir names the repository."""
    pointer = _first_line(checkout / ".git").removeprefix("gitdir:").strip()
    common = _first_line(checkout / pointer / "commondir") if pointer else ""
    if not common:
        return checkout
    repository = Path(os.path.realpath(checkout / pointer / common))
    return repository.parent if repository.name == ".git" else repository


def _first_line(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return os.fsdecode(file.readline(_POINTER_BYTES).replace(b"\0", b"")).strip()
    except OSError:
        return ""


def _storable(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
