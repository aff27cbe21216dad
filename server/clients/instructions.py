"""The instruction files that a checkout has today, and what they say to each client."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from server.callers import folders
from server.checkout.files import as_on_disk
from server.clients.client import Client, all_clients

INDEX = "MEMORY.md"
_INDEX_LINES, _INDEX_BYTES = 200, 25_000
_OF_OTHER_CLIENTS = r"/\.roo(?:rules(?:/|$)|/rules/)|/\.kiro/steering/"
"""The instruction files of clients that are not in the catalog."""
_IMPORT = re.compile(r"(?<![^\s(])@(\S+\.(?:mdc?|markdown))\b", re.IGNORECASE)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_MOST_FILES = 200
_WORDS = re.compile(r"[^\W\d_]\w*")
"""No numbers, since a list's are not kept as they were written."""
_END_OF_A_LABEL = re.compile(r"[:：.?!][*_]* ")
_SHARE_OF_A_NOTE = 0.8


def is_instruction_file(path: Path) -> bool:
    """Whether, by its name, some client gives it to its model."""
    known = any(client.has_the_name_of_instructions(path) for client in all_clients())
    return known or bool(re.search(_OF_OTHER_CLIENTS, path.as_posix().lower()))


def lines_loaded(index: str) -> int:
    """How many lines of its memory's index a client loads."""
    data = index.encode(errors="replace")
    whole_lines = data[:_INDEX_BYTES].count(b"\n")
    return min(_INDEX_LINES, whole_lines + 1 if len(data) <= _INDEX_BYTES else whole_lines)


def imports_in(prose: str) -> list[str]:
    """The names of the Markdown files that a text without code imports."""
    return _IMPORT.findall(prose)


class InstructionFiles:
    """Each file is read once, when it is first needed. `cwd` is where the session is."""

    def __init__(self, root: str, cwd: str = "") -> None:
        self._root, self._cwd = Path(root), Path(as_on_disk(os.path.realpath(cwd or root)))
        self._text_of = cache(_text_of)
        self._lines_of = cache(self._read_lines)
        self._files_in = cache(self._list)
        self._loaded = cache(self._loaded_by)

    def say(self, note: str, folder: str = "") -> bool:
        """Whether any client's files have the note. `folder` is a subfolder to look in too."""
        return _is_among(note, [self._lines_of(file, None) for file in self._loaded(None, folder)])

    def tell(self, client: Client, note: str, folder: str = "") -> bool:
        """Whether the files that this client loads by itself have the note."""
        return _is_among(
            note, [self._lines_of(file, client) for file in self._loaded(client, folder)]
        )

    def have_the_section(self, client: Client, headings: Sequence[str]) -> bool:
        """Whether one file that the client loads at the root has all of these headings."""
        files = (self._lines_of(file, client) for file in self._loaded(client, ""))
        return any(all(_words(heading) in lines for heading in headings) for lines in files)

    def has(self, path: Path) -> bool:
        """Whether some client loads that file of the checkout, or imports it."""
        return is_instruction_file(path) or os.path.realpath(path) in self._real_paths

    @cached_property
    def _real_paths(self) -> set[str]:
        loaded = self._with_imports(self._files_in(""), lambda file: True)
        return {os.path.realpath(file) for file in loaded}

    def _loaded_by(self, client: Client | None, folder: str) -> list[Path]:
        """The files that a client loads, or with None any client, and those that they import."""
        files = dict.fromkeys([*self._files_in(""), *self._files_in(folder)])
        if client:
            own = [file for file in files if client.loads(file, self._root, self._cwd)]
            return self._with_imports([*own, *self._outside(client)], client.follows_imports_in)
        outside = [file for any_client in all_clients() for file in self._outside(any_client)]
        return self._with_imports([*files, *outside], lambda file: True)

    def _outside(self, client: Client) -> list[Path]:
        checkout = folders.find(str(self._root))
        memory = client.memory_folder(Path(checkout.main) if checkout else self._root)
        return [*client.users_instructions(), *([memory / INDEX] if memory else [])]

    def _list(self, folder: str) -> list[Path]:
        """The instruction files in a folder of the checkout, and in its folders for rules."""
        top = self._root / folder
        rule_folders = {top / name for client in all_clients() for name in client.rule_folders}
        found: list[Path] = []
        with suppress(OSError):
            for place in sorted({top, *(rules.parent for rules in rule_folders)}):
                found += place.glob("*")
            for rules in sorted(rule_folders):
                found += islice(rules.rglob("*"), _MOST_FILES)
        return list(filter(is_instruction_file, found))

    def _with_imports(self, files: Iterable[Path], follows: Callable[[Path], bool]) -> list[Path]:
        found = list(files)
        for file in found:  # It grows on the way.
            text = self._text_of(file) if follows(file) and len(found) < _MOST_FILES else ""
            for name in imports_in(_CODE.sub("", text)) if "@" in text else ():
                imported = Path(os.path.normpath(file.parent / os.path.expanduser(name)))
                if imported not in found:
                    found.append(imported)
        return found

    def _read_lines(self, file: Path, client: Client | None) -> set[str]:
        """The words of each line, as far into the file as the client reads."""
        text = self._text_of(file)
        if client:
            text = text.encode()[: client.bytes_loaded].decode(errors="ignore")
        lines = text.splitlines()
        if file.name == INDEX:
            lines = lines[: lines_loaded(text)]
        return set(map(_words, lines))


def _text_of(file: Path) -> str:
    with suppress(OSError, ValueError):
        if file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as opened:
                return opened.read(Client.bytes_loaded)
    return ""


def _is_among(note: str, files: list[set[str]]) -> bool:
    """Whether most of a note is lines of these files. The import has put headings in front."""
    first, *rest = note.strip().splitlines() or [""]
    stands_apart = len(rest) > 1 and not rest[0]
    only_introduces = stands_apart and (first.endswith(":") or rest[1][:1].isdigit())
    found = total = 0
    for line in rest if only_introduces else [first, *rest]:
        size = len(_words(line))
        total += size
        if any(ending in lines for ending in _endings(line) for lines in files):
            found += size
    return total > 0 and found >= _SHARE_OF_A_NOTE * total


def _endings(line: str) -> Iterator[str]:
    """The words of a line, and those that follow each label in it."""
    for start in (0, *(label.end() for label in _END_OF_A_LABEL.finditer(line))):
        if words := _words(line[start:]):
            yield words


def _words(line: str) -> str:
    return " ".join(_WORDS.findall(line)).casefold()
