"""The first look at a call's arguments: within limits, storable, and free of secrets."""

import math
import re
from collections.abc import Callable, Container
from functools import cached_property
from itertools import pairwise
from typing import Any

from journal import limits
from server.refusal import Invalid, TooLarge, excerpt
from server.secrets import secrets

_SURROGATE = re.compile("[\ud800-\udfff]")
_LARGEST_INTEGER_BITS = 4096

StoredNames = Callable[[], Container[str]]
"""Asked only about a name that looks like a secret."""


def well_formed(text: str) -> str:
    """The text with each lone surrogate replaced, since UTF-8 cannot hold one.

    A client sends one when it cuts an emoji in half.
    """
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


class Screening:
    """Checks the size of one call or imported row, and masks the secrets in it."""

    def __init__(self, *, screen: bool, stored_names: StoredNames = frozenset) -> None:
        self._screen = screen
        self._ask_for_names = stored_names
        self._size = 0
        self.masked: dict[str, set[str]] = {}
        """For each argument, the kinds of secret that were masked in it."""

    def admit(self, value: Any, name: str = "", depth: int = 0, key: str = "") -> Any:
        """A copy of a JSON value that is fit to store. Raises `Invalid` or `TooLarge`.

        `name` is the top-level argument that the value is or lies in, for messages. `key` is what
        the value itself is called, such as `password`, which can show that it is a secret.
        """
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
        """As `admit`, for a value that came as JSON text and has been counted as that text."""
        counted, self._size = self._size, 0
        try:
            return self.admit(value, name, 1)
        finally:
            self._size = counted

    def is_stored_name(self, text: str) -> bool:
        """Whether the text looks like a secret, and yet is a name that the log has already.

        An earlier release may have accepted it. It is in the log for good, so to mask or refuse it
        would only lock its owner out.
        """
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
        self._grow(2 + len(value))  # The brackets and commas.
        if isinstance(value, dict):
            return self._object(value, name, depth, key)
        return self._list(value, name, depth, key)

    def _object(self, fields: dict[str, Any], name: str, depth: int, key: str) -> dict[str, Any]:
        clean: dict[str, Any] = {}
        for sent_key, value in fields.items():
            clean_key = self._text(sent_key, name)
            while clean_key in clean:  # Two secrets of one kind have the same mask.
                clean_key = f"{clean_key} ({len(clean) + 1})"
            called = clean_key
            if clean_key in ("value", "Value"):
                called = _name_in(fields) or key
            argument = name or excerpt(clean_key, 40)
            clean[clean_key] = self.admit(value, argument, depth + 1, called)
        return clean

    def _list(self, items: list[Any], name: str, depth: int, key: str) -> list[Any]:
        if len(items) > limits.LIST_ITEMS:
            raise TooLarge(
                f"{_subject(name)} has a list of {len(items):,} items; the limit is "
                f"{limits.LIST_ITEMS:,}. Split it over several calls.",
                len(items),
            )
        return [
            self.admit(item, name, depth + 1, _name_before(previous, item) or key)
            for previous, item in pairwise([None, *items])
        ]

    def _text(self, text: str, name: str, key: str = "") -> str:
        """The text, well formed and with its secrets masked. Raises `TooLarge`."""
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
        """Count these bytes toward the call's limit. Raises `TooLarge` once it is passed."""
        self._size += size
        if self._size > limits.CALL_BYTES:
            raise call_too_large(self._size)

    def notes(self) -> list[str]:
        """What the reply should say was masked: one sentence, or none."""
        if not self.masked:
            return []
        places = [
            f"{' and '.join(sorted(kinds))} in {_subject(name)}"
            for name, kinds in list(self.masked.items())[:5]
        ]
        if len(self.masked) > len(places):
            places.append("and more")
        return [f"Masked before storing, as secrets: {'; '.join(places)}."]


def _name_in(setting: dict[str, Any]) -> str:
    """What the value is called in {"name": "API_KEY", "value": …}. Empty if it has no name."""
    for key in ("name", "key", "Name", "Key"):
        if called := setting.get(key):
            return called[-64:] if isinstance(called, str) else ""
    return ""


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
