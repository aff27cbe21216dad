"""The files that a learning is about, as paths relative to the checkout."""

import os
import re
from collections.abc import Iterable, Sequence

from journal import limits
from server.callers import folders, workspace
from server.callers.workspace import Workspace
from server.checkout.files import normal, path_in
from server.refusal import Invalid, excerpt

_ABSOLUTE = re.compile(r"[/\\]|~[/\\]|[A-Za-z]:[/\\]|file:///")
_LINE_NUMBERS = re.compile(r"(?::[0-9]+(?:[-:][0-9]+)?|#L[0-9]+(?:-L?[0-9]+)?)$")


def in_checkout(place: Workspace, start: str, files: Iterable[str]) -> list[str]:
    """The files as paths to store. Raises `Invalid` for one outside the checkout.

    `start` is the folder that the caller named. This reads the file system.
    """
    given = list(dict.fromkeys(files))
    if len(given) > limits.LEARNING_FILES:
        raise Invalid(
            f"`files` has {len(given)} paths; the limit is {limits.LEARNING_FILES}. Name the few "
            "that matter, or their folder."
        )
    found = {file: relative(place, start, file) for file in given}
    if outside := [file for file, path in found.items() if path is None]:
        raise Invalid(
            f"`files` names “{excerpt(outside[0])}”, which is not a path inside the project. Give "
            "it relative to the project's folder, or leave it out."
        )
    return list(dict.fromkeys(filter(None, found.values())))


def as_hints(place: Workspace, start: str, files: Sequence[str]) -> list[str]:
    """The files as paths to search by. One outside the checkout is left out."""
    found = (relative(place, start, file) for file in files[: limits.LEARNING_FILES])
    return list(filter(None, found))


def relative(place: Workspace, start: str, given: str) -> str | None:
    """The path from the checkout's root, or None if it lies outside. It need not exist."""
    path = _LINE_NUMBERS.sub("", given)
    if not path.isprintable():
        return None
    found = _in_this_checkout(place, start, path)
    return _in_another_worktree(place.root, path if found is None else found) or found


def _in_another_worktree(root: str, path: str) -> str | None:
    """The path from the root of another worktree that holds it, if one does.

    Agents make worktrees inside the checkout, and remove them. The file outlives that path.
    """
    whole = os.path.realpath(os.path.join(root, os.path.expanduser(path)))
    own, other = (folders.around(root), folders.around(whole)) if root else (None, None)
    if own and other and own.git == other.git and own.checkout != other.checkout:
        return path_in(other.checkout, whole)
    return None


def _in_this_checkout(place: Workspace, start: str, path: str) -> str | None:
    if _ABSOLUTE.match(path):
        return _from_absolute(place, path)
    path = path.replace("\\", "/")
    # An agent in a subfolder gives paths from there, or from the checkout's root.
    if place.root and (folder := _from_absolute(place, start)):
        there, at_root = (os.path.join(place.root, *parts, path) for parts in ([folder], []))
        if os.path.lexists(there) or not (normal(path) and os.path.lexists(at_root)):
            path = f"{folder}/{path}"
    return normal(path)


def _from_absolute(place: Workspace, absolute: str) -> str | None:
    if not _ABSOLUTE.match(absolute):
        return None
    path = workspace.as_text(os.path.expanduser(absolute) if place.root else absolute).checkout_path
    return path_in(place.root or place.checkout_path, path, on_disk=bool(place.root))
