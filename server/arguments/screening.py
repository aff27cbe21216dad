"""The first look at a call's arguments: within limits, storable, and free of secrets."""

import math
import re
from collections.abc import Callable, Container
from functools import cached_property
from itertools import pairwise
from typing import Any

from journal import limits
from server.arguments import secrets
from server.refusal import Invalid, TooLarge, excerpt

_SURROGATE = re.compile("[\ud800-\udfff]")
_LARGEST_INTEGER_BITS = 4096

StoredNames = Callable[[], Container[str]]
"""Asked only about a name that looks like a secret."""


def well_formed(text: str) -> str:
    """A client that cuts an emoji in half sends a lone surrogate, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


class Screening:
    """One call's, or one imported row's."""

    def __init__(self, *, screen: bool, stored_names: StoredNames = frozenset) -> None:
        self._screen = screen
        self._ask_for_names = stored_names
        self._size = 0
        self.masked: dict[str, set[str]] = {}
        """For each argument, the kinds of secret that were masked in it."""

    def admit(self, value: Any, name: str = "", depth: int = 0, key: str = "") -> Any:
        """A clean copy. `name` is the top-level argument that the value is, or lies in."""
        if isinstance(value, str):
            return self._text(value, name, key)
        if isinstance(value, dict | list):
            return self._container(value, name, depth, key)
        if isinstance(value, float) and not math.isfinite(value):
            raise Invalid(f"{_subject(name)} holds {value}, which JSON cannot. Send a real number.")
        if isinstance(value, int) and value.bit_length() > _LARGEST_INTEGER_BITS:
            message = f"{_subject(name)} holds a number too long to store. Send it as text."
            raise TooLarge(message, value.bit_length() // 8)
        if key and type(value) is int and self._screen and secrets.is_password(key, value):
            return self._text(str(value), name, key)
        self._grow(len(str(value)))
        return value

    def admit_parsed(self, value: Any, name: str) -> Any:
        """For what came as JSON text, whose size was counted as that text."""
        counted, self._size = self._size, 0
        try:
            return self.admit(value, name, 1)
        finally:
            self._size = counted

    def is_stored_name(self, text: str) -> bool:
        """An earlier release may have taken a name that looks like a secret now. It is in the log
        for good, so to mask or refuse it would only lock its owner out."""
        short = len(text) <= limits.NAME_CHARACTERS
        return short and secrets.looks_secret(text) and text.strip() in self._stored_names

    @cached_property
    def _stored_names(self) -> Container[str]:
        return self._ask_for_names()

    def _container(self, value: dict[str, Any] | list[Any], name: str, depth: int, key: str) -> Any:
        if depth > limits.DEPTH:
            message = (
                f"{_subject(name)} is nested past the depth limit of {limits.DEPTH}. Flatten it."
            )
            raise TooLarge(message, depth)
        self._grow(2 + len(value))
        if isinstance(value, dict):
            clean: dict[str, Any] = {}
            for given, each in value.items():
                own = self._text(given, name)
                while own in clean:  # Two secrets of one kind have the same mask.
                    own = f"{own} ({len(clean) + 1})"
                called = _name_in(value) or key if own in ("value", "Value") else own
                clean[own] = self.admit(each, name or excerpt(own, 40), depth + 1, called)
            return clean
        if len(value) > limits.LIST_ITEMS:
            raise TooLarge(
                f"{_subject(name)} has a list of {len(value):,} items; the limit is "
                f"{limits.LIST_ITEMS:,}. Split it over several calls.",
                len(value),
            )
        pairs = pairwise([None, *value])
        return [self.admit(b, name, depth + 1, _name_before(a, b) or key) for a, b in pairs]

    def _text(self, text: str, name: str, key: str = "") -> str:
        size = len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))
        if size > limits.TEXT_BYTES:
            raise TooLarge(
                f"{_subject(name)} holds a text of {size:,} bytes; the limit is 256 KiB "
                f"({limits.TEXT_BYTES:,}). Shorten it, or split it over several calls.",
                size,
            )
        self._grow(size + 2)
        text = well_formed(text)
        if self._screen:
            masked, kinds = secrets.mask_value(key, text)
            if kinds and not self.is_stored_name(text):
                self.masked.setdefault(name, set()).update(kinds)
                return masked
        return text

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > limits.CALL_BYTES:
            raise call_too_large(self._size)

    def notes(self) -> list[str]:
        found = [
            f"{' and '.join(sorted(kinds))} in {_subject(name)}"
            for name, kinds in list(self.masked.items())[:5]
        ]
        if len(self.masked) > len(found):
            found.append("and more")
        return [f"Masked before storing, as secrets: {'; '.join(found)}."] if found else []


def _name_in(setting: dict[str, Any]) -> str:
    """What the value is called in {"name": "API_KEY", "value": …}."""
    called = next(filter(None, map(setting.get, ("name", "key", "Name", "Key"))), None)
    return called[-64:] if isinstance(called, str) else ""


def _name_before(previous: Any, value: Any) -> str:
    """What the value is called in ["X-API-Key", …], or among a command's arguments."""
    named = isinstance(previous, str) and isinstance(value, str)
    return previous if named and secrets.names_the_next(previous, value) else ""


def call_too_large(size: int) -> TooLarge:
    return TooLarge(
        f"The call holds at least {size:,} bytes; the limit is 1 MiB ({limits.CALL_BYTES:,}). "
        "Shorten it, or split it over several calls.",
        size,
    )


def _subject(name: str) -> str:
    return f"`{name}`" if name else "The call"
