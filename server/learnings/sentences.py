"""Finding, in what a user typed, the whole sentence that a quote comes from.

Whoever quotes can cut off a "Never", or pick a line of something that the user only pasted. Where
it is in doubt whose words they are, none are found.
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
_MARKED = "\x00"
"""Stands where the message marked something as pasted."""
_START_OF_A_PART = re.compile(
    r"\n\s*\n|(?<=[:：])[ \t]*\n|\n(?=[ \t]*(?:[-*+•]|\d{1,3}[.)]|#{1,6})[ \t])"
)
_LIST_MARK = re.compile(r"(?P<indent>[ \t]*)(?:[-*+•]|\d{1,3}[.)])[ \t]+")
_HEADING = re.compile(r"^[ \t]*#{1,6}[ \t]+(.*)$", re.MULTILINE)
_END_OF_SENTENCE = re.compile(
    r"(?<=[.!?])(?<!\b[a-z]\.)(?<!\betc\.)(?<!\bvs\.)(?<!\.\.)\s+|(?<=[。！？])", re.IGNORECASE
)
_POINTS_AHEAD = re.compile(r"\b(?:these|following|below)\b", re.IGNORECASE)
_SPEAKS_OF_RULES = re.compile(
    r"\b(?:rules?|remember|from now on|going forward|conventions?|preferences?|note)\b",
    re.IGNORECASE,
)
_BRINGS_IN_OTHERS_WORDS = re.compile(
    r"""(?<!\bi\ )(?<!\bwe\ )\b(?:said|says|wrote|writes|suggest(?:s|ed)|recommend(?:s|ed))
            (?:\ th(?:is|ese)\b|\ the\ following|\s*[:：])
      | \b(?:this|these|following)\ (?:\w+\ )?
            (?:advice|tips?|reports?|reviews?|feedback|article|post|e-?mail|suggestions?)\b
      | \b(?:pasted?|copied|found|got|received)\ th(?:is|ese)\b
      | \b(?:think|make)\ (?:of|about)\ th(?:is|ese)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\b(?:never|not|no|nope|dont|avoid|stop|kidding|wrong|bad|forbidden)\b|n['’]t\b", re.IGNORECASE
)
_QUESTION = re.compile(
    r"[?？]$|^(?:(?:why|how|what) )?(?:should|shall|can|could|would|is|are|do|does|did) "
    r"(?:we|you|i|it|this|that|there)\b(?![^?]*[.!]$)",
    re.IGNORECASE,
)
_FOR_THE_MOMENT = re.compile(r"\b(?:for now|this once|this time|for today)\b", re.IGNORECASE)
_WORDS_OF_A_RETORT = 5
_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")


def holds(text: str, quote: str) -> bool:
    """Whether the text has the quote as whole words, whatever the spacing, case and quote marks."""
    return _place_of(_folded(quote), _folded(text)) is not None


def own_words(message: str) -> str:
    """The message without what it marks as pasted or quoted."""
    return _without_pastes(message, "\n\n")


def denies(text: str) -> bool:
    return _DENIAL.search(text) is not None


def with_its_denial(quote: str, message: str) -> str:
    """The quote, from the denial on that stands before it in the same clause, if one does."""
    text, folded_quote = _folded(message), _folded(quote)
    start, _ = _place_of(folded_quote, text) or (0, 0)
    clause = re.split(r"[,;:.!?]|\b(?:and|but|so)\b", text[max(0, start - 80) : start])[-1]
    denial = _DENIAL.search(clause)
    if denial is None:
        return quote
    word_begins = clause.rfind(" ", 0, denial.start()) + 1
    return f"{clause[word_begins:]}{quote}"


def can_be_a_rule(sentence: str) -> bool:
    """A question cannot, nor what is said to hold only for the moment."""
    return not (_QUESTION.search(sentence) or _FOR_THE_MOMENT.search(sentence))


def around(quote: str, message: str) -> str | None:
    """The user's whole sentence or sentences that hold the quote, if they are their own words.

    An item of a list comes with the words that lead into it. A short retort, as in "Skip the
    tests? Never.", comes with what it answers.
    """
    for lead_ins, sentences in _own_parts(message):
        folded = [_folded(sentence) for sentence in sentences]
        whole = " ".join(folded)
        place = _place_of(_folded(quote), whole)
        if place is None or _is_within_quote_marks(whole, place[0]):
            continue
        chosen = list(_overlapping(folded, *place))
        last = chosen[-1] + _is_a_retort(sentences[chosen[-1] + 1 :])
        return " ".join([*lead_ins, *sentences[chosen[0] : last + 1]])
    return None


