"""A caller's project and checkout, and paths as they are stored."""

import ntpath
import os
import posixpath
import re
import sys
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import unquote, urlsplit

from journal.facts import Fact
from journal.facts.learnings import GLOBAL
from journal.facts.projects import KnownBy
from server.callers import folders
from server.refusal import Invalid, excerpt

_MARKED = re.compile(r"(?:/|[\\/]{2}[?.][\\/])([A-Za-z]):(?=[\\/]|$)")
_SHARE = re.compile(r"\\\\\?\\UNC\\", re.IGNORECASE)
_GIT_BASH = re.compile(r"/([C-Zc-z])(?=/.)")
WINDOWS_PATH = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\")


@dataclass(frozen=True)
class Workspace:
    """Learnings belong to the project; a lane belongs to the checkout. Heads hold the digests."""

    project_path: str
    """The project's name for people: the name that it was given, its remote, or its path."""
    checkout_path: str
    project: str = ""
    """The digest to write under. Unless `known_by` is "path", it is the same on every machine."""
    checkout: str = ""
    linked: tuple[str, ...] = ()
    """`project`, then its former and linked projects."""
    parents: tuple[str, ...] = ()
    """For a submodule, the projects of the repositories around it."""
    known_by: KnownBy = "path"
    root: str = ""
    """The checkout's folder, if it is on this machine."""
    facts: tuple[Fact, ...] = ()
    """What the log does not know yet. The call's event records it."""
    formers: tuple[str, ...] = ()
    """The projects that it sees, though the log has no inheritance of them."""
    clones: tuple[str, ...] = ()
    """What the log may know this copy of the repository by."""
    named_by_caller: bool = False
    """The caller gave a name or a URL, and no path."""
    main_path: str = ""
    """The main checkout's. Empty on a shared log, where a path means nothing to the others."""

    @property
    def in_replies(self) -> str:
        """Their `workspace`, which programs compare with a path."""
        return self.main_path or self.project_path

    @property
    def in_body(self) -> dict[str, str]:
        others = {"checkout": self.checkout_path, "project_name": self.project_path}
        differing = {key: value for key, value in others.items() if value != self.in_replies}
        return {"project": self.in_replies} | differing

    @property
    def projects(self) -> tuple[str, ...]:
        """Every project whose learnings the caller sees, and the global learnings."""
        return tuple(dict.fromkeys((*self.linked, *self.parents, GLOBAL)))


def digest(path: str, *qualifiers: str | int) -> str:
    """Of a path or a name. Each qualifier that is not empty or zero makes it another digest."""
    path = path.lower() if WINDOWS_PATH.match(path) else path
    made = sha256(path.encode(errors="surrogatepass")).hexdigest()[:32]
    for qualifier in filter(None, qualifiers):
        made = digest(f"{made}\0{qualifier}")
    return made


def resolve(given: str) -> Workspace:
    """By path alone, asking neither git nor the log. `identity` gives the real project."""
    path = os.path.expanduser(checked(given))
    folder = folders.find(path)
    if folder is None:
        return as_text(path)
    return _by_path(storable(folder.main), storable(folder.checkout), folder.checkout)


def as_text(given: str) -> Workspace:
    """For a path that is not on this machine. Looks at no file."""
    path = usual_spelling(checked(given), git_bash=True)
    if WINDOWS_PATH.match(path):
        path = ntpath.normpath(path + "\\")
    elif path.startswith(("/", "~")):
        path = posixpath.normpath(re.sub("^/+", "/", path))
    else:
        raise Invalid(
            f"`workspace_path` must be absolute, and “{excerpt(given)}” is not: a server does not "
            "run in your working directory. Pass the project's full path."
        )
    return _by_path(path, path)


def _by_path(main: str, checkout: str, root: str = "") -> Workspace:
    return Workspace(main, checkout, digest(main), digest(checkout), (digest(main),), root=root)


def checked(given: str) -> str:
    if given.startswith("file:///"):
        given = re.sub("^/(?=[A-Za-z]:)", "", unquote(urlsplit(given).path))
    if "\0" in given:
        raise Invalid("`workspace_path` holds a NUL character. Pass the project's full path.")
    return usual_spelling(given, git_bash=sys.platform == "win32")


def storable(text: str) -> str:
    """A file's name, or git's output, may hold bytes that are not UTF-8."""
    return os.fsencode(text).decode(errors="backslashreplace")


def usual_spelling(path: str, *, git_bash: bool) -> str:
    r"""On Windows, Cursor writes /c:/proj, Git Bash /c/proj and the system \\?\C:\proj for C:\proj.

    Git Bash's spelling is a valid path elsewhere, so the caller says whether to take it.
    """
    if found := _MARKED.match(path) or (git_bash and _GIT_BASH.match(path)):
        return f"{found[1].upper()}:{path[found.end() :] or '/'}".replace("/", "\\")
    if found := _SHARE.match(path):
        return rf"\\{path[found.end() :]}"
    return path
