"""Masking credentials in text, before it reaches a log that never forgets.

A value is masked for its shape, its place or its name, and never only because it looks random, as
commit ids and UUIDs do. Every repeat is possessive or bounded, so the time is linear in the text.
"""

import re
from collections.abc import Callable, Iterator

from server.secrets import encoded, issued, named, placed, sentences
from server.secrets.values import JUDGED, MASK_START, Span, is_random

Finder = Callable[[str], Iterator[Span]]

_SHORTEST = len("://:p@h")
_HEADERS = ("authorization", "cookie")
# Besides the labels: what the first release masked wrongly, and the rows of a key that it missed.
_EVER_MASKED = (
    r"\[masked:private_key\](?:(?s:(?!\[masked:).){0,16000}?-----END [A-Z0-9 ]{0,44}-----)?"
    r"|\[masked:\w++\]"
    r"""|(?<=://)[^\s/:@]{0,128}+:[^\s/"<>]{1,2048}(?=@)"""
    r"""|(?i:authorization[\s"'\\=:]{1,9}+(?:bearer|basic|token) {1,4}+)"""
    r"(?:\[masked:\w++\]|[\w.~+/=-]{8,}+)"
    r"|\b(?i:bearer) {1,4}+(?:\[masked:\w++\]|(?=[\w.~+/-]{0,64}[0-9])[\w.~+/=-]{20,}+)"
)
# A finder is tried only if one of its cues is in the text, which spares ordinary text the work.
# The first to find a credential names its kind.
_BEFORE_TOKENS: dict[str, Finder] = {
    "private key": issued.private_keys,
    "private-lines": issued.private_keys,
    "://": placed.in_urls,
    "@tcp(": placed.in_driver_addresses,
    "jdbc:oracle:": placed.in_driver_addresses,
    "hook": placed.in_webhooks,
}
_AFTER_TOKENS: dict[str, Finder] = {
    "authorization": placed.in_authorization,
    "bearer": placed.after_bearer,
    "cookie": placed.in_cookies,
    " -b ": placed.in_cookies,
    " -": placed.in_commands,
    "@": placed.in_oracle_logins,
    "cred": sentences.after_a_user,
    "login": sentences.after_a_user,
    **dict.fromkeys(sentences.IN_OTHER_LANGUAGES, sentences.translated),
}
# For a cue of `named`: what else that name can lead to.
_AFTER_NAMES: dict[str, Finder] = {
    "pass": sentences.passwords,
    "pw": sentences.passwords,
    "auth": placed.in_pairs,
    "credential": placed.in_pairs,
}


def mask(text: str) -> tuple[str, list[str]]:
    """The text with each credential replaced by a label, and the kinds that were found."""
    kinds: list[str] = []
    if len(text) < _SHORTEST:
        return text, kinds
    lower = text.lower()
    finders = [finder for cue, finder in _BEFORE_TOKENS.items() if cue in lower]
    if long_run := issued.has_long_run(text):
        finders.append(issued.tokens)
    finders += [finder for cue, finder in _AFTER_TOKENS.items() if cue in lower]
    if names := [cue for cue in named.CUES if cue in lower]:
        finders.append(named.in_text)
        finders += [_AFTER_NAMES[cue] for cue in names if cue in _AFTER_NAMES]
        if "%" in text or "&" in text:
            finders.append(encoded.in_text)
        if long_run:
            finders.append(sentences.keys)
    for finder in dict.fromkeys(finders) if finders else ():
        kept, done = [], 0
        for start, end, kind in finder(text):
            if start >= done:
                kept += [text[done:start], _label(kind)]
                kinds.append(kind)
                done = end
        if kept:
            text = "".join([*kept, text[done:]])
    return text, kinds


def mask_value(key: str, text: str) -> tuple[str, list[str]]:
    """As `mask`, for a value in an object. Some credentials are known only by their key."""
    lower = key.lower()
    if lower.endswith(_HEADERS):
        header = f"{next(filter(lower.endswith, _HEADERS))}: "
        masked, kinds = mask(header + text)
        return masked.removeprefix(header), kinds
    masked, kinds = mask(text)
    if not kinds and named.has_cue(lower) and (kind := named.under_key(key, text)):
        return _label(kind), [kind]
    return masked, kinds


def names_the_next(first: str, second: str) -> bool:
    """In a list. The second must be random, since the list may be one of names."""
    return len(first) <= JUDGED and bool(
        named.has_cue(first.lower())
        and is_random(second[:JUDGED], 12)
        and (first.lower().endswith(_HEADERS) or named.under_key(first, second))
    )


def is_password(key: str, number: int) -> bool:
    return abs(number) > 999 and named.under_key(key, str(number)) == "password"


def looks_secret(text: str) -> bool:
    """Whether a name or a line holds a credential, or held one that was masked."""
    return MASK_START in text or bool(mask(text)[1])


def comparable(text: str) -> str:
    """The same for a text and for what any release stored of it, so that imports find their own."""
    return re.sub(_EVER_MASKED, MASK_START, mask(text)[0], flags=re.ASCII)


def is_stored_form(stored: str, given: str) -> bool:
    """Whether the texts are the same, or differ only in how much screening masked in them."""
    if stored == given:
        return True
    screened = MASK_START in stored + given and not mask(given)[1]
    return screened and comparable(stored) == comparable(given)


def _label(kind: str) -> str:
    return f"{MASK_START}{kind}]"
