"""Reading a model's answer. Nothing in it counts unless the user's own words bear it out."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import msgspec

from journal import limits
from server.clients.asking.failures import ModelError
from server.hooks.input import digest
from server.learn.conversations import Exchange
from server.learnings import rules
from server.learnings.proposals import Dropped, Proposal, Typed
from server.learnings.render import WHOLE_CHARACTERS
from server.learnings.sentences import denies, holds, own_words, with_its_denial
from server.secrets import secrets
from server.text.display import CUT

MOST_ENTRIES = 100
_QUOTES, _SESSIONS, _FILES = 5, 10, 10


class _Answer(msgspec.Struct):
    learnings: list[msgspec.Raw]


class _Entry(msgspec.Struct):
    quotes: list[str]
    learning: Annotated[str, msgspec.Meta(max_length=WHOLE_CHARACTERS)] | None = None
    rule: bool | None = None
    files: list[str] | None = None
    supersedes: list[str] | str | None = None
    again: str | None = None
    permits: bool | None = None
    everywhere: bool | None = None


def entries(answer: str, asked: str) -> list[msgspec.Raw]:
    """Raises `ModelError`."""
    for each in (answer, *re.findall(r"(?ms)^```\w*\s(.*?)^```", answer)):
        with suppress(msgspec.DecodeError, RecursionError):
            found = msgspec.json.decode(each.removeprefix("\ufeff"), type=_Answer).learnings
            if len(found) <= MOST_ENTRIES:
                return found
    raise ModelError(
        "failed",
        f"The answer of `{asked}` is not JSON with a list of at most {MOST_ENTRIES} learnings",
        "Try again, or name another model with --with.",
        printed=answer,
    )


def proposal(raw: msgspec.Raw, new: Sequence[Exchange], earlier: Sequence[Exchange]) -> Proposal:
    """Raises `Dropped`."""
    try:
        entry = msgspec.json.decode(raw, type=_Entry)
    except msgspec.DecodeError:
        raise Dropped("not in the form that was asked for") from None
    text = secrets.mask((entry.learning or "").strip())[0]
    quotes = [each.strip() for each in entry.quotes[:_QUOTES] if _is_telling(each.strip(), text)]
    if not (said := _typed(quotes, new)):
        raise Dropped("with no quote that you typed")
    older = [entry.supersedes] if isinstance(entry.supersedes, str) else entry.supersedes or []
    files = [secrets.mask(each)[0] for each in (entry.files or [])[:_FILES]]
    said = sorted([*said, *_typed(quotes, earlier)], key=lambda each: each.at)
    replaced = dict.fromkeys(filter(None, older), "")
    cuts_off_a_denial = any(typed.text not in quotes for typed in said)
    return Proposal(
        text,
        bool(entry.rule),
        said,
        files,
        replaced,
        entry.again or "",
        permits=entry.permits,
        may_turn_words_round=cuts_off_a_denial and not denies(text),
        may_hold_everywhere=bool(entry.everywhere),
    )


def _is_telling(quote: str, text: str) -> bool:
    if len(quote) > limits.QUOTE_CHARACTERS or CUT.strip() in quote:
        return False
    return len(quote.encode()) >= rules.SHORTEST_QUOTE or rules.share_a_word(text, quote)


def _typed(quotes: list[str], exchanges: Sequence[Exchange]) -> list[Typed]:
    """Each quote, once for each session that has it."""
    found = {}
    for quote in quotes:
        for exchange in reversed(exchanges):
            if _has_in_own_words(exchange, quote):
                session = digest(exchange.transcript.session)
                whole = with_its_denial(quote, exchange.typed)
                found[quote, session] = Typed(whole, session, exchange.at)
    return list(found.values())[:_SESSIONS]


def _has_in_own_words(exchange: Exchange, quote: str) -> bool:
    """What was sent is on one line, so only the whole message shows what was pasted or quoted."""
    return holds(exchange.typed, quote) and holds(own_words(secrets.mask(exchange.whole)[0]), quote)
