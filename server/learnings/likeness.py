"""Whether two learnings say nearly the same, whatever the order of their words."""

import os
from collections.abc import Iterator

CHARACTERS = 2000
"""How much of each is compared."""
_PERCENT = 75


def _sorted_words(text: str) -> str:
    from rapidfuzz import utils

    return " ".join(sorted(utils.default_process(text[:CHARACTERS]).split()))


def are_similar(one: str, other: str) -> bool:
    from rapidfuzz import fuzz

    return fuzz.ratio(_sorted_words(one), _sorted_words(other)) >= _PERCENT


def similar_pairs(texts: list[str]) -> Iterator[tuple[int, int]]:
    """Each text's place, with that of the most similar one after it."""
    from rapidfuzz import fuzz, process

    forms = list(map(_sorted_words, texts))
    for at, form in enumerate(forms):
        if best := process.extractOne(
            form, forms[at + 1 :], scorer=fuzz.ratio, score_cutoff=_PERCENT
        ):
            other = at + 1 + best[2]
            if are_similar(*_without_a_shared_heading(texts[at], texts[other])):
                yield at, other


def _without_a_shared_heading(one: str, other: str) -> tuple[str, str]:
    """Two bullets of one list are imported under the same headings, which end in a colon."""
    shared = os.path.commonprefix([one, other])  # noqa: RUF071 - these are texts
    start = max(shared.rfind(colon) for colon in (": ", ":\n", ":** ")) + 1
    return one[start:], other[start:]
