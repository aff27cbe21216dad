"""A text's top-level blocks as the parser finds them, each with its source as it was written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Without `html_block`, Markdown between <tags> is still Markdown. Without `reference`, a link's
# definition is a paragraph, and is kept.
_BLOCKS = MarkdownIt().enable("table").disable(["inline", "html_block", "reference"])
_WITH_HTML = MarkdownIt().disable("inline")
_WHOLE = MarkdownIt()
_KINDS = {"fence": "code", "code_block": "code", "blockquote": "quote"}
# Some generators divide a file with lines such as `=== test rules ===`.
_BANNER = re.compile(r"={3,} *([^=\s][^=\n]{0,100})={3,}")
_MARKER = re.compile(r" {0,3}(?:[-*+]|\d+[.)])(?: {1,4}(?! )|[ \t]|$)")


@dataclass(frozen=True)
class Block:
    kind: str
    """heading, banner, paragraph, code, quote, table, hr, bullet_list, ordered_list or item."""
    line: int
    text: str
    """A heading's and an item's is without its marker."""
    level: int = 0
    items: tuple["Block", ...] = ()
    number: str = ""
    """Such as "3. ", if that was put back before an item's text."""


def read(lines: list[str], first_line: int = 1) -> list[Block]:
    """The top-level blocks of these lines, the first of which has the number `first_line`."""
    tokens = _BLOCKS.parse("\n".join(lines))
    starts = [index for index, token in enumerate(tokens) if token.level == 0 and token.map]
    spans = pairwise([*starts, len(tokens)])
    return [_block(tokens[start:end], lines, first_line) for start, end in spans]


def apart_from_banners(lines: list[str]) -> list[Block]:
    """As `read`, but a banner is a block of its own even where it touches other text."""
    found: list[Block] = []
    for block in read(lines):
        own = block.text.split("\n")
        banners = [index for index, line in enumerate(own) if _BANNER.fullmatch(line.rstrip())]
        if not banners or block.kind == "code":
            found.append(block)
            continue
        cuts = [cut for index in banners for cut in (index, index + 1)]
        for start, end in pairwise([0, *cuts, len(own)]):
            found += read(own[start:end], block.line + start)
    return found


def _block(tokens: list[Token], lines: list[str], first_line: int) -> Block:
    start, end = tokens[0].map or (0, 0)
    kind, line = tokens[0].type.removesuffix("_open"), start + first_line
    if kind == "heading":
        title = tokens[1].content
        # A sentence that touches the rule below it was not meant as a heading.
        if "\n" in title or (tokens[0].markup == "-" and title.endswith(".")):
            return Block("paragraph", line, title)
        return Block(kind, line, " ".join(title.split()), int(tokens[0].tag[1]))
    items = [
        Block("item", token.map[0] + first_line, _unmarked(lines[token.map[0] : token.map[1]]))
        for token in tokens
        if token.type == "list_item_open" and token.level == 1 and token.map
    ]
    text = "\n".join(lines[start:end]).rstrip()
    if kind == "paragraph" and (banner := _BANNER.fullmatch(text)):
        return Block("banner", line, banner[1].strip())
    return Block(_KINDS.get(kind, kind), line, text, items=tuple(items))


def _unmarked(lines: list[str]) -> str:
    """A list item's text, without its bullet or number and the indent that goes with it."""
    marker = _MARKER.match(lines[0])
    width = marker.end() if marker else 0
    indent = re.compile(f"\t| {{0,{width}}}")
    rest = [indent.sub("", line, 1) for line in lines[1:]]
    return "\n".join([lines[0][width:], *rest]).strip()


def comments(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """Each comment that has its lines to itself, outside code: start, end and text."""
    for token in _WITH_HTML.parse("\n".join(lines)):
        if token.type == "html_block" and token.level == 0 and token.map:
            text, closed, after = token.content.strip().partition("-->")
            if text.startswith("<!--") and closed and not after:
                yield token.map[0], token.map[1], text[4:].strip()


def tokens_of(text: str) -> Iterator[Token]:
    """Blocks and what is in them, as a page would show them."""
    for token in _WHOLE.parse(text):
        yield token
        yield from token.children or ()


def is_open_fence(block: Block) -> bool:
    fence = re.match(r" {0,3}(```|~~~)", block.text)
    last = block.text.partition("\n")[2].rpartition("\n")[2].strip()
    return bool(block.kind == "code" and fence and not last.startswith(fence[1]))
