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
    """A caller's project and checkout. Learnings belong to the first, and a lane to the second.

    An event's head holds their digests, and its body their paths.
    """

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
        """A reply's `workspace`: a path if there is one, since programs compare it with theirs."""
        return self.main_path or self.project_path

    @property
    def in_body(self) -> dict[str, str]:
        """The fields for an event's body. Those that would repeat `project` are left out."""
        fields = {"project": self.in_replies}
        if self.checkout_path != self.in_replies:
            fields["checkout"] = self.checkout_path
        if self.project_path != self.in_replies:
            fields["project_name"] = self.project_path
        return fields

    @property
    def projects(self) -> tuple[str, ...]:
        """Every project whose learnings the caller sees, and the global learnings."""
        return tuple(dict.fromkeys((*self.linked, *self.parents, GLOBAL)))


def digest(path: str, *qualifiers: str | int) -> str:
    """The digest of a path or a name. A qualifier that is not empty or zero makes it another."""
    path = path.lower() if WINDOWS_PATH.match(path) else path
    result = sha256(path.encode(errors="surrogatepass")).hexdigest()[:32]
    for qualifier in filter(None, qualifiers):
        result = digest(f"{result}\0{qualifier}")
    return result


def resolve(workspace_path: str) -> Workspace:
    """The workspace of a path alone, asking neither git nor the log.

    Use `Identity.locate` for the real project.
    """
    path = os.path.expanduser(checked(workspace_path))
    folder = folders.find(path)
    if folder is None:
        return as_text(path)
    return _by_path(storable(folder.main), storable(folder.checkout), folder.checkout)


def as_text(workspace_path: str) -> Workspace:
    """The workspace of an absolute path that is not on this machine. It looks at no file."""
    path = usual_spelling(checked(workspace_path), git_bash=True)
    if WINDOWS_PATH.match(path):
        path = ntpath.normpath(path + "\\")
    elif path.startswith(("/", "~")):
        path = posixpath.normpath(re.sub("^/+", "/", path))
    else:
        raise Invalid(
            f"`workspace_path` must be absolute, and “{excerpt(workspace_path)}” is not: a server "
            "does not run in your working directory. Pass the project's full path."
        )
    return _by_path(path, path)


def _by_path(main: str, checkout: str, root: str = "") -> Workspace:
    return Workspace(main, checkout, digest(main), digest(checkout), (digest(main),), root=root)


def checked(path: str) -> str:
    """The path, or that of a `file:` URL, in its usual spelling. Raises `Invalid`."""
    if path.startswith("file:///"):
        path = re.sub("^/(?=[A-Za-z]:)", "", unquote(urlsplit(path).path))
    if "\0" in path:
        raise Invalid("`workspace_path` holds a NUL character. Pass the project's full path.")
    return usual_spelling(path, git_bash=sys.platform == "win32")


def storable(text: str) -> str:
    """The text with an escape for each byte that is not UTF-8, as a file's name may hold."""
    return os.fsencode(text).decode(errors="backslashreplace")


def usual_spelling(path: str, *, git_bash: bool) -> str:
    r"""C:\proj for Cursor's /c:/proj, Git Bash's /c/proj and Windows' own \\?\C:\proj.

    Git Bash's spelling is a valid path elsewhere, so the caller says whether to take it.
    """
    if match := _MARKED.match(path) or (git_bash and _GIT_BASH.match(path)):
        return f"{match[1].upper()}:{path[match.end() :] or '/'}".replace("/", "\\")
    if match := _SHARE.match(path):
        return rf"\\{path[match.end() :]}"
    return path
