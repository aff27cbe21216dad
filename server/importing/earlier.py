"""What an earlier import made of the same lines, before the file or the reader changed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import msgspec

from journal.redaction.mask import MASK
from projections.items import Item
from projections.learnings import headings, imports_of_0_2, learnings, succession
from projections.state import State, text_in
from server.arguments import secrets
from server.importing import entries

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
    masked = [line for line in _lines(old.text) if _REDACTED in line]
    return any(_ends_with(each, line) for each in masked for line in _lines(given.bare))


def _ends_with(stored: str, given: str) -> bool:
    """As it is, or after `journal redact`, which puts a mask in place of each byte."""
    old, new = (msgspec.json.encode(text)[1:-1] for text in (stored, given))
    if len(old) < len(new):
        return False
    start = len(old) - len(new)
    whole_line = old[:start].endswith((b": ", b"\\n", b":** ", b". ", b"? ")) or not start
    return whole_line and all(a in (b, MASK[0]) for a, b in zip(old[start:], new, strict=True))


def _unmarked(line: str) -> str:
    return _MARKER.sub("", line)


def _lines(text: str) -> list[str]:
    lines = unicodedata.normalize("NFC", text).split("\n")
    return list(filter(None, (learnings.plain(_unmarked(line)).rstrip(":") for line in lines)))


def successors(
    gone: Iterable[Known], given: Iterable[entries.ImportedNote]
) -> dict[str, list[Known]]:
    """For the text of a note, the learnings in `gone` that it holds whole, or is a piece of."""
    holding: dict[tuple[str, str], list[entries.ImportedNote]] = defaultdict(list)
    pieces: dict[tuple[str, str, str], list[entries.ImportedNote]] = defaultdict(list)
    lines: dict[str, set[str]] = {}
    for note in given:
        own = _lines(note.bare)
        lines[note.learning] = set(own)
        for line in lines[note.learning]:
            holding[note.file, line].append(note)
        pieces[note.file, note.task or "", max(own, key=len, default="")].append(note)
    found: dict[str, list[Known]] = defaultdict(list)
    for old in gone:
        readings = [_readings(line) for line in _lines(imports_of_0_2.without_banners(old.text))]
        by_line = (
            [n for each in line for n in holding.get((old.file, each), ())] for line in readings
        )
        # A first line that ends in a colon may be all headings, and these may have changed.
        body = readings[1:] if old.text.partition("\n")[0].endswith((":", ":**")) else readings
        wholes = [
            note
            for note in min(filter(None, by_line), key=len, default=[])
            if all(
                lines[note.learning].intersection(line) or line[0] in note.learning for line in body
            )
        ]
        above = set(old.task.split(headings.SEPARATOR))
        best = max(wholes, key=lambda note: len(above & _headings(note)), default=None)
        if best:
            found[best.learning].append(old)
        said = {each for line in readings for each in line}
        for note in (note for line in said for note in pieces.get((old.file, old.task, line), ())):
            if note is not best and lines[note.learning] <= said:
                found[note.learning].append(old)
    return found


def edited(candidates: Sequence[Known], given: entries.ImportedNote) -> Known | None:
    """The learning under the same headings that has most of the note's words, if one does."""
    prefix = given.learning.removesuffix(given.bare)
    matcher = SequenceMatcher(b=given.bare.split(), autojunk=False)
    best, most = None, _LEAST_ALIKE
    for old in candidates[:_EDITS_COMPARED]:
        matcher.set_seq1(old.text.removeprefix(prefix).split())
        if old.text.startswith(prefix) and matcher.quick_ratio() > most and matcher.ratio() > most:
            best, most = old, matcher.ratio()
    return best


def _readings(line: str) -> list[str]:
    """The line, and what is left of it after each place where a prefix may end."""
    ends = _PREFIX_END.finditer(line[:_PREFIX_CHARACTERS])
    return [line, *(_unmarked(line[end.end() :]) for end in ends)]


def _headings(note: entries.ImportedNote) -> set[str]:
    return set((note.task or "").split(headings.SEPARATOR))
