"""Stored text on its way into an agent's context, where it must read as a quotation and no more."""

import re
import unicodedata

_QUOTES = re.compile("[“”„‟❝❞〝〞〟]")
# Joiners, variation selectors and tag characters show nothing, and can spell a hidden message.
_DROPPED = re.compile("[\u00ad\u034f\u180b-\u180f\u200c\u200d\ufe00-\ufe0f\U000e0000-\U000e0fff]")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_ROLES = (
    "system|user|human|assistant|developer|tool|function|invoke|parameter|instructions?|important"
    "|command|prompt|thinking|result|output"
)
# A `<` that follows a word opens type arguments, as in Vec<T>, unless what it opens is named or
# shaped like markup. A `<` with space after it compares.
_TAG = re.compile(
    rf"""(?: [<＜﹤] (?= \ ?/\ ?[^\W\d] | [|｜]\w | ![-\[A-Za-z] | \?[A-Za-z]
                      | \ ?[A-Za-z]\w*+ (?:-|:(?!:)) [A-Za-z][\w:-]*+ \ ?[>＞﹥]
                      | \ ?(?:{_ROLES}|{_ROLES.upper()}) (?:[_-]\w++)*+ \ ?[>＞﹥]
                      | [A-Za-z][\w:-]*+ \ [\w:-]++ = )
          | (?<![\w:]) [<＜﹤] (?= [A-Za-z_] ) )
        (?: ([^<>＜＞﹤﹥]{{0,200}}+) [>＞﹥] )?""",
    re.VERBOSE,
)


def quoted(text: str, width: int) -> str:
    """The text on one line, in quotes that it cannot close, with at most `width` characters
    between them. Tags lose their brackets, and control and invisible characters are escaped."""
    start = text[: 8 * width]
    line = " ".join(_DROPPED.sub("", start).split())
    if not (line.isascii() and line.isprintable()):
        line = _QUOTES.sub('"', "".join(map(_visible, line)))
    line = _TAG.sub(lambda tag: "‹" if tag[1] is None else f"‹{tag[1]}›", line)
    if len(line) > width or len(text) > len(start):
        line = f"{line[: max(width - 1, 0)]}…"
    return f"“{line}”"


def _visible(character: str) -> str:
    if unicodedata.category(character) in ("Cc", "Cf", "Cs") or character in _BLANK_LETTERS:
        code = ord(character)
        return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
    return character