def _without_pastes(message: str, in_their_place: str) -> str:
    return _NOT_THEIR_OWN.sub(in_their_place, message.replace("\r\n", "\n"))


def _own_parts(message: str) -> Iterator[tuple[list[str], list[str]]]:
    """The sentences of each paragraph and item of a list, after the words that lead into it.

    It stops where a paste may begin that has no marks, since nothing shows where that ends.
    """
    text = _HEADING.sub(_as_a_lead_in, _without_pastes(message, f"\n\n{_MARKED}\n\n"))
    parts = [part for part in _START_OF_A_PART.split(text) if part.strip()]
    lead_ins: dict[int, str] = {}  # By how far each is indented. A paragraph counts as -1.
    for part, following in zip(parts, [*parts[1:], _MARKED], strict=True):
        mark = _LIST_MARK.match(part)
        indent = len(mark["indent"]) if mark else -1
        lead_ins = {outer: words for outer, words in lead_ins.items() if outer < indent}
        sentences = _sentences(part[mark.end() :] if mark else part)
        if not sentences:
            continue
        paste_begins = _where_a_paste_begins(sentences, following)
        yield list(lead_ins.values()), sentences[:paste_begins]
        if paste_begins is not None:
            return
        if _leads_into_a_list(sentences[-1]):
            lead_ins[indent] = sentences[-1].rstrip(".:：") + ":"


def _as_a_lead_in(heading: re.Match[str]) -> str:
    return f"\n{heading[1].strip().rstrip(':')}{':' if denies(heading[1]) else ''}\n"


def _leads_into_a_list(sentence: str) -> bool:
    is_finished = sentence.endswith((".", "!", "?"))
    return not is_finished or _POINTS_AHEAD.search(sentence) is not None


def _where_a_paste_begins(sentences: list[str], following: str) -> int | None:
    """How many of a part's sentences come before text that may be someone else's, if any does."""
    for number, sentence in enumerate(sentences, start=1):
        is_marked = number == len(sentences) and following == _MARKED
        if brought_in := _BRINGS_IN_OTHERS_WORDS.search(sentence):
            goes_on = re.search(r"[:：]\s*\S", sentence[brought_in.start() :])
            if goes_on or not is_marked:
                return number - 1 if goes_on else number
    last = sentences[-1]
    has_more_to_come = last.endswith((":", "：")) or (denies(last) and _POINTS_AHEAD.search(last))
    is_a_paragraph_next = following != _MARKED and not _LIST_MARK.match(following)
    announces_rules = _SPEAKS_OF_RULES.search(last) and not denies(last)
    if has_more_to_come and is_a_paragraph_next and not announces_rules:
        return len(sentences)
    return None


def _sentences(paragraph: str) -> list[str]:
    """A line break ends none, as people wrap their lines."""
    return [
        sentence for sentence in _END_OF_SENTENCE.split(" ".join(paragraph.split())) if sentence
    ]


def _is_within_quote_marks(text: str, at: int) -> bool:
    """Whether this place is at or after a double quote mark that has not been closed."""
    return text.count('"', 0, at + 1) % 2 == 1


def _overlapping(sentences: list[str], start: int, end: int) -> Iterator[int]:
    """The numbers of those that lie in this stretch, once they are joined by spaces."""
    at = 0
    for number, sentence in enumerate(sentences):
        if at < end and start < at + len(sentence):
            yield number
        at += len(sentence) + 1


def _is_a_retort(following: list[str]) -> bool:
    is_short = bool(following) and len(following[0].split()) <= _WORDS_OF_A_RETORT
    return is_short and denies(following[0])


def _place_of(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote starts and ends. It cuts no word, so "never" does not hold "ever"."""
    if not quote or quote not in text:
        return None
    edge = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
    found = re.search(f"{edge}{re.escape(quote)}{edge}", text)
    return found.span() if found else None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES).lower().split())
