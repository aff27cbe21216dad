"""Stems and filler words beyond English.

Cyrillic and Greek are told by their script. A language in Latin script is told by a text's filler
words, and that text is indexed under its stems as well as under the English ones.
"""

import threading
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache

import Stemmer

_STEMMERS = {
    "cs": "czech", "da": "danish", "de": "german", "es": "spanish", "fi": "finnish",
    "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch", "no": "norwegian",
    "pl": "polish", "pt": "portuguese", "sv": "swedish", "tr": "turkish",
}  # fmt: skip
LATIN = tuple(_STEMMERS)
_NOT_IN_WHOOSH = {
    "cs": "aby ale bude byl jak jako je jsem jsou kdyz ktery na nebo neni po pri se tak uz ze",
    "pl": "aby ale bez czy dla gdy jak jest juz ktory lub na nie oraz po przed przez sie tak ze",
}
# Filler in some language, but meaningful in English or in code.
_TAKEN = """ad ai alt bare bin ci col com come dig dir dog dos eg end ha hat ill ins io man met min
    mod non num numa op os oss per seg sem sig sit su till todo var vars vi want"""
_STROKED = str.maketrans({"ø": "o", "ı": "i", "ß": "ss"})
_local = threading.local()


def _stemmer(name: str) -> Stemmer.Stemmer:
    """A stemmer is for one thread."""
    if (stemmer := _local.__dict__.get(name)) is None:
        stemmer = _local.__dict__[name] = Stemmer.Stemmer(name, 0)
    return stemmer


def stem(spelling: str) -> str:
    first = spelling[:1]
    name = "russian" if "а" <= first <= "џ" else "greek" if "ά" <= first <= "ώ" else "english"
    stemmed: str = _stemmer(name).stemWord(spelling)
    return stemmed or spelling


@lru_cache(maxsize=10_000)
def term_in(language: str, spelling: str) -> str:
    """The stemmers expect the accents that we have folded, and a second pass makes up for them."""
    once = _stemmer(_STEMMERS[language]).stemWord
    return f"{language}:{once(once(spelling))}"


def marker(language: str = "") -> str:
    """The term that every text in this language holds; without one, in any but English."""
    return f"{language}:"


@cache
def _filler() -> dict[str, frozenset[str]]:
    from whoosh.lang.stopwords import stoplists  # Only the lists are loaded.

    lists = {name: " ".join(stoplists.get(name, ())) for name in LATIN} | _NOT_IN_WHOOSH
    bare = {
        name: unicodedata.normalize("NFKD", text.translate(_STROKED)).encode("ascii", "ignore")
        for name, text in lists.items()
    }
    taken = {*_TAKEN.split(), *stoplists["en"], *"abcdefghijklmnopqrstuvwxyz"}
    found = {name: frozenset(text.decode().split()) - taken for name, text in bare.items()}
    return found | {"en": stoplists["en"], "ru": stoplists["ru"]}


@cache
def _any_filler() -> frozenset[str]:
    return frozenset().union(*(_filler()[name] for name in LATIN))


def filler(language: str) -> frozenset[str]:
    return _filler()[language]


def detect(spellings: Collection[str], with_stop_words: Collection[str]) -> list[str]:
    """The languages that have the most filler among these words, if that is more than English."""
    if not (found := _any_filler().intersection(spellings)):
        return []
    # `in`, `a` and `do` are filler in several.
    english = sum(len(each) > 2 for each in filler("en").intersection(with_stop_words))
    counts = {name: len(found & filler(name)) for name in LATIN}
    most = max(counts.values())
    return [name for name in LATIN if counts[name] == most] if most > english else []
