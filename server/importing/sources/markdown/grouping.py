"""Which blocks of one section belong together, so that each learning can be read alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from projections.learnings import headings
from server.importing.sources.markdown import blocks
from server.importing.sources.markdown.blocks import Block

SHORT = 1200
"""Characters of prose, steps or a table that still make one learning."""
LONG = 2400
"""The same for parts that mean little apart, such as a mistake, its cause and its fix."""
_INTRODUCTION = 200
_FRAGMENT_WORDS = 5
_DEEPEST_SPLIT = 3
PARTS = (
    "why|context|what happened|what went wrong|what worked|problem|issue|symptom|mistake"
    "|root cause|cause|reason|fix|solution|correction|prevention|lesson|takeaway|rule|pattern"
    "|trigger|impact|result|how to apply|example|wrong|right|bad|good|correct|date|source"
)
_PART = re.compile(rf"(?:\d+\. )?\W{{0,6}}({PARTS})\b[\w ]{{0,20}}[*_]{{0,2}}:", re.IGNORECASE)
# A line that names a subject, as in `**Guide**: docs/g.md`.
_LABELLED = re.compile(r"[^\w*]{0,4}\*\*[^*\n]+(?::\*\*|\*\*:|\*\* [(\-\u2013\u2014]).*")
# A sentence that points to the list after it, or forbids what is in it.
_ABOUT_LIST = re.compile(
    r"(?<![a-z])(?:following|these|below|forbidden|prohibited|banned|rejected|not allowed)(?![a-z])"
    r"|^\W*(?:never|avoid|do[ _-]not|don.?ts?)(?:[ _-]do)?(?: this)?\W*$|以下|下列|禁止",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|(?<=。)")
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
        return "\n\n".join(block.text for block in self.blocks)


def groups(section: list[Block], *, titled: bool) -> list[Group]:
    """A section's blocks, in one group for each learning.

    Unless the section is `titled`, its paragraphs and numbered points have no subject in common.
    """
    found: list[Group] = []
    after_a_break = True
    for block, introduction in _units(section, titled):
        if block.kind == "hr":
            after_a_break = True
            continue
        part = _part(block.text)
        if (
            after_a_break
            or not _continues(found[-1], block, part, titled)
            or _lacks(found[-1], introduction)
        ):
            found.append(Group([], introduction))
        found[-1].blocks.append(block)
        found[-1].parts.add(part)
        after_a_break = False
    return found


def _lacks(group: Group, introduction: str) -> bool:
    """Whether a word of the introduction is missing from the group."""
    text = f"{group.introduction} {group.text}"
    return any(word not in text for word in introduction.replace(":", " ").split())


def _part(text: str) -> str:
    """The label that a text starts with, such as "cause" or "fix". Empty if it has none."""
    label = _PART.match(text)
    return label[1].lower() if label else ""


def _continues(group: Group, block: Block, part: str, titled: bool) -> bool:
    """Whether the block, whose label is `part`, belongs to the group before it."""
    size = len(group.text) + len(block.text)
    last = group.blocks[-1]
    if part:
        return part not in group.parts and size <= LONG
    if block.kind == "code" or (block.kind != "item" and _introduces(last)):
        return size <= LONG or len(group.text) <= _INTRODUCTION
    return titled and "item" not in (block.kind, group.blocks[0].kind) and size <= SHORT


def _introduces(block: Block) -> bool:
    """Whether it is a paragraph that leads into the next block, by a colon or as a title."""
    ends = block.text.rstrip("*_").endswith((":", "："))
    return block.kind == "paragraph" and (ends or bool(_TITLE.fullmatch(block.text)))


def _units(section: list[Block], titled: bool) -> Iterator[tuple[Block, str]]:
    """The blocks, each with the words that introduce it. Lists and long tables are taken apart."""
    outer = ""  # A title over several lists.
    lead = ""  # What introduces the present list.
    for number, block in enumerate(section):
        before = section[number - 1] if number else None
        after = section[number + 1] if number + 1 < len(section) else None
        if after and _introduces(after) and _is_over_introductions(block):
            outer, lead = block.text, ""
            if any(later.items for later in section[number + 2 : number + 3]):
                continue
        elif block.kind in ("paragraph", "hr"):
            # It lasts until the next paragraph, as code may break a list in two.
            lead = _lead(block) if after and (after.items or after.kind == "table") else ""
            outer = "" if block.kind == "hr" else outer
        prefix = headings.prefixed(outer, lead) if lead and outer else lead or outer
        if after and lead == block.text and _splits(after, block, titled) and _is_title(block):
            continue
        if _splits(block, before, titled):
            for item in _numbered(block) if titled or len(block.text) > SHORT else block.items:
                yield from _item(item, prefix)
        elif block.kind == "table" and len(block.text) > SHORT:
            yield from ((rows, prefix) for rows in _rows(block))
        elif block.kind == "paragraph":
            yield block, "" if outer and outer in block.text else outer
        else:
            yield block, prefix


def _is_over_introductions(block: Block) -> bool:
    """Whether it can be a title over several introduced lists: **Never**, over "Database:"."""
    is_short = _introduces(block) and len(block.text) <= _INTRODUCTION
    return is_short and bool(block.text.startswith("**") or _ABOUT_LIST.search(block.text))


def _is_title(block: Block) -> bool:
    """Whether the block says nothing without the list after it."""
    return _introduces(block) or bool(_LABELLED.fullmatch(block.text))


def _lead(block: Block) -> str:
    """What a paragraph says of every item of a list after it: all of it, or its last sentence."""
    if block.kind != "paragraph":
        return ""
    if _is_title(block) and len(block.text) <= _INTRODUCTION:
        return block.text
    last = _SENTENCE_END.split(block.text.rstrip("。"))[-1]
    if _introduces(block) or _ABOUT_LIST.search(last):
        return last[-2 * _INTRODUCTION :]
    labelled = _LABELLED.fullmatch(block.text.partition("\n")[0])
    return labelled[0] if labelled and len(labelled[0]) <= _INTRODUCTION else ""


def _numbered(block: Block) -> Iterator[Block]:
    """A list's items. Those of a numbered one keep the numbers that a page would show."""
    first = re.match(r"\s*(\d+)", block.text) if block.kind == "ordered_list" else None
    for offset, item in enumerate(block.items):
        number = f"{int(first[1]) + offset}. " if first and item.text else ""
        yield replace(item, text=number + item.text, number=number)


