"""What a decision record says of itself: its status, and which of its options were turned down."""

import re
from collections.abc import Iterator

from projections.learnings.headings import WITHDRAWN
from server.importing.sources.markdown.outline import Section

_STATUS = re.compile(rf"\W*((?:{WITHDRAWN}|proposed)\b.*)", re.IGNORECASE)
_STATUS_LINE = re.compile(r"\W{0,6}status[*_\s]*[:：|](.*)", re.IGNORECASE)
_OPTIONS = re.compile(
    r"\W*(?:\d\W*)*(?:(?:considered|other|rejected) (?:options|alternatives)"
    r"|(?:options|alternatives) considered|pros and cons of the options|alternatives)\W*",
    re.IGNORECASE,
)
_OPTION = re.compile(r"\W*(?:option|alternative)\b", re.IGNORECASE)
_TURNED_DOWN = re.compile(
    r"\W*(?:(?:decision|verdict|outcome|why|reason|it was|this option was)\W+)?"
    r"(?:rejected|not chosen)\b",
    re.IGNORECASE,
)
_CHOSEN = re.compile(r"\W*chosen option[*_: ]+(.{1,120}?)[,. ]*(?:\bbecause\b|$)", re.IGNORECASE)
_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
_STATUS_CHARACTERS = 100


def status_in(value: str) -> str:
    """The status that a text states, such as "Superseded by ADR-9". Empty for one in force."""
    found = _STATUS.match(value[: 3 * _STATUS_CHARACTERS])
    words = _LINK.sub(r"\1", found[1]).replace("*", "").strip(" _|.") if found else ""
    return (words[:1].upper() + words[1:])[:_STATUS_CHARACTERS]


def is_withdrawn(status: str) -> bool:
    return bool(re.match(WITHDRAWN, status, re.IGNORECASE))


def status_of(section: Section) -> str:
    """The status in its one `Status:` line or Status section. It holds for subsections too."""
    stated = [found[1] for line in _lines(section) if (found := _STATUS_LINE.match(line))]
    if len(stated) != 1:
        below = [
            child for child in section.children if child.title.strip("*_: ").lower() == "status"
        ]
        stated = list(_lines(below[0])) if len(below) == 1 else []
    return next(filter(None, map(status_in, stated)), "")


def chosen_in(record: Section) -> str:
    """The option that a record's subsections name as chosen."""
    lines = (line for child in record.children for line in _lines(child))
    chosen = next(filter(None, map(_CHOSEN.match, lines)), None)
    return _LINK.sub(r"\1", chosen[1]) if chosen else ""


def title_of(section: Section, parent: Section, chosen: str) -> str:
    """Its heading, and for options what became of them."""
    if _OPTIONS.fullmatch(section.title):
        return f"{section.title} (the one chosen: {chosen})" if chosen else section.title
    is_option = _OPTION.match(section.title) or _OPTIONS.fullmatch(parent.title)
    if is_option and "rejected" not in section.title.lower():
        lines = [*_lines(section), *(child.title for child in section.children)]
        if any(map(_TURNED_DOWN.match, lines)):
            return f"{section.title} (rejected)"
    return section.title


def _lines(section: Section) -> Iterator[str]:
    for block in section.blocks:
        if block.kind != "code":
            yield from block.text.split("\n")
