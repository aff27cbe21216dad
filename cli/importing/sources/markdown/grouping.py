"""Which blocks of one section belong together, so that each learning can be read alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from cli.importing.sources.markdown import blocks
from cli.importing.sources.markdown.blocks import Block

SHORT = 1200
"""Characters of prose, steps or a table that still make one learning."""
LONG = 2400
"""The same for parts that mean little apart, such as a mistake, its cause and its fix."""
_INTRODUCTION = 200
_FRAGMENT_WORDS = 5
_PART = re.compile(
    r"\W{0,6}(why|context|what happened|what went wrong|what worked|problem|issue|symptom|mistake"
    r"|root cause|cause|reason|fix|solution|correction|prevention|lesson|takeaway|rule|pattern"
    r"|trigger|impact|result|how to apply|example|wrong|right|bad|good|correct|date|source)"
    r"\b[\w ]{0,20}[*_]{0,2}:",
    re.IGNORECASE,
)
# A heading that is not written as one: a line in bold, or a word or two.
_TITLE = re.compile(r"\*\*[^*\n]+\*\*|[\w./]*\w(?: [\w./]*\w)?")


@dataclass
class Group:
    blocks: list[Block]
    introduction: str = ""
    """What stands before its list, and is said of every item."""
    parts: set[str] = field(default_factory=set)

    @property
    def text(self) -> str:
        return "\n\n".join(each.text for each in self.blocks)


def groups(section: list[Block], *, titled: bool) -> list[Group]:
    """Without a title, paragraphs and numbered points have no subject in common."""
    found: list[Group] = []
    closed = True
    for block, introduction in _units(section, titled):
        if block.kind == "hr":
            closed = True
            continue
        part = _part(block.text)
        if closed or not _continues(found[-1], block, part, titled):
            found.append(Group([], introduction))
        found[-1].blocks.append(block)
        found[-1].parts.add(part)
        closed = False
    return found


def _part(text: str) -> str:
    label = _PART.match(text)
    return label[1].lower() if label else ""


def _continues(group: Group, block: Block, part: str, titled: bool) -> bool:
    size = len(group.text) + len(block.text)
    last = group.blocks[-1]
    if part:
        return part not in group.parts and size <= LONG
    if block.kind == "code" or (block.kind != "item" and _introduces(last)):
        return size <= LONG or len(group.text) <= _INTRODUCTION
    return titled and "item" not in (block.kind, group.blocks[0].kind) and size <= SHORT


def _introduces(block: Block) -> bool:
    ends = block.text.rstrip("*_").endswith((":", "："))
    return block.kind == "paragraph" and (ends or bool(_TITLE.fullmatch(block.text)))


def _units(section: list[Block], titled: bool) -> Iterator[tuple[Block, str]]:
    """Lists and long tables are taken apart, each piece with the words that introduce it."""
    for number, block in enumerate(section):
        before = section[number - 1] if number else None
        after = section[number + 1] if number + 1 < len(section) else None
        if after and _splits(after, block, titled) and _is_repeated(block):
            continue
        if _splits(block, before, titled):
            lead = before.text if before and _is_repeated(before) else ""
            for item in block.items:
                yield from _item(item, lead)
        elif block.kind == "table" and len(block.text) > SHORT:
            yield from ((rows, "") for rows in _rows(block))
        else:
            yield block, ""


def _is_repeated(block: Block) -> bool:
    return _introduces(block) and len(block.text) <= _INTRODUCTION


def _splits(block: Block, before: Block | None, titled: bool) -> bool:
    """Whether it is a list of separate points, and not steps, a few names or one part's detail."""
    if not block.items or len(block.text) > SHORT:
        return bool(block.items)
    numbered = block.kind == "ordered_list"
    if before is None or not _introduces(before):
        return not (numbered and titled)
    names = all(len(item.text.split()) <= _FRAGMENT_WORDS for item in block.items)
    return not (numbered or names or _part(before.text))


def _item(item: Block, lead: str) -> Iterator[tuple[Block, str]]:
    """A long bullet that only heads a list of its own stands for the bullets in that."""
    inner = blocks.read(item.text.split("\n"), item.line) if len(item.text) > SHORT else []
    title = " ".join(filter(None, (lead, inner[0].text))) if inner else ""
    if len(inner) == 2 and inner[1].items and 0 < len(title) <= _INTRODUCTION:
        for each in inner[1].items:
            yield from _item(each, title)
    elif item.text:
        yield item, lead


def _rows(table: Block) -> Iterator[Block]:
    lines = table.text.split("\n")
    start, size = 2, 0
    for end in range(2, len(lines)):
        size += len(lines[end])
        if size > SHORT or end == len(lines) - 1:
            text = "\n".join([*lines[:2], *lines[start : end + 1]])
            yield replace(table, line=table.line + start, text=text)
            start, size = end + 1, 0
    if len(lines) == 2:
        yield table
