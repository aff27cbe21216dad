"""Whether a learning bears on a prompt. A search ranks all that shares one word; this says no."""

import re

from projections.search import scripts, terms

# How any task is asked for, whatever it is about.
_CHATTER = """add again all also another back before better both but change check code continue
    could did doesn don done each else even file find first fix get give go going good got great
    hello help here hi isn just keep know let like look looks make maybe more most much need needs
    never new next no not now off ok okay one only other out over please really right run same say
    see seem show some something start still stuff sure take tell thank thanks thing think time too
    try up update use using very want way well work yes yet"""
_GENERIC = frozenset(map(terms.stem, _CHATTER.split()))
_GRAMMAR = re.compile("[\u3041-\u3096]+")
_SHORT_PROMPT, _LONG_PROMPT = 3, 25


def distinctive_terms(text: str) -> dict[str, str]:
    """The terms that say what a text is about, each with its spelling."""
    return {
        word.term: word.spelling
        for word in terms.words(text)
        if not (word.stop or word.term in _GENERIC or _GRAMMAR.fullmatch(word.term))
        and len(word.term) > (2 if word.term.isdecimal() else 1)
    }


def without_chatter(text: str) -> str:
    """The text's words, less those with which any task is asked for."""
    kept = (
        token
        for token in scripts.tokens(scripts.normalise(text))
        if terms.stem(token) not in _GENERIC
    )
    return " ".join(token for token in kept if token.lower() not in terms.STOP_WORDS)


def bears_on(asked: dict[str, str], text: str) -> bool:
    """The longer the prompt, the more words it shares with any text by chance."""
    needed = 1 if len(asked) <= _SHORT_PROMPT else 2 if len(asked) < _LONG_PROMPT else 3
    return len(asked.keys() & distinctive_terms(text).keys()) >= needed
