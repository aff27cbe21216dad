"""What a learning's text names, and whether a line of code defines a name, in any language."""

import re
from collections.abc import Callable, Iterable, Iterator

from projections.search.text.scripts import CJK

_TEXT_CHARACTERS = 8000
_LINE_CHARACTERS = 300
_QUOTED = re.compile(r"`([^`\n]{1,200})`")
_PATH = re.compile(r"[\w.@+~/\\-]{2,300}")
_EXTENSION = (
    r"\.(?:c|cpp|cs|go|h|java|json|jsx?|kt|md|php|py|rb|rs|sh|sql|toml|tsx?|ya?ml)(?![\w(])"
)
_WORD = re.compile(rf"(?<![\w/\\-])[A-Za-z_]\w{{2,79}}(?![\w/\\-]|{_EXTENSION})", re.ASCII)
_CODE_SHAPED = re.compile(r"\w*[A-Za-z0-9]_+[A-Za-z0-9]\w*|_+\w+|[a-z][a-z0-9]+[A-Z][a-z]\w*")
_CAMEL_CASE = re.compile(r"[A-Z]\w*?[a-z][A-Z]\w*|[A-Z]{2,}[a-z]{2}\w*")
_PROSE = re.compile(
    r"\.(?:md|mdc|mdx|markdown|rst|txt|adoc|po|jsonl|log|lock|svg|map|min\.js)$"
    r"|(?:^|/)(?:changes|changelog|history|news|readme)$",
    re.IGNORECASE,
)
_KEYWORDS = (
    "class|def|defp|defmodule|enum|fn|fun|func|function|interface|macro_rules!|module|object|"
    "record|struct|sub|trait|type|union|(?i:table|view|procedure)(?: (?i:if not exists))?"
)
_MODIFIERS = (
    r"(?:(?:abstract|async|data|declare|default|export|extern|final|inline|internal|local|open"
    r"|override|partial|private|protected|pub(?:\(\w+\))?|public|return|sealed|static|suspend"
    r"|typedef|unsafe|const|(?i:create(?: or replace)?)) +)*"
)
_NAME = r"([A-Za-z_]\w*+)"
# In each, the one group is the name. They are compiled on first use.
_DEFINITIONS = (
    rf"\s*{_MODIFIERS}(?:{_KEYWORDS})[ *]+(?:\([^()]*\) *|self\.)?{_NAME}",
    rf"{_MODIFIERS}(?:const|let|var|val|static|# *define) +{_NAME}",
    rf"(?:\w++\.)*+{_NAME} *(?::[^=]*)?[?:]?=(?!=)",
    rf"\s*(?:\w++\.)*+{_NAME} *[:=] *(?:async +)?(?:function\b|\([^()]*\) *=>)",
    # A C or Java function, or a JavaScript method.
    r"\s*(?!(?:if|else|for|while|switch|catch|return|new|await|go|defer|match)\b)"
    rf"(?:[\w<>\[\],:*&?]++ ++)*[*&]*+(?:\w++::)*+{_NAME}\([^()\"']*\)[\w :<>\[\],|]*\{{\s*$",
)
_ASSIGNED = rf"\s*(?:(?:const|let|var|val) +|(?:self|this)\.)?{_NAME} *(?::[^=]*)?=(?!=)"


def paths_in(text: str) -> list[str]:
    """Words that may be paths. A plain word such as `tests` counts only between backticks."""
    text = text[:_TEXT_CHARACTERS]
    words = (word.rstrip(".") for word in _PATH.findall(f"{text} {_without_cjk(text)}"))
    shaped = (word for word in words if re.search(r"[./\\]|^[A-Z]\w+file$|^[A-Z]{6,}$", word))
    found = (word.replace("\\", "/") for word in (*_QUOTED.findall(text), *shaped))
    return list(dict.fromkeys(found))


def _without_cjk(text: str) -> str:
    return "" if text.isascii() else re.sub(f"[{CJK}]+", " ", text)


def cjk_paths_in(text: str, listed: Callable[[], Iterable[str]]) -> tuple[list[str], str]:
    """The paths with CJK in their names that the text holds, and the text without them.

    Nothing marks where such a path starts or ends in a sentence, so the checkout's are tried.
    """
    text, found = text[:_TEXT_CHARACTERS], []
    if text.isascii() or not re.search(rf"[{CJK}][\w-]*[./\\]|[./\\][\w-]*[{CJK}]", text):
        return [], text
    written = text.replace("\\", "/")
    for path in _named_in(written, listed()):
        start = r"(?:(?<![\w-])|(?=[^\0-\x7f]))"
        end = "" if path.endswith("/") else r"(?![\w-]|\.\w)"
        if match := re.search(start + re.escape(path) + end, written, re.ASCII):
            found.append(path.rstrip("/"))
            written = f"{written[: match.start()]} {written[match.end() :]}"
    return found, written


def _named_in(text: str, listed: Iterable[str]) -> list[str]:
    """The paths, folders and file names that are not ASCII and stand in the text, longest first."""
    paths = {path for path in listed if not path.isascii()}
    folders = {path[: at + 1] for path in paths for at, letter in enumerate(path) if letter == "/"}
    file_names = {path.rpartition("/")[2] for path in paths}
    named = [
        name
        for name in paths | folders | file_names
        if name in text and not name.isascii() and ("/" in name or "." in name)
    ]
    return sorted(named, key=len, reverse=True)


def identifiers_in(text: str) -> dict[str, bool]:
    """Words that may be identifiers, and whether their shape alone says so.

    The others, such as `run()` and GitHub, count only where the code defines them.
    """
    text = text[:_TEXT_CHARACTERS]
    quoted = {
        part
        for span in _QUOTED.findall(text)
        if re.fullmatch(r"[\w.:#@]+(?:\(.*\))?", span)
        for part in re.findall(r"\w+", span.partition("(")[0])
    }
    found = {}
    for match in _WORD.finditer(text):
        word, called = match[0], text.startswith("(", match.end())
        if _CODE_SHAPED.fullmatch(word):
            found[word] = True
        elif called or word in quoted or _CAMEL_CASE.fullmatch(word):
            found[word] = False
    return found


def is_prose(path: str) -> bool:
    """Whether a file is left unsearched, as a changelog still names functions that are gone."""
    return bool(_PROSE.search(path))


def lines_with(name: str, content: bytes) -> Iterator[str]:
    """The lines that hold the name as a whole word."""
    word, at = name.encode(), 0
    while word and (start := content.find(word, at)) >= 0:
        at = start + len(word)
        edges = (content[max(start - 1, 0) : start], content[at : at + 1])
        if not any(edge.isalnum() or edge == b"_" for edge in edges):
            begin, end = content.rfind(b"\n", 0, start) + 1, content.find(b"\n", at)
            at = len(content) if end < 0 else end
            yield content[begin:at].decode("utf-8-sig", errors="replace")


def defined_by(line: str) -> set[str]:
    line = line[:_LINE_CHARACTERS]
    return {found[1] for pattern in _DEFINITIONS if (found := re.match(pattern, line))}


def assigned_by(line: str) -> str | None:
    """The name that a line assigns to: too weak to cite, but a sign that a name still exists."""
    found = re.match(_ASSIGNED, line[:_LINE_CHARACTERS])
    return found[1] if found else None
