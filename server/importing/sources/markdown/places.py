"""Where agents' notes are kept: which files hold them, and which project a file is about."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from server.clients import instructions
from server.clients.known.claude_code import memory
from server.refusal import Failure

INDEX = "memory.md"
_SUFFIXES = (".md", ".mdc", ".markdown")
_RULES_FILES = (".cursorrules", ".windsurfrules", ".clinerules", ".roorules")
_LESSONS = re.compile(r"(?:lessons(?:[-_]learned)?|learnings)\.md", re.IGNORECASE)
_OTHERS_FILES = {".git", "node_modules", "vendor", "site-packages", "target", "dist", "build"}
_NOT_NOTES = ("readme", "changelog", "license", "contributing")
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
        if instructions.is_instruction_file(path)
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
    if instructions.is_instruction_file(Path(error.filename, "any.md")):
        raise error


def _is_foreign(folder: Path) -> bool:
    """It holds dependencies, or another project's notes."""
    return (
        folder.name in _OTHERS_FILES
        or folder.parts[-2:] == (".claude", "plugins")
        or memory.is_a_projects_folder(folder)
        or os.path.exists(folder / ".git")
    )


def project_of(path: Path) -> Path:
    """The folder that a source plainly belongs to, else the working directory."""
    for each in (path, *path.parents):
        if memory.is_a_projects_folder(each):
            return _claude_project(each.name)
    return repository_of(path) or Path.cwd()


def _claude_project(name: str) -> Path:
    found = memory.projects_named(name)
    if len(found) != 1:
        cause = f"could be {found[0]} or {found[1]}" if found else "is not on this machine"
        raise Failure(f"This is the memory of the project {name}, which {cause}. Give --workspace.")
    return found[0]
