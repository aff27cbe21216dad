"""A file's blocks as a tree of sections, one for each heading."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from server.importing.sources.markdown.blocks import Block

_COMMENT = re.compile(r" ?<!--.{0,200}?-->")


@dataclass
class Section:
    title: str = ""
    line: int = 0
    level: float = -1
    blocks: list[Block] = field(default_factory=list)
    """Those before its first subsection."""
    children: list["Section"] = field(default_factory=list)

    def walk(self) -> Iterator["Section"]:
        yield self
        for child in self.children:
            yield from child.walk()


def of(found: list[Block]) -> Section:
    """The whole file, as a section with no title."""
    above = [Section()]
    banner_level: float | None = None
    for block, following in zip(found, [*found[1:], None], strict=False):
        if block.kind == "banner":
            banner_level = banner_level or _banner_level(above[-1], following)
            section = Section(block.text, block.line, banner_level)
        elif block.kind == "heading":
            section = Section(_COMMENT.sub("", block.text), block.line, block.level)
        else:
            above[-1].blocks.append(block)
            continue
        above = [outer for outer in above if outer.level < section.level]
        above[-1].children.append(section)
        above.append(section)
    return above[0]


def _banner_level(current: Section, following: Block | None) -> float:
    """The level of a file's banners, which its first one decides.

    That is above a heading that follows it at once, and otherwise within the current section.
    """
    if following and following.kind == "heading":
        return following.level - 0.5
    return max(current.level, 0) + 0.5
