"""Finding, in what a user typed, the whole sentence that a quote comes from.

Whoever quotes can cut off a "Never", or pick a line of something that the user only pasted.
"""

import re
import unicodedata
from collections.abc import Iterator

_NOT_THEIR_OWN = re.compile(
    r"""(?P<fence>`{3,}|~{3,}|"{3}) .*? (?:(?P=fence)|\Z)       # a fenced paste
      | <(?P<tag>[A-Za-z][\w-]*)(?:\ [^<>\n]*)?> .*? </(?P=tag)>  # a tagged one
      | ^[ ]{0,3}>[^\n]*                                        # a quotation
      | (?<=\n\n)(?:(?:[ ]{4}|\t)[^\n]*\n?)+                     # an indented block
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_LIST_MARK = re.compile(r"^[ \t]*(?:[-*+•]|\d{1,3}[.)])[ \t]+", re.MULTILINE)
_END_OF_SENTENCE = re.compile(
    r"(?<=[.!?])(?<!\b[a-z]\.)(?<!\betc\.)(?<!\bvs\.)(?<!\.\.)\s+|(?<=[。！？])", re.IGNORECASE
)
_TAKES_IT_BACK = re.compile(r"\b(?:never|not|no|nope|kidding|wrong|bad)\b|n['’]t\b", re.IGNORECASE)
_WORDS_OF_A_RETORT = 5
_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")


def holds(text: str, quote: str) -> bool:
    """Whether the text has the quote as whole words, whatever the spacing, case and quote marks."""
    return _place_of(_folded(quote), _folded(text)) is not None


def own_words(message: str) -> str:
    """The message without what it marks as pasted or quoted."""
    return _NOT_THEIR_OWN.sub("\n\n", message.replace("\r\n", "\n"))


def around(quote: str, message: str) -> str | None:
    """The user's whole sentence or sentences that hold the quote, if they are their own words.

    An item of a list comes with the words that lead into the list. A short retort, as in "Skip the
    tests? Never.", comes with what it answers.
    """
    for lead_in, paragraph in _paragraphs(own_words(message)):
        sentences = _sentences(paragraph)
        folded = [_folded(sentence) for sentence in sentences]
        if place := _place_of(_folded(quote), " ".join(folded)):
            chosen = list(_overlapping(folded, *place))
            last = chosen[-1] + _is_a_retort(sentences[chosen[-1] + 1 :])
            return " ".join([*filter(None, [lead_in]), *sentences[chosen[0] : last + 1]])
    return None


def _paragraphs(text: str) -> Iterator[tuple[str, str]]:
    """Each paragraph and item of a list, after the sentence that leads into it, if one does."""
    lead_in = ""
    for block in filter(str.strip, re.split(r"\n\s*\n", text)):
        opening, *listed = _LIST_MARK.split(block)
        if opening.strip():
            yield lead_in, opening
            last = _sentences(opening)[-1]
            is_finished = last.endswith((".", "!", "?"))
            leads_in = last.endswith((":", "：")) or (listed and not is_finished)
            lead_in = last if leads_in else ""
        yield from ((lead_in, item) for item in listed)


def _sentences(paragraph: str) -> list[str]:
    """A line break ends none, as people wrap their lines."""
    return [
        sentence for sentence in _END_OF_SENTENCE.split(" ".join(paragraph.split())) if sentence
    ]


def _overlapping(sentences: list[str], start: int, end: int) -> Iterator[int]:
    """The numbers of those that lie in this stretch, once they are joined by spaces."""
    at = 0
    for number, sentence in enumerate(sentences):
        if at < end and start < at + len(sentence):
            yield number
        at += len(sentence) + 1


def _is_a_retort(following: list[str]) -> bool:
    is_short = bool(following) and len(following[0].split()) <= _WORDS_OF_A_RETORT
    return is_short and _TAKES_IT_BACK.search(following[0]) is not None


def _place_of(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote starts and ends. It cuts no word, so "never" does not hold "ever"."""
    if not quote or quote not in text:
        return None
    edge = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
    found = re.search(f"{edge}{re.escape(quote)}{edge}", text)
    return found.span() if found else None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES).lower().split())