def _splits(block: Block, before: Block | None, titled: bool) -> bool:
    """Whether it is a list of separate points, and not steps, a few names or one part's detail."""
    if not block.items or len(block.text) > SHORT:
        return bool(block.items)
    numbered = block.kind == "ordered_list"
    if before is None or not _introduces(before):
        return not (numbered and titled)
    names = all(len(item.text.split()) <= _FRAGMENT_WORDS for item in block.items)
    return not (numbered or names or _part(before.text))


def _item(item: Block, lead: str, depth: int = 0) -> Iterator[tuple[Block, str]]:
    """An item with its introduction. A long one that only heads a list gives that list's items."""
    # Each level parses the whole bullet again, hence the limit.
    splits = len(item.text) > SHORT and depth < _DEEPEST_SPLIT
    own = item.text.removeprefix(item.number)
    inner = blocks.read(own.split("\n"), item.line) if splits else []
    title = " ".join(filter(None, (lead, item.number + inner[0].text))) if inner else ""
    if len(inner) == 2 and inner[1].items and 0 < len(title) <= _INTRODUCTION:
        for inner_item in _numbered(inner[1]):
            yield from _item(inner_item, title, depth + 1)
    elif item.text:
        yield item, lead


def _rows(table: Block) -> Iterator[Block]:
    """A long table as several short ones, each with the header."""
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
