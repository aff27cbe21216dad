"""Whether the learnings that a call shows still fit its caller's checkout."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from journal import limits
from journal.code.records import Code, Stale
from projections.items import Item
from projections.state import State
from projections.systems import work
from server.arguments import secrets
from server.callers.workspace import Workspace
from server.checkout.git import Git, program

if TYPE_CHECKING:
    from server.checkout.staleness import Checker

_WEIGHT = 0.5


class Staleness:
    """For one call, outside the lock. Its time starts at the first learning with citations."""

    def __init__(self, state: State, place: Workspace, seconds: float | None = None) -> None:
        self._state, self._place = state, place
        self._seconds = seconds or limits.CHECK_SECONDS
        self.found: dict[str, list[Stale]] = {}
        """By id, for each learning that was checked."""

    def of(self, learning: Item) -> list[Stale]:
        if learning.id not in self.found and (code := self._cited(learning)):
            stale = screened(self._checker.stale(code))
            self.found[learning.id] = msgspec.convert(stale, list[Stale])
        return self.found.get(learning.id, [])

    def check(self, shown: Iterable[Item]) -> None:
        """So that `present` finds the answers in `call.stale`."""
        for each in shown:
            self.of(each)

    def weigh(self, learning: Item) -> float:
        code = self._cited(learning)
        return _WEIGHT if code and self._checker.is_stale(code) else 1.0

    def _cited(self, learning: Item) -> Code | None:
        """A global learning, or another project's, cites files that were never in this checkout."""
        ours = learning.kind == "learning" and learning.scope in self._place.linked
        code = work.cited(self._state, learning) if ours and self._in_checkout else None
        return code if code and code.cites else None

    @cached_property
    def _in_checkout(self) -> bool:
        return in_checkout(self._place) and program() is not None

    @cached_property
    def _checker(self) -> "Checker":
        from server.checkout.staleness import Checker

        return Checker(Git(self._place.root, self._seconds))


def in_checkout(place: Workspace) -> bool:
    return bool(place.root) and os.path.lexists(os.path.join(place.root, ".git"))


def screened(value: object) -> Any:
    """As JSON values for a body. A name can hold a secret, or bytes that are not UTF-8."""

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: each if key == "lines" else clean(each) for key, each in part.items()}
        if isinstance(part, list | tuple):
            return list(map(clean, part))
        if isinstance(part, str):
            return secrets.mask(part.encode(errors="backslashreplace").decode())[0]
        return part

    return clean(msgspec.to_builtins(value))
