"""A message as it is sent to a model: on one line, with no secrets and few pasted lines."""

import re
from itertools import groupby

from server.arguments import secrets

CUT = " […] "
_TYPED_CHARACTERS, _ANSWER_CHARACTERS, _PASTED_CHARACTERS = 3000, 360, 200
_PASTED_LINES = 4
_FENCED = r"(?ms)^ *```.*?(?:^ *```|\Z)"
_WORD = re.compile(r"[(\"'“*]*(?:[^\W\d_]+(?:['’/-][^\W\d_]+)?|`.+`|[-*]|\d+[.)])\W{0,3}")


def typed(text: str) -> str:
    text = re.sub(_FENCED, lambda code: _ends(code[0], _PASTED_CHARACTERS), secrets.mask(text)[0])
    parts = []
    for is_prose, run in groupby(filter(str.strip, text.splitlines()), _is_prose):
        lines = list(run)
        is_pasted = not is_prose and len(lines) >= _PASTED_LINES
        parts += [_ends("\n".join(lines), _PASTED_CHARACTERS)] if is_pasted else lines
    return _ends("\n".join(parts), _TYPED_CHARACTERS)


def answer(text: str) -> str:
    """Its start says what was done, and its end what was asked. Code may come from a file."""
    return _ends(re.sub(_FENCED, CUT, secrets.mask(text)[0]), _ANSWER_CHARACTERS)


def _is_prose(line: str) -> bool:
    words = line[:400].split()
    # Chinese and Japanese have no spaces, so that a sentence would count as one odd word.
    if re.search("[\u3040-\u9fff]{4}", line):
        return True
    return sum(bool(_WORD.fullmatch(each)) for each in words) > 0.66 * len(words)


def _ends(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most // 2] + CUT + line[-most // 2 :]
