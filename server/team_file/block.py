"""The marked block of rules in one file's text. A hook reads it, so this loads little."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from server.refusal import Failure
from server.text.quoting import quoted

_BEGIN = "<!-- BEGIN journal rules {}. `journal rules write` keeps this. -->"
_END = "<!-- END journal rules -->"
_HEADING = "## The team's rules"
_START_OF_A_LINE = r"(?:^|(?<=[\r\ufeff]))"
_BEGINS = re.compile(
    _START_OF_A_LINE + r"<!--\sBEGIN\sjournal\srules\s([0-9a-f]{8})?[^\r\n]*-->[ \t]*", re.MULTILINE
)
_ENDS = re.compile(_START_OF_A_LINE + r"<!--\sEND\sjournal\srules\s-->[ \t]*", re.MULTILINE)
_IMPORT = re.compile(r"(?<![A-Za-z0-9\\])\\*@|\\+@")
_CLOSES_OR_COMMENTS = re.compile("‹[/!]")
_LIST_MARK = re.compile(r"(?:[-*+]|\d+[.)])\s+")


class Block(NamedTuple):
    start: int
    end: int
    rules: list[str]
    """As its lines have them."""
    is_as_written: bool
    """Nobody has added, changed or removed a rule since it was written."""


def as_line(text: str) -> str:
    """A rule's text on one line, where it can neither end the block nor import a file.

    Clients take `@path` for a file to include, unless it is escaped or in a code span.
    """
    line = quoted(text, 8 * len(text) + 1)[1:-1]
    if "``" in line or "\\`" in line or line.count("`") % 2:
        line = line.replace("`", "'")  # Clients would disagree on where its code spans are.
    parts = line.split("`")
    parts[::2] = [_IMPORT.sub(r"\\@", prose) for prose in parts[::2]]
    parts[1::2] = [_as_written(code) for code in parts[1::2]]
    return "`".join(parts)


def _as_written(code: str) -> str:
    """Code gets back the brackets that quoting took, as in `List<T>`."""
    return code if _CLOSES_OR_COMMENTS.search(code) else code.replace("‹", "<").replace("›", ">")


def as_rule(line: str) -> str:
    """The text that a line stands for."""
    return line.replace("\\@", "@")


def find(text: str, file_name: str) -> Block | None:
    """Raises `Failure` if its marks are not one pair."""
    begins, ends = list(_BEGINS.finditer(text)), list(_ENDS.finditer(text))
    if not (begins or ends):
        return None
    if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].end():
        raise Failure(
            f"{file_name} has {len(begins)} lines that begin the journal's rules, and {len(ends)} "
            "that end them, as after a merge. Leave one of each, in that order, or neither."
        )
    rules = _rules_in(text[begins[0].end() : ends[0].start()])
    return Block(begins[0].start(), ends[0].end(), rules, begins[0][1] == _checksum(rules))


def _rules_in(inside: str) -> list[str]:
    """A formatter may have wrapped a rule's line, or changed its bullet."""
    rules, follows_a_rule = list[str](), False
    for line in map(str.strip, re.split(r"\r\n?|\n", inside)):
        if not line or line == _HEADING:
            follows_a_rule = False
        elif (mark := _LIST_MARK.match(line)) or not follows_a_rule:
            rules.append(line[mark.end() :] if mark else line)
            follows_a_rule = True
        else:
            rules[-1] += f" {line}"
    return rules


def _checksum(rules: Sequence[str]) -> str:
    return sha256("\n".join(rules).encode()).hexdigest()[:8]


def with_rules(text: str, old: Block | None, rules: Sequence[str]) -> str:
    """The text with these rules as its block, or with none if there are none. The rest stays."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = [
        _BEGIN.format(_checksum(rules)),
        _HEADING,
        "",
        *(f"- {rule}" for rule in rules),
        "",
        _END,
    ]
    new = newline.join(lines) if rules else ""
    if old is None:
        # Always one line break before it, which goes with it, so that removing it is exact.
        before = newline if text.removeprefix("\ufeff") else ""
        return f"{text}{before}{new}{newline}" if rules else text
    if old.is_as_written and old.rules == list(rules):
        return text
    before, after = text[: old.start], text[old.end :]
    if not rules and after in (newline, ""):
        return before.removesuffix(newline)
    return before + new + after
