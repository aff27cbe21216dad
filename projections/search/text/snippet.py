"""A short stretch of a text, with what matched in brackets."""

import heapq
import re
from collections.abc import Iterator
from functools import lru_cache

from projections.search.text import scripts, terms

_WORD = re.compile(r"\w+", re.ASCII)
_SMALL_WORDS = "".join(c.lower() if _WORD.match(c) else " " for c in map(chr, range(128)))
"""Makes ASCII lower case, and turns whatever lies between words into spaces."""
_LEAD = 40
_LONGEST_WORD = 200


def _runs(text: str, matched: frozenset[str]) -> Iterator[re.Match[str]]:
    """The words that hold the start of a matched term. The others are not worth analysing."""
    if not text.isascii():
        yield from scripts.runs().finditer(text)
        return
    lowered, starts = text.translate(_SMALL_WORDS), _starts(matched)
    # An identifier's term has no underscores, so its start may not be in the text as it is.
    next_places = [(at, start) for start in ("_", *starts) if (at := lowered.find(start)) >= 0]
    heapq.heapify(next_places)
    end = 0
    while next_places:
        at, start = heapq.heappop(next_places)
        if at >= end and (run := _WORD.match(text, lowered.rfind(" ", 0, at) + 1)):
            end, word = run.end(), run[0]
            if word.isalpha() and word.islower():
                if word.startswith(starts):
                    yield run
            elif any(map(word.lower().replace("_", "").__contains__, starts)):
                yield run
        if (at := lowered.find(start, max(end, at + 1))) >= 0:
            heapq.heappush(next_places, (at, start))


@lru_cache(maxsize=1)
def _starts(matched: frozenset[str]) -> tuple[str, ...]:
    """How the words start that can have one of these terms."""
    # A stem may differ from its word in its last two letters, as `die` does from `dying`.
    words = (term for term in matched if term.isascii() and term.isalnum())
    return tuple({term[: max(1, len(term) - 2)][:5] for term in words})


def _hits(text: str, matched: frozenset[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each matched word in the text, in order."""
    for run in _runs(text, matched):
        tokens = [] if run[0].isascii() else scripts.tokens(scripts.normalise(run[0]))
        if not (tokens and any(map(scripts.is_cjk, tokens))):
            if not matched.isdisjoint(terms.terms_in(run[0][:_LONGEST_WORD])):
                yield run.span()
            continue
        plain = scripts.normalise(run[0])
        at = 0
        for token in tokens:
            at = plain.index(token, at)
            offset = run.start() + at
            for start, end in _hits_in_token(token, matched):
                yield offset + start, offset + end
            at += len(token)


def _hits_in_token(token: str, matched: frozenset[str]) -> Iterator[tuple[int, int]]:
    if scripts.is_cjk(token):
        for at in range(len(token)):
            yield from (
                (at, at + size)
                for size in (1, 2)
                if token[at : at + size] in matched and at + size <= len(token)
            )
    elif any(word.term in matched for word in terms.of_token(token)):
        yield 0, len(token)


def snippet(text: str, matched: frozenset[str], width: int = 160) -> str | None:
    """About `width` characters from just before the first match. None if nothing matched."""
    if not text.isascii() and len(composed := scripts.in_form("NFKC", text)) != len(text):
        text = composed  # Half-width kana, for one, would put every later mark out of place.
    spans: list[tuple[int, int]] = []
    for start, end in _hits(text, matched):
        if spans and start > spans[0][0] + width:
            break
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    if not spans:
        return None
    at = first = max(0, spans[0][0] - _LEAD)
    last = first + width
    pieces = ["…" if first else ""]
    for start, end in spans:
        if start < last:
            pieces += [text[at:start], "[", text[start : min(end, last)], "]"]
            at = min(end, last)
    pieces += [text[at:last], "…" if last < len(text) else ""]
    return " ".join("".join(pieces).split())
