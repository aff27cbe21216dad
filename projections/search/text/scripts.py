"""Normalising text, and finding the words of any script."""

import re
import unicodedata
from functools import cache
from typing import Literal

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA_AND_HANGUL = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7af"
_THAI_LAO_BURMESE_KHMER = "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
# Written without spaces between words, or before particles. "CJK" stands for them all.
CJK = _HAN + _KANA_AND_HANGUL + _THAI_LAO_BURMESE_KHMER
# Combining marks are not \w, yet the scripts of India put them inside words.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0df3"
_FIRST_CJK = "\u0e01"
# Normalising sorts a run of marks in quadratic time, and no language stacks this many.
_PILE_OF_MARKS = r"((?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){30})(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f])+"
_LATIN_ACCENT = "(?<=[A-Za-z])[\u0300-\u036f]+"
_STROKED = str.maketrans("øØłŁđĐı’‘“”–—…", "oOlLdDi''\"\"   ")
_ASCII_TOKEN = re.compile(r"\w+", re.ASCII)
# These classes take milliseconds to compile, which a hook on ASCII text should not spend.
_compiled = cache(re.compile)


def in_form(form: Literal["NFKC", "NFKD"], text: str) -> str:
    """The text in this Unicode normal form, with any absurd pile of marks cut short."""
    return unicodedata.normalize(form, _compiled(_PILE_OF_MARKS).sub(r"\1", text))


def normalise(text: str) -> str:
    """NFKC, with Latin accents folded. Case is kept, because it marks an identifier's parts."""
    if text.isascii():
        return text
    bare = _compiled(_LATIN_ACCENT).sub("", in_form("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def tokens(text: str) -> list[str]:
    """The runs of letters and digits in normalised text."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return _compiled(f"[{CJK}]+|(?:[^\\W{CJK}]|[{_MARKS}])+").findall(text)


def runs() -> re.Pattern[str]:
    """Matches the stretches of any text that can hold tokens."""
    return _compiled(f"[\\w{CJK}{_MARKS}]+")


def split_from_ascii(chunk: str) -> list[str]:
    """Sets CJK and signs apart from the ASCII beside them, so that `用C++写` keeps its `C++`."""
    return _compiled(f"([{CJK}]+|[^\\w\\x00-\\x7f{_MARKS}]+)").split(chunk)


def spaced(text: str) -> str:
    """With a space wherever CJK meets an ASCII letter or digit, so that patterns find words."""
    if text.isascii():
        return text
    return re.sub(f"(?<=[{CJK}])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=[{CJK}])", " ", text)


def is_cjk(token: str) -> bool:
    """Whether the token starts in a script that is written without spaces."""
    return token >= _FIRST_CJK and _compiled(f"[{CJK}]").match(token) is not None


def han(token: str) -> list[str]:
    """The token's Chinese characters."""
    return _compiled(f"[{_HAN}]").findall(token)


def bigrams(run: str) -> list[str]:
    """Each pair of neighbouring characters."""
    return [run[at : at + 2] for at in range(len(run) - 1)]
