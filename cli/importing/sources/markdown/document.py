"""One file's text as learnings. What is in no learning or context is named as left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from cli import textfile
from cli.importing.sources.markdown import blocks, exported, front_matter, grouping
from cli.importing.sources.markdown.blocks import Block
from cli.importing.sources.markdown.note import Note

_EDGE = re.compile(r"(?<![a-z])(?:(begin|start)|end)(?![a-z])", re.IGNORECASE)
_BY_HAND = re.compile(r"(?<![a-z])(manual|custom|user)(?![a-z])", re.IGNORECASE)
_DATE = re.compile(r"\b20\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])\b")
# Headings that say nothing of what is under them.
_GENERAL = re.compile(
    r"\W*(?:(?:project|auto|general|key|session|lessons?|learned|learnings?|memory|notes|rules"
    r"|guidelines|instructions|claude|agents|gemini|md|\d+)\b\W*)*",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(r"This file provides guidance to [^\n]{0,80} in this repository\.")
_ONLY_MARKUP = re.compile(r"(?:\s*(?:</?[\w-]+>|@\S+\.md(?!\S)))+\s*")
# Git on Windows checks a symlink out as a file that holds its target.
_LINK_AS_TEXT = re.compile(r"[\w./-]+\.md\s*")
_APPLIES_TO = ("globs", "paths", "applyto")
_FOR_CLIENTS = {"alwaysapply", "trigger", "inclusion", "type", "node_type", "originsessionid"}
_SENTENCE_WORDS = 4


@dataclass
class Document:
    notes: list[Note] = field(default_factory=list)
    remarks: list[tuple[int, str]] = field(default_factory=list)
    """A line, and what was left out there."""
    prose: str = ""
    """What may point to other files."""
    for_every_project: bool = False


def read(text: str) -> Document:
    document = Document()
    lines = textfile.lines(f"@{text}" if _LINK_AS_TEXT.fullmatch(text) else text)
    fields, taken = front_matter.split(lines)
    lines[:taken] = [""] * taken
    export_starts = _drop_comments(lines, document)
    # Pasted text has no-break spaces, and the parser sees no bullet or heading before one.
    document.prose = "\n".join(lines[:export_starts]).replace("\u00a0", " ")
    found = [each for each in blocks.read(document.prose.split("\n")) if _is_text(each, document)]
    document.notes = _with_fields(found, fields, document)
    export = blocks.read(lines[export_starts:], export_starts + 1)
    document.notes += [note for note in exported.read(export) if note.text]
    document.for_every_project = bool(export) and export[0].text == exported.EVERY_PROJECT
    return document


def _drop_comments(lines: list[str], document: Document) -> int:
    """Blank comments, and what a tool writes between two. Returns where an export starts."""
    opened: dict[frozenset[str], int] = {}
    export_starts = len(lines)
    remarks: dict[int, str] = {}
    for start, end, text in list(blocks.comments(lines)):
        remark = "A comment was left out."
        edge = _EDGE.search(text)
        name = frozenset(re.findall(r"\w+", _EDGE.sub("", text).lower()))
        if text == exported.MARK:
            export_starts, remark = min(export_starts, start), ""
        elif edge and edge[1] and not _BY_HAND.search(text):
            opened[name] = start
        elif pair := [each for each in opened if name <= each and (edge or text.startswith("/"))]:
            start = opened[pair[-1]]
            opened = {each: line for each, line in opened.items() if line < start}
            remarks = {line: each for line, each in remarks.items() if line < start}
            remark = "A generated block was left out. To import it, take its two comments away."
        lines[start:end] = [""] * (end - start)
        remarks[start] = remark
    document.remarks += [(line + 1, remark) for line, remark in remarks.items() if remark]
    return export_starts


def _is_text(block: Block, document: Document) -> bool:
    if blocks.is_open_fence(block):
        document.remarks.append((block.line, "A code fence is not closed, so the rest is code."))
    if block.kind == "paragraph" and _BOILERPLATE.fullmatch(block.text):
        document.remarks.append((block.line, "A template's opening sentence was left out."))
        return False
    return True


def _with_fields(found: list[Block], fields: dict[str, str], document: Document) -> list[Note]:
    name, description = fields.pop("name", ""), fields.pop("description", "")
    globs = ", ".join(filter(None, (fields.pop(key, "") for key in _APPLIES_TO)))
    date = fields.pop("modified", None)
    if unknown := [key for key, value in fields.items() if value and key not in _FOR_CLIENTS]:
        named = ", ".join(f"`{key[:30]}`" for key in unknown[:8])
        document.remarks.append((1, f"Left out of the front matter: {named}."))
    context = [name, description, f"for {globs}" if globs else ""]
    body = "\n\n".join(each.text for each in found if each.kind != "hr")
    # Claude Code keeps one memory in a file, with its reason and how to apply it.
    one_memory = name and "type" in fields and all(each.kind != "heading" for each in found)
    if (one_memory and len(body) <= grouping.LONG) or not body:
        text = "\n\n".join(filter(None, (description, body))) or name
        notes = [Note(text, line=found[0].line if found else 1, bare=body)] if text else []
        context.remove(description)
    else:
        notes = list(_sections(found, document, description if one_memory else ""))
    return [
        replace(note, context=joined(*context, note.context), date=note.date or date)
        for note in notes
    ]


def joined(*contexts: str) -> str:
    return " > ".join(dict.fromkeys(filter(None, contexts)))


def _sections(found: list[Block], document: Document, title: str) -> Iterator[Note]:
    above: list[Block] = []
    section: list[Block] = []
    unused = {block for block in found if block.kind == "heading"}
    for block in [*found, Block("heading", 0, "")]:
        if block.kind != "heading":
            section.append(block)
            continue
        notes = list(_section(section, above, document, title))
        if not notes and above and above[-1].level >= block.level:
            *outer, alone = above
            if len(alone.text.split()) >= _SENTENCE_WORDS:
                notes = [Note(alone.text, joined(*(each.text for each in outer)), alone.line)]
        unused.difference_update(above if notes else ())
        yield from notes
        above = [*(each for each in above if each.level < block.level), block]
        section = []
    for line in sorted(each.line for each in unused):
        document.remarks.append((line, "A heading with nothing under it was left out."))


def _section(
    section: list[Block], above: list[Block], document: Document, title: str
) -> Iterator[Note]:
    """The nearest heading starts each text, as "Mock the clock" may stand under "Never"."""
    headings = [each.text for each in above]
    nearest = next((each for each in headings[::-1] if not _GENERAL.fullmatch(each)), title)
    dates = _DATE.findall(" ".join(headings))
    for group in grouping.groups(section, titled=bool(nearest)):
        line = group.blocks[0].line
        if _ONLY_MARKUP.fullmatch(group.text):
            if "<" in group.text:
                document.remarks.append((line, "A tag with no text was left out."))
            continue
        text = _led(nearest, _led(group.introduction, group.text))
        yield Note(text, joined(*headings), line, bare=group.text, date=max(dates, default=None))


def _led(lead: str, text: str) -> str:
    if not lead:
        return text
    colon = "" if lead.rstrip("*_").endswith((":", "：", ".", "?", "!")) else ":"
    starts_block = re.match(r"```|~~~|[|>]|(?:[-*+]|\d+[.)])\s|\s", text)
    return lead + colon + ("\n\n" if starts_block else " ") + text
