"""A message as it is sent to a model: on one line, with no secrets and few pasted lines."""

import re
import unicodedata
from itertools import groupby

from server.secrets import secrets
from server.text.display import CUT, ends

_TYPED_CHARACTERS, _ANSWER_CHARACTERS, _PASTED_CHARACTERS = 3000, 360, 200
_PASTED_LINES = 4
_FENCED = r"(?ms)^ *(`{3,}+).*?(?:^ *\1|\Z)"
_WITHOUT_SPACES = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{4}")
"""Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese: a sentence is one long word."""
_SHARE_OF_WORDS_IN_PROSE = 0.66
_WORD = re.compile(r"[(\"'“*]*(?:[^\W\d_]+(?:['’/-][^\W\d_]+)?|`.+`|[-*]|\d+[.)])\W{0,3}")


def typed(text: str) -> str:
    text = re.sub(_FENCED, lambda code: ends(code[0], _PASTED_CHARACTERS), secrets.mask(text)[0])
    parts = []
    for is_prose, run in groupby(filter(str.strip, text.splitlines()), _is_prose):
        lines = list(run)
        is_pasted = not is_prose and len(lines) >= _PASTED_LINES
        parts += [ends("\n".join(lines), _PASTED_CHARACTERS)] if is_pasted else lines
    return ends("\n".join(parts), _TYPED_CHARACTERS)


def answer(text: str) -> str:
    """Shorten an agent's answer to its start and end, without code, which may come from a file."""
    return ends(re.sub(_FENCED, CUT, secrets.mask(text)[0]), _ANSWER_CHARACTERS)


def _is_prose(line: str) -> bool:
    start = line[:400]
    if _WITHOUT_SPACES.search(start):
        return True
    if not start.isascii():  # Hindi and its relatives write vowels as marks, which are no letters.
        start = "".join(sign for sign in start if not unicodedata.category(sign).startswith("M"))
    words = start.split()
    ordinary = [word for word in words if _WORD.fullmatch(word)]
    return len(ordinary) > _SHARE_OF_WORDS_IN_PROSE * len(words)
