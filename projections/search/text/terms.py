"""Turning text into the terms that are indexed and searched."""

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from projections.search.text import languages, scripts

# An ASCII name, such as `dry-run`, `os.path`, `3.12.1` or `C++`, or a path of such names.
_NAME = r"(?:[A-Za-z](?:\+\+|#)(?![A-Za-z+#])[0-9]*+|\w++)"
_PIECE = re.compile(
    rf"((?<![\w-])-[A-Za-z](?![.-]?\w))|((?:(?<![\w./])\.?/?\.?)?{_NAME}(?:(?:[-.@]|/\.?){_NAME}){{0,40}})",
    re.ASCII,
)
"""A flag of one letter, or a name or path."""
_SIGNED = re.compile(r"([A-Za-z](?:\+\+|#))([0-9]*)")
_VERSION = re.compile(r"((?:[A-Za-z_]++[-@]?)*+)([0-9]++(?:\.[0-9]++)++)([-\w]*)")
_HASH = re.compile(r"(?=.*[0-9])(?=.*[a-fA-F])[0-9a-fA-F]{7,64}")
_CODE = re.compile(r"[A-Z]{1,4}[0-9]{3,}")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_ABBREVIATIONS = {"e.g", "i.e", "z.b", "p.ex", "p.ej"}
_LONG_EXTENSIONS = {
    "cmake",
    "conf",
    "html",
    "java",
    "json",
    "lock",
    "scss",
    "swift",
    "toml",
    "yaml",
}
_PUNCTUATION = ",:;!?\"'`()[]{}*"
_LONGEST_TERM = 64
_MOST_CHUNKS_CACHED = 40_000
_LONGEST_CACHED = 16
"""A run of CJK has two terms a character, and a long one seldom comes twice."""

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does doing for from
    had has have having he her hers him his how i if in into is it its ll m me my of on or our re s
    she should so t than that the their them then there these they this those to us ve was we were
    what when where which who whom whose why will with would you your""".split()  # noqa: SIM905 - reads better
)

# A word's role. The higher it is, the less the word stands by itself.
PLAIN = 0
"""An ordinary word."""
WHOLE = 1
"""An identifier, version or path as written."""
PART = 2
"""A part of one."""
FRAGMENT = 3
"""A part that says little, such as a folder or an extension."""
ALIAS = 4
"""A form that is indexed, and never searched for."""


class Word(NamedTuple):
    term: str
    spelling: str
    """The word before stemming, which is what a typo is measured against."""
    stop: bool = False
    role: int = PLAIN


def _word(spelling: str, role: int = PLAIN) -> Word:
    """A word whose term is its stem."""
    spelling = spelling.casefold()[:_LONGEST_TERM]
    return Word(languages.stem(spelling), spelling, spelling in STOP_WORDS, role)


def _exact(spelling: str, role: int = WHOLE) -> Word:
    """A word whose term is its spelling, in lower case."""
    spelling = spelling.lower()[-_LONGEST_TERM:]
    return Word(spelling, spelling, spelling in _ABBREVIATIONS, role)


def _demoted(role: int, parts: list[Word]) -> list[Word]:
    """The words, with this role for any that had a lower one."""
    return [Word(term, spelling, stop, max(role, own)) for term, spelling, stop, own in parts]


def of_token(token: str) -> list[Word]:
    """A CJK run as unigrams and bigrams; an identifier whole and in its parts; else one word."""
    if scripts.is_cjk(token):
        return [Word(gram, gram) for gram in (*token, *scripts.bigrams(token))]
    if _HASH.fullmatch(token):
        return _of_hash(token)
    pieces = [piece for piece in token.split("_") if piece]
    parts = [part for piece in pieces for part in _parts(piece)]
    if len(parts) < 2:
        return [_word(part) for part in parts]
    # Without its underscores, the whole is the same in snake case and in camel case.
    whole = _word("".join(pieces), WHOLE)
    first = _word(parts[0], FRAGMENT if _CODE.fullmatch(token) else PART)
    return [whole, first, *(_word(part, PART) for part in parts[1:])]


def _of_tokens(text: str) -> list[Word]:
    return [word for token in scripts.tokens(text) for word in of_token(token)]


def _parts(piece: str) -> list[str]:
    """The parts of a name in camel case."""
    parts = _PART.findall(piece) if piece.isascii() else [piece]
    # A random key would split into many meaningless parts.
    return [piece] if len(parts) > 3 and len(piece) < 3 * len(parts) else parts


def _of_hash(digits: str) -> list[Word]:
    """A commit id whole, by its first seven digits, and by each start of 8 to 12.

    Either the query or the text may have the shorter form.
    """
    asked = map(_exact, dict.fromkeys([digits, digits[:7]]))
    return [*asked, *(_exact(digits[:end], ALIAS) for end in range(8, min(len(digits), 13)))]


def _of_name(name: str) -> list[Word]:
    """The words of a name such as `C++17`, `v3.12.1`, `os.path` or `dry-run`: whole, then parts."""
    if name.replace("_", "").isalnum():
        return of_token(name)
    if match := _SIGNED.fullmatch(name):
        language, edition = match.groups()
        return [_exact(language), *_of_tokens(edition)]
    if match := _VERSION.fullmatch(name):
        return _of_version(*match.groups())
    if name.lower() in _ABBREVIATIONS:
        return [_exact(name)]
    if "." in name:
        *pieces, last = name.split(".")
        inner = [word for piece in pieces for word in _of_name(piece)]
        is_extension = any(pieces) and (len(last) <= 3 or last in _LONG_EXTENSIONS)
        ending = _demoted(FRAGMENT if is_extension else PART, _of_name(last))
        return [_exact(name), *_demoted(PART, inner), *ending]
    if "-" in name:
        parts = [word for piece in name.split("-") for word in _of_name(piece)]
        return [_word(name.replace("-", "").replace("_", ""), WHOLE), *parts]
    return _of_tokens(name)


def _of_version(prefix: str, version: str, suffix: str) -> list[Word]:
    """`3.12.1` whole, as `3.12`, and as each number, and then the words around it."""
    numbers = version.split(".")
    starts = [_exact(".".join(numbers[:end]), PART) for end in (2, 3) if end < len(numbers)]
    fragments = [_word(number, FRAGMENT) for number in numbers]
    if prefix in "vV":
        prefix = ""
    return [_exact(version), *starts, *fragments, *_of_tokens(f"{prefix} {suffix}")]


def _of_path(path: str) -> list[Word]:
    """A path whole, by its last two steps, and then the words of each step."""
    steps = [step for step in path.split("/") if step.strip(".")]
    *folders, name = steps
    if not folders:
        return _of_name(name)
    within = [word for folder in folders for word in _of_name(folder)]
    # `HTTP/2` and `read/write` are no paths, and both halves count.
    if len(folders) > 1 or path[0] in "./" or name.partition(".")[2][-1:].isalpha():
        within = _demoted(FRAGMENT, within)
    wholes = dict.fromkeys(["/".join(steps), "/".join(steps[-2:])])
    return [*map(_exact, wholes), *within, *_of_name(name)]


def _of_chunk(chunk: str) -> list[Word]:
    """The words of a stretch of normalised text that has no white space."""
    chunk_words: list[Word] = []
    if not chunk.isascii():
        for piece in scripts.split_from_ascii(chunk):
            chunk_words += _of_chunk(piece) if piece.isascii() else _of_tokens(piece)
        return chunk_words
    bare = chunk.strip(_PUNCTUATION).rstrip(".")
    if bare.isalpha() and bare[1:].islower():  # The usual case: one ordinary word.
        return [_word(bare)]
    for flag, path in _PIECE.findall(chunk.replace("\\", "/")):
        chunk_words += [_exact(flag)] if flag else _of_path(path)
    return chunk_words


class _ChunkCache(dict[str, list[Word]]):
    """Most chunks have been seen before, and a dict is the quickest way to them."""

    def __missing__(self, chunk: str) -> list[Word]:
        chunk_words = _of_chunk(chunk)
        if len(chunk) < (_LONGEST_TERM if chunk.isascii() else _LONGEST_CACHED):
            if len(self) >= _MOST_CHUNKS_CACHED:
                self.clear()
            self[chunk] = chunk_words
        return chunk_words


_cached = _ChunkCache()


def words(text: str) -> list[Word]:
    """The text's words, in order. Stop words are kept, so that a query of them can be answered."""
    return list(chain.from_iterable(map(_cached.__getitem__, scripts.normalise(text).split())))


def stem(spelling: str) -> str:
    return _word(spelling).term


@lru_cache(maxsize=10_000)
def terms_in(text: str) -> frozenset[str]:
    """The terms of a short text that is asked about often."""
    return frozenset(word.term for word in words(text))


def can_be_mistyped(word: Word) -> bool:
    """Whether a word may be a typo. A part of an identifier is as its author spelled it."""
    if word.stop or word.role > WHOLE:
        return False
    return word.spelling.isalpha() and not scripts.is_cjk(word.spelling)


def phrase(text: str) -> str:
    """The form in which one text is looked for inside another: whole words, in order."""
    spaced = scripts.tokens(scripts.normalise(text))
    if not text.isascii():
        spaced = [" ".join(token) if scripts.is_cjk(token) else token for token in spaced]
    return f" {' '.join(spaced).casefold()} "
