"""How the headings above an imported learning start its text: `Never > Database: Drop a table`."""

import re
from collections.abc import Iterable

SEPARATOR = " > "
# Headings that say nothing of what is under them. A cross or a tick does say something.
_FILLER = r"[^\w❌❎🚫⛔🛑✗✘✖👎✅✓✔👍]*"
_GENERAL = re.compile(
    rf"{_FILLER}(?:(?:project|auto|general|key|session|lessons?|learned|learnings?|memory|notes"
    rf"|rules|guidelines|instructions|claude|agents|gemini|md|\d+)\b{_FILLER})*",
    re.IGNORECASE,
)
WITHDRAWN = r"super[sc]eded|deprecated|rejected|obsolete|withdrawn|retired|replaced|reverted"
"""How the status of a decision that is no longer in force begins."""
_STARTS_BLOCK = re.compile(r"```|~~~|[|>]|(?:[-*+]|\d+[.)])\s|\s")


def meaningful(headings: Iterable[str]) -> list[str]:
    """Without repeats, dates, and titles such as "Lessons"."""
    return [heading for heading in dict.fromkeys(headings) if not _GENERAL.fullmatch(heading)]


def states_a_withdrawal(text: str) -> bool:
    """Whether an imported text begins with such a status."""
    return bool(re.match(rf"(?:{WITHDRAWN})\b[^\n]{{0,100}}?(?::| >)", text, re.IGNORECASE))


def as_label(words: str) -> str:
    """With a colon, unless they end in punctuation."""
    return words if words.rstrip("*_").endswith((":", "：", ".", "?", "!")) else f"{words}:"


def prefixed(prefix: str, text: str) -> str:
    if not prefix:
        return text
    return as_label(prefix) + ("\n\n" if _STARTS_BLOCK.match(text) else " ") + text
