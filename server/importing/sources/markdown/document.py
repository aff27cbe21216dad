"""One file's text as learnings. What is in no learning or context is named as left out."""

import re
from dataclasses import dataclass, field, replace

from server.clients.instructions import lines_loaded
from server.importing.sources.markdown import (
    blocks,
    decisions,
    exported,
    front_matter,
    grouping,
    outline,
    sections,
)
from server.importing.sources.markdown.blocks import Block
from server.importing.sources.markdown.note import MarkdownNote, joined
from server.text import textfile

_EDGE = re.compile(r"(?<![a-z])(?:(begin|start)|end)(?![a-z])", re.IGNORECASE)
_BY_HAND = re.compile(r"(?<![a-z])(manual|custom|user)(?![a-z])", re.IGNORECASE)
_BOILERPLATE = re.compile(r"This file provides guidance to [^\n]{0,80} in this repository\.")
# Git on Windows checks a symlink out as a file that holds its target.
_LINK_AS_TEXT = re.compile(r"[\w./-]+\.md\s*")
_APPLIES_TO = ("globs", "paths", "applyto")
_FOR_CLIENTS = {"alwaysapply", "trigger", "inclusion", "type", "node_type", "originsessionid"}


@dataclass
class MarkdownDocument:
    notes: list[MarkdownNote] = field(default_factory=list)
    remarks: list[tuple[int, str]] = field(default_factory=list)
    """A line, and what was left out there."""
    prose: str = ""
    """What may point to other files."""
    for_every_project: bool = False
    lines_loaded: int = 0
    """How many of its lines Claude Code loads, if it is the index of that client's memory."""


def read(text: str) -> MarkdownDocument:
    document = MarkdownDocument(lines_loaded=lines_loaded(text))
    lines = textfile.lines(f"@{text}" if _LINK_AS_TEXT.fullmatch(text) else text)
    fields, taken = front_matter.split(lines)
    lines[:taken] = [""] * taken
    export_starts = _drop_comments(lines, document)
    # Pasted text has no-break spaces, and the parser sees no bullet or heading before one.
    document.prose = "\n".join(lines[:export_starts]).replace("\u00a0", " ")
    parsed = blocks.apart_from_banners(document.prose.split("\n"))
    found = [block for block in parsed if _is_text(block, document)]
    document.notes = _with_fields(found, fields, document)
    export = blocks.read(lines[export_starts:], export_starts + 1)
    document.notes += [note for note in exported.read(export) if note.text]
    document.for_every_project = bool(export) and export[0].text == exported.EVERY_PROJECT
    return document


def _drop_comments(lines: list[str], document: MarkdownDocument) -> int:
    """Blank out comments, and what a tool wrote between a pair of them.

    Returns the index of the line at which an export of ours starts, or the number of lines.
    """
    opened: dict[frozenset[str], int] = {}  # By the words of its comment, where a block began.
    export_starts = len(lines)
    remarks: dict[int, str] = {}
    for start, end, text in list(blocks.comments(lines)):
        remark = "A comment was left out."
        edge = _EDGE.search(text)
        name = frozenset(re.findall(r"\w+", _EDGE.sub("", text).lower()))
        is_opening = edge and edge[1] and not _BY_HAND.search(text)
        may_close = edge or text.startswith("/")
        openings = [line for words, line in opened.items() if name <= words]
        if text == exported.MARK:
            export_starts, remark = min(export_starts, start), ""
        elif is_opening:
            opened[name] = start
        elif may_close and openings:
            start = openings[-1]
            opened = {words: line for words, line in opened.items() if line < start}
            remarks = {line: earlier for line, earlier in remarks.items() if line < start}
            remark = "A generated block was left out. To import it, take its two comments away."
        lines[start:end] = [""] * (end - start)
        remarks[start] = remark
    document.remarks += [(line + 1, remark) for line, remark in remarks.items() if remark]
    return export_starts


def _is_text(block: Block, document: MarkdownDocument) -> bool:
    """Whether the block is kept. What is odd about it becomes a remark."""
    if blocks.is_open_fence(block):
        document.remarks.append((block.line, "A code fence is not closed, so the rest is code."))
    if block.kind == "paragraph" and _BOILERPLATE.fullmatch(block.text):
        document.remarks.append((block.line, "A template's opening sentence was left out."))
        return False
    return True


def _with_fields(
    found: list[Block], fields: dict[str, str], document: MarkdownDocument
) -> list[MarkdownNote]:
    """The blocks as learnings, with the context, date and status that the front matter gives."""
    name, description = fields.pop("name", ""), fields.pop("description", "")
    globs = ", ".join(filter(None, (fields.pop(key, "") for key in _APPLIES_TO)))
    title = fields.pop("title", "")
    date = fields.pop("modified", None)
    if status := decisions.status_in(fields.get("status", "")):
        status = " by ".join(filter(None, (status, fields.pop("superseded-by", ""))))
        del fields["status"]
    if unknown := [key for key, value in fields.items() if value and key not in _FOR_CLIENTS]:
        named = ", ".join(f"`{key[:30]}`" for key in unknown[:8])
        document.remarks.append((1, f"Left out of the front matter: {named}."))
    context = [name, description, f"for {globs}" if globs else ""]
    body = "\n\n".join(block.text for block in found if block.kind != "hr")
    tree = outline.of(found)
    # Claude Code keeps one memory in a file, with its reason and how to apply it.
    one_memory = name and "type" in fields and not tree.children
    if (one_memory and len(body) <= grouping.LONG) or not body:
        text = "\n\n".join(filter(None, (description, body))) or name
        note = sections.Above(status, (title,)).note(text, found[0].line if found else 1)
        notes = [replace(note, bare=body)] if text else []
        context.remove(description)
    else:
        above = sections.Above(status, (title,), fallback=description if one_memory else "")
        notes = list(sections.notes(tree, above, document.remarks))
    return [
        replace(note, context=joined(*context, note.context), date=note.date or date)
        for note in notes
    ]
