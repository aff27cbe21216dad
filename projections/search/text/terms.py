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
_LONGEST_CACHED = 16
"""A run of CJK has two terms a character, and a long one seldom comes twice."""

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does doing for from
    had has have having he her hers him his how i if in into is it its ll m me my of on or our re s
    she should so t than that the their them then there these they this those to us ve was we were
    what when where which who whom whose why will with would you your""".split()  # noqa: SIM905 - reads better
)

PLAIN, WHOLE, PART, FRAGMENT, ALIAS = range(5)
"""A word's role: an ordinary word; an identifier, version or path as written; a part of one; a
part that says little, such as a folder or an extension; a form that is only indexed."""


class Word(NamedTuple):
    term: str
    spelling: str
    """The word before stemming, which is what a typo is measured against."""
    stop: bool = False
    role: int = PLAIN


def _word(spelling: str, role: int = PLAIN) -> Word:
    spelling = spelling.casefold()[:_LONGEST_TERM]
    return Word(languages.stem(spelling), spelling, spelling in STOP_WORDS, role)


def _exact(spelling: str, role: int = WHOLE) -> Word:
    spelling = spelling.lower()[-_LONGEST_TERM:]
    return Word(spelling, spelling, spelling in _ABBREVIATIONS, role)


def _at_most(role: int, found: list[Word]) -> list[Word]:
    return [Word(term, spelling, stop, max(role, own)) for term, spelling, stop, own in found]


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
    parts = _PART.findall(piece) if piece.isascii() else [piece]
    # A random key would split into many meaningless parts.
    return [piece] if len(parts) > 3 and len(piece) < 3 * len(parts) else parts


def _of_hash(digits: str) -> list[Word]:
    """Either the query or the text may have the shorter form of a commit id."""
    asked = map(_exact, dict.fromkeys([digits, digits[:7]]))
    return [*asked, *(_exact(digits[:end], ALIAS) for end in range(8, min(len(digits), 13)))]


def _of_name(name: str) -> list[Word]:
    if name.replace("_", "").isalnum():
        return of_token(name)
    if found := _SIGNED.fullmatch(name):
        return [_exact(found[1]), *_of_tokens(found[2])]
    if found := _VERSION.fullmatch(name):
        numbers = found[2].split(".")
        starts = [_exact(".".join(numbers[:end]), PART) for end in (2, 3) if end < len(numbers)]
        around = _of_tokens(f"{'' if found[1] in 'vV' else found[1]} {found[3]}")
        return [_exact(found[2]), *starts, *(_word(each, FRAGMENT) for each in numbers), *around]
    if name.lower() in _ABBREVIATIONS:
        return [_exact(name)]
    if "." in name:
        *pieces, last = name.split(".")
        inner = [word for piece in pieces for word in _of_name(piece)]
        is_extension = any(pieces) and (len(last) <= 3 or last in _LONG_EXTENSIONS)
        ending = _at_most(FRAGMENT if is_extension else PART, _of_name(last))
        return [_exact(name), *_at_most(PART, inner), *ending]
    if "-" in name:
        parts = [word for piece in name.split("-") for word in _of_name(piece)]
        return [_word(name.replace("-", "").replace("_", ""), WHOLE), *parts]
    return _of_tokens(name)


def _of_path(path: str) -> list[Word]:
    *folders, name = steps = [step for step in path.split("/") if step.strip(".")]
    if not folders:
        return _of_name(name)
    within = [word for folder in folders for word in _of_name(folder)]
    # `HTTP/2` and `read/write` are no paths, and both halves count.
    if len(folders) > 1 or path[0] in "./" or name.partition(".")[2][-1:].isalpha():
        within = _at_most(FRAGMENT, within)
    wholes = dict.fromkeys(["/".join(steps), "/".join(steps[-2:])])
    return [*map(_exact, wholes), *within, *_of_name(name)]


def _of_chunk(chunk: str) -> list[Word]:
    """The words of a stretch of normalised text that has no white space."""
    if not chunk.isascii():
        pieces = scripts.split_from_ascii(chunk)
        return [word for p in pieces for word in (_of_chunk if p.isascii() else _of_tokens)(p)]
    if (bare := chunk.strip(_PUNCTUATION).rstrip(".")).isalpha() and bare[1:].islower():
        return [_word(bare)]
    found: list[Word] = []
    for flag, path in _PIECE.findall(chunk.replace("\\", "/")):
        found += [_exact(flag)] if flag else _of_path(path)
    return found


class _ChunkCache(dict[str, list[Word]]):
    """Most chunks have been seen before, and a dict is the quickest way to them."""

    def __missing__(self, chunk: str) -> list[Word]:
        found = _of_chunk(chunk)
        if len(chunk) < (_LONGEST_TERM if chunk.isascii() else _LONGEST_CACHED):
            if len(self) >= 40_000:
                self.clear()
            self[chunk] = found
        return found


_cached = _ChunkCache()


def words(text: str) -> list[Word]:
    """Stop words are indexed too, so that a query of nothing else can be answered."""
    return list(chain.from_iterable(map(_cached.__getitem__, scripts.normalise(text).split())))


def stem(spelling: str) -> str:
    return _word(spelling).term


@lru_cache(maxsize=10_000)
def terms_in(word: str) -> frozenset[str]:
    return frozenset(each.term for each in words(word))


def can_be_mistyped(word: Word) -> bool:
    """A part of an identifier is as its author spelled it."""
    if word.stop or word.role > WHOLE:
        return False
    return word.spelling.isalpha() and not scripts.is_cjk(word.spelling)


def phrase(text: str) -> str:
    """The form in which one text is looked for inside another: whole words, in order."""
    spaced = scripts.tokens(scripts.normalise(text))
    if not text.isascii():
        spaced = [" ".join(token) if scripts.is_cjk(token) else token for token in spaced]
    return f" {' '.join(spaced).casefold()} "
