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
    """This thread's stemmer for a language, since one cannot be shared."""
    if (stemmer := _local.__dict__.get(name)) is None:
        stemmer = _local.__dict__[name] = Stemmer.Stemmer(name, 0)
    return stemmer


def stem(spelling: str) -> str:
    """The word's stem: in Russian or Greek if it starts in that script, and else in English."""
    first = spelling[:1]
    if "а" <= first <= "џ":
        language = "russian"
    elif "ά" <= first <= "ώ":
        language = "greek"
    else:
        language = "english"
    stemmed: str = _stemmer(language).stemWord(spelling)
    return stemmed or spelling


@lru_cache(maxsize=10_000)
def term_in(language: str, spelling: str) -> str:
    """The word's term in a language other than English, such as `de:haus`.

    It is stemmed twice: the stemmers expect the accents that we have folded, and a second pass
    makes up for them.
    """
    stem_word = _stemmer(_STEMMERS[language]).stemWord
    return f"{language}:{stem_word(stem_word(spelling))}"


def marker(language: str = "") -> str:
    """The term that every text in this language holds; without one, in any but English."""
    return f"{language}:"


@cache
def _filler() -> dict[str, frozenset[str]]:
    """Each language's filler words, without accents, and without those that mean something else."""
    from whoosh.lang.stopwords import stoplists  # Only the lists are loaded.

    lists = {name: " ".join(stoplists.get(name, ())) for name in LATIN} | _NOT_IN_WHOOSH
    unaccented = {
        name: unicodedata.normalize("NFKD", text.translate(_STROKED)).encode("ascii", "ignore")
        for name, text in lists.items()
    }
    taken = {*_TAKEN.split(), *stoplists["en"], *"abcdefghijklmnopqrstuvwxyz"}
    filler_by_language = {
        name: frozenset(text.decode().split()) - taken for name, text in unaccented.items()
    }
    return filler_by_language | {"en": stoplists["en"], "ru": stoplists["ru"]}


@cache
def _any_filler() -> frozenset[str]:
    return frozenset().union(*(_filler()[name] for name in LATIN))


def filler(language: str) -> frozenset[str]:
    return _filler()[language]


def detect(spellings: Collection[str], with_stop_words: Collection[str]) -> list[str]:
    """The languages that have the most filler among these words, if that is more than English.

    English is counted among `with_stop_words`, since `spellings` may lack those.
    """
    if not (present := _any_filler().intersection(spellings)):
        return []
    # `in`, `a` and `do` are filler in several.
    english = sum(len(word) > 2 for word in filler("en").intersection(with_stop_words))
    counts = {name: len(present & filler(name)) for name in LATIN}
    most = max(counts.values())
    return [name for name in LATIN if counts[name] == most] if most > english else []
