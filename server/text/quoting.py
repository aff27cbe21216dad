"""Stored text on its way into an agent's context, where it must read as a quotation and no more."""

import json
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
_READ_AHEAD = 8
"""Space and dropped characters shrink a text, so this many times its width is looked at."""
_PLAIN_ID = re.compile(r"[\w.:@/-]{1,128}", re.ASCII)
_ID_CHARACTERS = 200
# An invisible or control character, or the `<` of a tag that names a role or a special token.
_ACTIVE = re.compile(
    "[<\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\U000e0000-\U000e007f]"
    rf"(?:(?<!<)|(?=\||/?(?:\w{{1,16}}:)?(?:{_ROLES}|{_ROLES.upper()})(?![a-zA-Z])))"
)


def quoted(text: str, width: int) -> str:
    """The text on one line, in quotes that it cannot close, cut to `width` characters.

    Tags lose their brackets, and control and invisible characters are escaped.
    """
    return quoted_as_it_fits(text, width)[0]


def quoted_as_it_fits(text: str, width: int) -> tuple[str, bool]:
    """The text as `quoted` gives it, and whether that is all of it."""
    start = text[: _READ_AHEAD * width]
    line = " ".join(_DROPPED.sub("", start).split())
    if not (line.isascii() and line.isprintable()):
        line = _QUOTES.sub('"', "".join(map(_visible, line)))
    line = _TAG.sub(lambda tag: "‹" if tag[1] is None else f"‹{tag[1]}›", line)
    if len(line) > width or len(text) > len(start):
        return f"“{line[: max(width - 1, 0)]}…”", False
    return f"“{line}”", True


def named(id_: str) -> str:
    """An id, fit for a sentence: as it is if it is plain, and otherwise quoted.

    One that a caller or an imported file chose may be any text.
    """
    return id_ if _PLAIN_ID.fullmatch(id_) else quoted(id_, _ID_CHARACTERS)


def escaped(reply: str) -> str:
    """The reply with JSON's escapes for invisible characters, and for the `<` of a client's tag.

    JSON parses to the same value, so stored text still comes back whole.
    """
    return _ACTIVE.sub(lambda match: _escape(match[0]), reply)


def _escape(character: str) -> str:
    """The character as a JSON escape."""
    return f"\\u{ord(character):04x}" if character.isascii() else json.dumps(character)[1:-1]


def _visible(character: str) -> str:
    """The character, or an escape for it if it would show nothing."""
    if unicodedata.category(character) in ("Cc", "Cf", "Cs") or character in _BLANK_LETTERS:
        code = ord(character)
        return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
    return character
