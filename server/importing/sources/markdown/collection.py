"""The files of one import: those named, and those that they point to within bounds."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from server.clients.instructions import InstructionFiles, imports_in, is_instruction_file
from server.importing.sources.markdown import blocks, document, places
from server.importing.sources.markdown.document import MarkdownDocument
from server.refusal import Failure
from server.text import textfile

FILE_BYTES = 1024 * 1024


@dataclass
class NotesFile:
    path: Path
    """With links resolved."""
    document: MarkdownDocument
    loaded: bool = False
    """Some client loads it by itself."""


@dataclass
class Collection:
    bounds: Path
    """The repository, or without one the folder that was named or holds what was named."""
    files: dict[Path, NotesFile] = field(default_factory=dict)
    unread: dict[Path, str] = field(default_factory=dict)
    """Files that were to be imported, each with the cause."""
    unfollowed: dict[tuple[Path, str], None] = field(default_factory=dict)
    """Files with a pointer that was not followed, each with the cause."""

    def add(self, path: Path) -> None:
        """Read a file, and those that it points to in turn."""
        waiting = [(path, False)]
        while waiting:
            path, included = waiting.pop(0)
            real = Path(os.path.realpath(path))
            loaded = included or is_instruction_file(path) or is_instruction_file(real)
            known = self.files.get(real)
            if known and (known.loaded or not loaded):
                continue
            try:
                file = known or NotesFile(real, self._read(path, real))
            except Failure as cause:
                self.unread[path] = str(cause)
                continue
            file.loaded |= loaded
            self.files[real] = file
            for target, is_loaded in _pointers(file):
                if self._may_follow(real, target):
                    waiting.append((target, is_loaded))

    def _read(self, path: Path, real: Path) -> MarkdownDocument:
        if not real.is_relative_to(self.bounds):
            raise Failure(f"It links to {real}, outside {self.bounds}. To import that, name it.")
        if not places.is_markdown(real):
            raise Failure(f"It links to {real}, which is not Markdown.")
        if not os.path.isfile(real):
            raise Failure(f"{path} cannot be read: No such file. Check the path.")
        if real.stat().st_size > FILE_BYTES:
            raise Failure(
                "It is over the limit of 1 MiB for Markdown. Split it into smaller files."
            )
        text = textfile.read_text(real)
        if "\0" in text.rstrip("\0"):
            raise Failure("It holds NUL bytes, so it is not text. Save it as UTF-8.")
        return document.read(text)

    def _may_follow(self, source: Path, target: Path) -> bool:
        """Whether the target is a file within bounds. If not, the cause is noted."""
        real = Path(os.path.realpath(target))
        if not real.is_relative_to(self.bounds):
            cause = f"It points outside {self.bounds}, which was not read. Import that by name."
        elif not os.path.isfile(real):
            cause = "It points to a file that does not exist."
        else:
            return True
        self.unfollowed[source, cause] = None
        return False


def gather(named: Path, paths: list[Path]) -> Collection:
    """Read `paths`, which are the Markdown at the file or folder that the user named."""
    named.lstat()  # A typo in the path is no matter of the file's content.
    repository = places.repository_of(named)
    folder = repository or (named if named.is_dir() else named.parent)
    found = Collection(Path(os.path.realpath(folder)))
    for path in paths:
        found.add(path)
    # A file of any name is loaded if an instruction file imports it, or is a link to it.
    instructions = InstructionFiles(str(found.bounds))
    for file in found.files.values():
        file.loaded = file.loaded or instructions.has(file.path)
    return found


def _pointers(file: NotesFile) -> Iterator[tuple[Path, bool]]:
    """Each `@file.md`, an index's links, and links between clients' files.

    With each, whether a client loads it for being pointed to.
    """
    prose, is_index = file.document.prose, file.path.name.lower() == places.INDEX
    if "@" not in prose and "](" not in prose:
        return
    for token in blocks.tokens_of(prose):
        target = linked(file.path, str(token.attrs.get("href", "")))
        if token.type == "text":
            for name in imports_in(token.content):
                yield file.path.parent / os.path.expanduser(name), file.loaded
        elif target and (is_index or (file.loaded and is_instruction_file(target))):
            yield target, False


def linked(source: Path, address: str) -> Path | None:
    """The Markdown file that a link in `source` leads to, if it leads to one."""
    name = unquote(address.partition("#")[0])
    is_file = "://" not in name and "\0" not in name and places.is_markdown(Path(name))
    return source.parent / name if is_file else None
