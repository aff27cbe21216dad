"""From a tree of sections to learnings, each of which starts with the headings above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from projections.learnings import headings
from server.importing.sources.markdown import decisions, grouping
from server.importing.sources.markdown.note import MarkdownNote, joined
from server.importing.sources.markdown.outline import Section

_DATE = re.compile(r"\b20\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])\b")
_ONLY_MARKUP = re.compile(r"(?:\s*(?:</?[\w-]+>|@\S+\.md(?!\S)))+\s*")
_ENTRY_PART = re.compile(
    rf"\W*(?:the )?({grouping.PARTS}|summary|details?|metadata|suggested (?:action|fix)|error"
    r"|resolution|description|evidence|tags|related files)\W*",
    re.IGNORECASE,
)
_ENTRY_CHARACTERS = 6000
_SENTENCE_WORDS = 4

Remarks = list[tuple[int, str]]


@dataclass(frozen=True)
class Above:
    """What holds for all of a section."""

    status: str = ""
    titles: tuple[str, ...] = ()
    fallback: str = ""
    """Stands for the headings where none says anything."""

    @property
    def subject(self) -> list[str]:
        return headings.meaningful(self.titles) or headings.meaningful([self.fallback])

    def note(self, bare: str, line: int, introduction: str = "") -> MarkdownNote:
        prefix = joined(self.status, *self.subject)
        return MarkdownNote(
            headings.prefixed(prefix, headings.prefixed(introduction, bare)),
            joined(*self.titles),
            line,
            quiet=decisions.is_withdrawn(self.status),
            bare=bare,
            date=max(_DATE.findall(" ".join(self.titles)), default=None),
        )


def notes(section: Section, above: Above, remarks: Remarks) -> Iterator[MarkdownNote]:
    """The learnings of a section and its subsections. `above` ends with the section's title."""
    above = Above(decisions.status_of(section) or above.status, above.titles, above.fallback)
    if entry := _entry(section):
        yield above.note(entry, section.line)
        return
    for group in grouping.groups(section.blocks, titled=bool(above.subject)):
        line = group.blocks[0].line
        if not _ONLY_MARKUP.fullmatch(group.text):
            yield above.note(group.text, line, group.introduction)
        elif "<" in group.text:
            remarks.append((line, "A tag with no text was left out."))
    chosen = decisions.chosen_in(section)
    for child in section.children:
        titles = (*above.titles, decisions.title_of(child, section, chosen))
        found = list(notes(child, Above(above.status, titles, above.fallback), remarks))
        if found:
            yield from found
        elif not child.children and len(child.title.split()) >= _SENTENCE_WORDS:
            yield above.note(child.title, child.line)
        else:
            remarks.append((child.line, "A heading with nothing under it was left out."))


def _entry(section: Section) -> str:
    """All its text, if its subsections are parts of one thing, such as Summary and Details."""
    matches = [_ENTRY_PART.fullmatch(child.title) for child in section.children]
    parts = [match[1].lower() for match in matches if match]
    has_repeats = len(set(parts)) < len(parts)
    if has_repeats or len(parts) < max(2, len(section.children) * 2 / 3):
        return ""
    pieces = []
    for inner in section.walk():
        body = "\n\n".join(block.text for block in inner.blocks if block.kind != "hr")
        label = "" if inner is section else headings.as_label(inner.title)
        pieces.append("\n".join(filter(None, (label, body))))
    text = "\n\n".join(filter(None, pieces))
    has_text = any(inner.blocks for inner in section.walk())
    return text if has_text and len(text) <= _ENTRY_CHARACTERS else ""
