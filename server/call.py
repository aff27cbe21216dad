"""What a rule is given, and what it gives back."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar
from uuid import UUID

from journal.facts import Fact
from journal.facts.graph import DEFAULT_LIBRARY
from projections import items
from projections.items import Item
from projections.search.results import Hit, Results
from projections.state import State
from server.arguments.shapes import Arguments
from server.callers.identity import Identity
from server.callers.workspace import Workspace

if TYPE_CHECKING:
    from projections.search.queries import Searcher

A = TypeVar("A", bound=Arguments)
Policy = Literal["enforce", "advise"]
Payload = str | dict[str, Any] | list[Any]


@dataclass
class Client:
    """What one client has current. It is never stored: an event records what it resolved to."""

    name: str = ""
    actor: str = field(default_factory=lambda: os.urandom(8).hex())
    library: str = DEFAULT_LIBRARY
    tickets: list[str] = field(default_factory=list)
    """Those that it opened or resumed, oldest first."""
    identity: Identity | None = None
    """For a caller that is not this process's own user."""


@dataclass
class Call:
    """One attempt at one call. A rule reads no clock, file or random source but these."""

    state: State
    client: Client
    now: datetime
    new_uuid: Callable[[], UUID]
    policy: Policy
    store: str
    place: Workspace
    """Where `workspace_path` leads, for a tool that has one."""
    found: Results = field(default_factory=Results)

    ticket: str | None = None
    """The ticket that the event goes under, even if the call is then refused."""
    shown: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def new_id(self, prefix: str) -> str:
        return f"{prefix}_{int(self.now.timestamp() * 1000)}_{self.new_uuid().hex[:8]}"

    def show(self, shown: Iterable[Item]) -> None:
        self.shown += shown

    def hits(self) -> list[Hit]:
        """What the search found, less any that was withdrawn before the lock was taken."""
        hits = self.found.hits
        if not hits or self.found.as_of == self.state.tip().seq:
            return hits
        return [hit for hit in hits if items.at(self.state, hit.item.n).live]


@dataclass(frozen=True)
class Row:
    """One event of a batch. `body` holds its text, under "args" where a tool's would be."""

    facts: Sequence[Fact]
    body: dict[str, Any]
    ticket: str | None = None


@dataclass(frozen=True)
class Decision:
    reply: Payload
    facts: Sequence[Fact] = ()
    rows: Sequence[Row] = ()
    """Events to append before the call's own, all or none."""
    library: str | None = None
    """The client's current library from now on."""
    holds: bool = False
    """The client now holds the call's ticket."""
    credit: str | None = None
    """A checkout whose next ticket is taken to have seen what this call showed."""


@dataclass(frozen=True)
class Tool(Generic[A]):
    """An MCP tool, or a command that goes through the same pipeline."""

    name: str
    description: str
    arguments: type[A]
    decide: Callable[[Call, A], Decision]
    """Runs under the log's lock. Returns what happened, or raises a `Refusal`."""
    writes: bool = True
    idempotent: bool = False
    destructive: bool = False
    look: Callable[[Call, "Searcher", A], Results] | None = None
    """A search to run first, outside the lock. `decide` finds its result in `call.found`."""
    attaches: bool = True
    """False for the tools that name or make their ticket themselves."""
    began_under: Callable[[State, A], Item | None] | None = None
    """The session or plan that the call continues."""
    notes_apart: bool = False
    """The reply's text is fixed by contract, so notes go in a second block."""
