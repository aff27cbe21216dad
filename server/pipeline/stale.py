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
from server.callers.workspace import Workspace
from server.checkout.git import Git, program
from server.secrets import secrets

if TYPE_CHECKING:
    from server.checkout.staleness import Checker

_WEIGHT = 0.5


class Staleness:
    """One call's checks, made outside the lock. They share a time limit, from the first one on."""

    def __init__(self, state: State, place: Workspace, seconds: float | None = None) -> None:
        self._state, self._place = state, place
        self._seconds = seconds or limits.CHECK_SECONDS
        self.found: dict[str, list[Stale]] = {}
        """By id, for each learning that was checked."""

    def of(self, learning: Item) -> list[Stale]:
        """The learning's citations that no longer hold."""
        if learning.id not in self.found and (code := self._cited(learning)):
            stale = screened(self._checker.stale(code))
            self.found[learning.id] = msgspec.convert(stale, list[Stale])
        return self.found.get(learning.id, [])

    def check(self, shown: Iterable[Item]) -> None:
        """Check these now, so that `present` finds the answers in `call.stale`."""
        for learning in shown:
            self.of(learning)

    def weigh(self, learning: Item) -> float:
        """The factor for its score in a search, which is lower if it is stale."""
        code = self._cited(learning)
        return _WEIGHT if code and self._checker.is_stale(code) else 1.0

    def _cited(self, learning: Item) -> Code | None:
        """Its citations, if it has any and they are of this checkout's project."""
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
    """Whether the workspace is a git checkout on this machine."""
    return bool(place.root) and os.path.lexists(os.path.join(place.root, ".git"))


def screened(value: object) -> Any:
    """A record of code as JSON values, its names free of secrets and of broken UTF-8."""

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {
                key: member if key == "lines" else clean(member) for key, member in part.items()
            }
        if isinstance(part, list | tuple):
            return list(map(clean, part))
        if isinstance(part, str):
            return secrets.mask(part.encode(errors="backslashreplace").decode())[0]
        return part

    return clean(msgspec.to_builtins(value))
