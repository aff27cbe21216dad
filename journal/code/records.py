"""The `git` and `stale` objects of a body. Paths are relative to the checkout, and use `/`."""

from collections.abc import Callable
from typing import Any, Literal

import msgspec

KEY, STALE_KEY = "git", "stale"
OTHER_FILES = 3


class Citation(msgspec.Struct, frozen=True, omit_defaults=True):
    """A path or an identifier that a learning names, and that existed when it was cited."""

    kind: Literal["path", "definition", "mention"]
    path: str
    """For an identifier, a file that defined or mentioned it."""
    name: str = ""
    also: tuple[str, ...] = ()
    """Up to `OTHER_FILES` more that did. With any, leaving `path` is no move."""


class Stale(msgspec.Struct, frozen=True, omit_defaults=True):
    """A citation that did not hold when its learning was shown."""

    what: str
    change: Literal["gone", "renamed", "moved", "missing"]
    """`missing` has left its place, and there was no time to find out where to."""
    to: str | None = None

    def phrase(self, quote: Callable[[str], str] = str) -> str:
        """What happened to it, in words. `quote` is applied to each name."""
        what = quote(self.what)
        if self.change == "gone":
            return f"{what} is gone"
        if self.change == "missing":
            return f"{what} is missing from where it was"
        return f"{what} was {self.change}" + (f" to {quote(self.to)}" if self.to else "")


class FileChange(msgspec.Struct, frozen=True, omit_defaults=True):
    """One file that differs from its commit."""

    path: str
    was: str | None = None
    """Its path before a rename."""
    deleted: bool = False
    lines: str | None = ""
    """Fingerprints of its added lines. None if they were over a limit, or cannot be known."""
    stamp: str = ""
    """At a ticket's opening, its size and checksum."""


class Code(msgspec.Struct, frozen=True, omit_defaults=True):
    """What an event records of its checkout."""

    commit: str | None = None
    branch: str | None = None
    at: float | None = None
    """When a ticket's opening looked, in seconds since 1970. Its close repeats it."""
    reflog: int = 0
    """At an opening, how many entries HEAD's reflog already had in the second of `at`."""
    uncommitted: tuple[FileChange, ...] = ()
    """What was already changed when a ticket opened."""
    stashes: tuple[str, ...] = ()
    """The commits of the newest stashes at an opening."""
    changed: tuple[FileChange, ...] = ()
    """What was changed under a ticket, at its close."""
    more: int = 0
    """How many files were left out of either list."""
    commits: tuple[str, ...] = ()
    """Those made under a ticket, oldest first, at its close."""
    cites: tuple[Citation, ...] = ()
    uncited: bool = False
    """Git failed or ran out of time, so the learning may name code that `cites` lacks."""


def code_in(body: dict[str, Any]) -> Code | None:
    """What the body records of its checkout. None if it has no such record, or a malformed one."""
    try:
        return msgspec.convert(body.get(KEY), Code)
    except msgspec.ValidationError:
        return None


def stale_in(body: dict[str, Any]) -> dict[str, list[Stale]]:
    """The warnings that a call gave, by the id of the learning."""
    try:
        return msgspec.convert(body.get(STALE_KEY, {}), dict[str, list[Stale]])
    except msgspec.ValidationError:
        return {}
