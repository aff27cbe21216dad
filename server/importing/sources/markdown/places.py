"""Where agents' notes are kept: which files hold them, and which project a file is about."""

import os
import re
import string
import struct
from collections.abc import Iterator
from pathlib import Path

from server.importing.sources.markdown import loading
from server.refusal import Failure

INDEX = "memory.md"
_SUFFIXES = (".md", ".mdc", ".markdown")
_RULES_FILES = (".cursorrules", ".windsurfrules", ".clinerules", ".roorules")
_LESSONS = re.compile(r"(?:lessons(?:[-_]learned)?|learnings)\.md", re.IGNORECASE)
_OTHERS_FILES = {".git", "node_modules", "vendor", "site-packages", "target", "dist", "build"}
_NOT_NOTES = ("readme", "changelog", "license", "contributing")
_CLAUDE_PROJECT = re.compile(r"(?:[A-Za-z]-)?-[A-Za-z0-9-]*")
_CLAUDE_NAME_LENGTH = 200
_FOLDERS = 20_000


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES or path.name in _RULES_FILES


def repository_of(path: Path) -> Path | None:
    """A repository at the home folder holds dotfiles, not the projects below it."""
    folders = (each for each in (path, *path.parents) if each != Path.home())
    return next((each for each in folders if os.path.exists(each / ".git")), None)


def notes_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The Markdown files to import, and the others. A folder of nothing else is all notes."""
    found = sorted(_walk(folder), key=lambda path: (len(path.parts), path))
    indexed = {path.parent for path in found if path.name.lower() == INDEX}
    memories = {each for each in indexed if not os.path.exists(each / ".git")}
    known = [
        path
        for path in found
        if loading.is_loaded(path)
        or path.parent in memories
        or path.name.lower() == INDEX
        or _LESSONS.fullmatch(path.name)
    ]
    if not known and repository_of(folder) != folder:
        known = [path for path in found if not path.name.lower().startswith(_NOT_NOTES)]
    return known, sorted(set(found) - set(known))


def _walk(top: Path) -> Iterator[Path]:
    for number, (name, folders, files) in enumerate(os.walk(top, onerror=_unreadable)):
        if number == _FOLDERS:
            raise Failure(f"{top} has over {_FOLDERS:,} folders. Name a file, or a smaller folder.")
        here = Path(name)
        folders[:] = [each for each in folders if not _is_foreign(here / each)]
        yield from filter(is_markdown, (here / each for each in files))


def _unreadable(error: OSError) -> None:
    if loading.is_loaded(Path(error.filename, "any.md")):
        raise error


def _is_foreign(folder: Path) -> bool:
    """It holds dependencies, or another project's notes."""
    return (
        folder.name in _OTHERS_FILES
        or folder.parts[-2:] == (".claude", "plugins")
        or _is_claude_project(folder)
        or os.path.exists(folder / ".git")
    )


def _is_claude_project(folder: Path) -> bool:
    return folder.parent.name == "projects" and bool(_CLAUDE_PROJECT.fullmatch(folder.name))


def project_of(path: Path) -> Path:
    """The folder that a source plainly belongs to, else the working directory."""
    for each in (path, *path.parents):
        if _is_claude_project(each):
            return _claude_project(each.name)
    return repository_of(path) or Path.cwd()


def _claude_project(name: str) -> Path:
    here = Path.cwd()
    found = [each for each in (here, *here.parents) if claude_name(each) == name]
    found = found or list(_spelled(Path(f"{name[0]}:\\" if name[0] != "-" else "/"), name))
    if len(found) != 1:
        cause = f"could be {found[0]} or {found[1]}" if found else "is not on this machine"
        raise Failure(f"This is the memory of the project {name}, which {cause}. Give --workspace.")
    return found[0]


def claude_name(project: Path) -> str:
    """The name of a project's folder in Claude Code's `projects`. A long one ends in a hash."""
    dashed = _dashed(project)
    if len(dashed) <= _CLAUDE_NAME_LENGTH:
        return dashed
    number = 0
    for unit in _utf16_units(project):  # Java's String.hashCode.
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return f"{dashed[:_CLAUDE_NAME_LENGTH]}-{digits or 0}"


def _utf16_units(path: Path) -> Iterator[int]:
    return (unit for (unit,) in struct.iter_unpack("<H", str(path).encode("utf-16-le", "replace")))


def _dashed(path: Path) -> str:
    return re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, _utf16_units(path))))


def _spelled(folder: Path, name: str) -> Iterator[Path]:
    """The folders below this one that have that name in Claude Code."""
    for _, folders, _ in os.walk(folder):
        for each in sorted(folder / child for child in folders):
            if claude_name(each) == name:
                yield each
            elif name.startswith(f"{_dashed(each)}-"[:_CLAUDE_NAME_LENGTH]):
                yield from _spelled(each, name)
        return
