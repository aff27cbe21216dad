"""Whether two learnings say nearly the same, whatever the order of their words."""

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
            yield at, at + 1 + best[2]
