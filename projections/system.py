"""What a reasoning system gives to the projections."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from journal.facts import Fact
from projections import items
from projections.items import Item, Origin
from projections.state import State

Apply = Callable[[State, Any, Origin], None]
Details = dict[str, Any]


@dataclass(frozen=True)
class Kind:
    """A kind of item."""

    summary: Callable[[State, Item], str]
    """The text that stands for it in a list."""
    details: Callable[[State, Item], Details]
    """All of it, as JSON values."""
    searchable: Callable[[State, Item], str] | None = None
    """The text that is indexed, where that is more than the summary. It must never change."""
    toggle: Callable[[State, Item, bool, int], object] = field(
        default=lambda state, item, live, seq: items.set_live(state, item.n, live, seq)
    )
    """Hide or show it, and keep the counts, when its ticket is reverted or restored."""
    status: Callable[[State, Item], str] | None = None
    """Why it is hidden, where its ticket alone does not say."""
    noun: str | None = None
    """What messages call it, if not by the kind's name."""
    group: str | None = None
    """What `journal search --kind` calls it, if not by the kind's name."""
    tallied: Callable[[Item], bool] = field(default=lambda item: True)
    """Whether the reply to a revert counts it among what was withdrawn."""


@dataclass(frozen=True)
class System:
    schema: str = ""
    appliers: Mapping[type[Fact], Apply] = field(default_factory=dict)
    """An applier looks up its subjects before it writes, so that an `Orphan` changes nothing.

    It takes the seq and the time from its `Origin`. The state's tip moves only after a batch, and
    a replay's batches are not the live ones.
    """
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    steps: Mapping[type[Fact], tuple[str, str]] = field(default_factory=dict)
    """How a story tells of a fact: the kind of step, and the argument that holds its text."""
    digested: tuple[str, ...] = ()
    """Ordered queries whose rows are the system's logical state."""
    digested_if_any: tuple[str, ...] = ()
    """The same, for tables that the first release lacked. Without rows, they leave no trace."""
