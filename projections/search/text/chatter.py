"""The words of a prompt or an error that say nothing about its subject."""

import re
from functools import cache

from projections.search.text import languages, scripts, terms
from projections.search.text.terms import Word

# Words that are common in any request, whatever its subject.
_CHATTER = """add again all also another back before better both but change check code continue
    cool could did doesn don done each else even explain file find fine first fix get give go going
    good got great hello help here hi isn just keep know let like look looks make maybe more most
    much need needs never new next nice no not now off ok okay one only other out over perfect
    please proceed really right run same say see seem show some something sounds start still stuff
    sure take tell thank thanks thing think time too try up update use using very want way well work
    yes yet"""
# What a client puts around the user's words, or sends in their place.
_WRAPPER = (
    r"(?s)<((?:system|ide|bash|local-command|teammate)[-_][\w-]+|command-(?:name|message)"
    r"|[\w-]{1,30}[-_](?:notification|reminder|context|instructions))\b[^<>]{0,200}>.*?(?:</\1>|\Z)"
    r"|</?(?:command-args|user[-_]\w+)>"
)
_FRAME = (
    r'(?m)^[ \t]*(?:at (?=.*:\d).*|File ".*", line \d+.*|Traceback \(most recent call last\):)$'
)
_PLACE = r"\.[A-Za-z]{1,5}(?:::|[:(][0-9]+[:,)])"
_ERROR_WORDS = (
    "cannot command err error exception exit fail failure fatal found line unable warning"
)


@cache
def _generic() -> frozenset[str]:
    return frozenset(map(terms.stem, [*_CHATTER.split(), *languages.filler("en")]))


def is_chatter(word: Word) -> bool:
    """Whether the word is one that any request might have, or too short to mean much."""
    if word.role == terms.WHOLE:
        return False
    is_grammar = all("\u3041" <= letter <= "\u3096" for letter in word.term)  # Hiragana.
    too_short = len(word.term) <= (2 if word.term.isdecimal() else 1)
    return too_short or is_grammar or word.term in _generic()


def is_error_word(word: Word) -> bool:
    """Whether it is a word that almost any error message has."""
    return word.term in terms.terms_in(_ERROR_WORDS)


def without_places(output: str) -> str:
    """The output without stack frames and `file:line`, which do not name the cause."""
    words = scripts.spaced(re.sub(_FRAME, "", output)).split()
    return " ".join(word for word in words if not re.search(_PLACE, word))


def unwrapped(prompt: str) -> str:
    """The user's own words, without the tagged blocks that their client has added."""
    if prompt.lstrip().startswith("<task-notification>"):
        return ""  # The client wrote what follows the tag too.
    return re.sub(_WRAPPER, " ", prompt) if "<" in prompt else prompt
