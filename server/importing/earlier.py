"""What an earlier import made of the same lines, before the file or the reader changed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import msgspec

from journal.redaction.mask import MASK
from projections.items import Item
from projections.learnings import headings, imports_of_0_2, learnings, succession
from projections.state import State, text_in
from server.importing import entries
from server.importing.batch import is_same_but_for_masks
from server.secrets import secrets

_REDACTED = MASK.decode() * 3
_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")
# Where a heading or an introduction that was put before a text may end.
_PREFIX_END = re.compile(r"[:：.?!][*_]* ")
_PREFIX_CHARACTERS = 1500
_LEAST_ALIKE = 0.6
_EDITS_COMPARED = 100


@dataclass(frozen=True)
class Known:
    """A learning that the project has, shown or not."""

    item: Item
    text: str
    task: str
    file: str
    """Empty unless it was imported from one."""
    folder: str | None
    """As `Staging.folder`, which tells apart files of one name. None if it was not recorded."""

    @property
    def is_redacted(self) -> bool:
        return _REDACTED in self.text or _REDACTED in self.task


def known(state: State, item: Item) -> Known:
    event = state.event(item.seq)
    folder = text_in(event.body, "folder") if imports_of_0_2.is_later(event) else None
    text, task = learnings.text(state, item), learnings.task(state, item)
    return Known(item, text, task, text_in(event.body, "file"), folder)


def key(text: str) -> str:
    """The form in which two texts are compared: white space and screening do not count."""
    return learnings.plain(secrets.comparable(unicodedata.normalize("NFC", text)))


def was_reworded(state: State, learning: Item) -> bool:
    """Whether a later import replaced it, which is not the owner's verdict on it."""
    newer = None if learning.live else succession.successor(state, learning.id)
    by_import = newer and learnings.marks_of(state, newer).batch
    return bool(by_import and not learnings.marks_of(state, learning).forgotten)


def is_redacted_from(old: Known, given: entries.ImportedNote) -> bool:
    """Whether the note would bring back what `journal redact` masked in `old`."""
    if _ends_with(old.text, given.bare) or _ends_with(old.text, _unmarked(given.bare)):
        return _REDACTED in old.text
    # It may be one part of an entry that is taken whole.
    if old.file != given.file or not old.task.startswith(f"{given.task}{headings.SEPARATOR}"):
        return False
    masked_lines = [line for line in _lines(old.text) if _REDACTED in line]
    return any(_ends_with(masked, line) for masked in masked_lines for line in _lines(given.bare))


def _ends_with(stored: str, given: str) -> bool:
    """Whether `stored` is `given`, or a heading and then `given`. Redacted bytes match any."""
    old, new = _as_in_the_log(stored), _as_in_the_log(given)
    if len(old) < len(new):
        return False
    start = len(old) - len(new)
    whole_line = old[:start].endswith((b": ", b"\\n", b":** ", b". ", b"? ")) or not start
    return whole_line and is_same_but_for_masks(old[start:], new)


def _as_in_the_log(text: str) -> bytes:
    return msgspec.json.encode(text)[1:-1]


def _unmarked(line: str) -> str:
    return _MARKER.sub("", line)


def _lines(text: str) -> list[str]:
    """Its lines that have words, without bullets, numbers or a closing colon."""
    lines = unicodedata.normalize("NFC", text).split("\n")
    bare = (learnings.plain(_unmarked(line)).rstrip(":") for line in lines)
    return [line for line in bare if line]


def successors(
    gone: Iterable[Known], given: Iterable[entries.ImportedNote]
) -> dict[str, list[Known]]:
    """For the text of a note, the learnings in `gone` that it holds whole, or is a piece of."""
    notes = _NotesByLine(given)
    found: dict[str, list[Known]] = defaultdict(list)
    for old in gone:
        lines = [_readings(line) for line in _lines(imports_of_0_2.without_banners(old.text))]
        whole = notes.holding_all_of(old, lines)
        if whole:
            found[whole.learning].append(old)
        for piece in notes.pieces_of(old, lines):
            if piece is not whole:
                found[piece.learning].append(old)
    return found


class _NotesByLine:
    """A source's notes. Each method takes an earlier learning, and the `_readings` of its lines."""

    def __init__(self, notes: Iterable[entries.ImportedNote]) -> None:
        self._lines: dict[str, set[str]] = {}
        """By a note's text."""
        self._by_file_and_line: dict[tuple[str, str], list[entries.ImportedNote]] = defaultdict(
            list
        )
        self._by_longest_line: dict[tuple[str, str, str], list[entries.ImportedNote]] = defaultdict(
            list
        )
        """By file, task and that line."""
        for note in notes:
            lines = _lines(note.bare)
            self._lines[note.learning] = set(lines)
            for line in set(lines):
                self._by_file_and_line[note.file, line].append(note)
            longest = max(lines, key=len, default="")
            self._by_longest_line[note.file, note.task or "", longest].append(note)

    def holding_all_of(self, old: Known, lines: list[list[str]]) -> entries.ImportedNote | None:
        """The note that has all its lines. Of several, the one with most of its headings."""
        holders = [self._with_line(old.file, readings) for readings in lines]
        candidates = min(filter(None, holders), key=len, default=[])
        # A first line that ends in a colon may be all headings, and these may have changed.
        if old.text.partition("\n")[0].endswith((":", ":**")):
            lines = lines[1:]
        wholes = [note for note in candidates if all(self._has(note, line) for line in lines)]
        above = set(old.task.split(headings.SEPARATOR))
        return max(wholes, key=lambda note: len(above & _headings(note)), default=None)

    def pieces_of(self, old: Known, lines: list[list[str]]) -> Iterator[entries.ImportedNote]:
        """The notes under the same headings that have no line which it lacks."""
        old_lines = {reading for readings in lines for reading in readings}
        for line in old_lines:
            for note in self._by_longest_line.get((old.file, old.task, line), ()):
                if self._lines[note.learning] <= old_lines:
                    yield note

    def _with_line(self, file: str, readings: list[str]) -> list[entries.ImportedNote]:
        return [note for line in readings for note in self._by_file_and_line.get((file, line), ())]

    def _has(self, note: entries.ImportedNote, readings: list[str]) -> bool:
        return (
            bool(self._lines[note.learning].intersection(readings)) or readings[0] in note.learning
        )


def edited(candidates: Sequence[Known], given: entries.ImportedNote) -> Known | None:
    """The learning under the same headings that has most of the note's words, if one does."""
    prefix = given.learning.removesuffix(given.bare)
    matcher = SequenceMatcher(b=given.bare.split(), autojunk=False)
    best, best_likeness = None, _LEAST_ALIKE
    for old in candidates[:_EDITS_COMPARED]:
        matcher.set_seq1(old.text.removeprefix(prefix).split())
        if (
            old.text.startswith(prefix)
            and matcher.quick_ratio() > best_likeness
            and matcher.ratio() > best_likeness
        ):
            best, best_likeness = old, matcher.ratio()
    return best


def _readings(line: str) -> list[str]:
    """The line, and what is left of it after each place where a prefix may end."""
    ends = _PREFIX_END.finditer(line[:_PREFIX_CHARACTERS])
    return [line, *(_unmarked(line[end.end() :]) for end in ends)]


def _headings(note: entries.ImportedNote) -> set[str]:
    return set((note.task or "").split(headings.SEPARATOR))
