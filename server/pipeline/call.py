"""What the steps of a tool are given, and what they give back."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, Self, TypeVar
from uuid import UUID

import msgspec

from journal.code.records import Stale
from journal.facts import Fact
from journal.facts.graph import DEFAULT_LIBRARY
from journal.store import Store
from projections.items import Item
from projections.learnings.visible import Visible
from projections.search.results import Results
from projections.shown.seen import Connection
from projections.state import State
from server.arguments.shapes import Arguments
from server.callers.identity import Identity
from server.callers.workspace import Workspace
from server.pipeline.stale import Staleness
from server.policy.changing import Actor, Role

if TYPE_CHECKING:
    import typing_extensions

    from projections.search.queries import Searcher

    # With a default, a rule that uses no observation can say plain `Call`, and one with no
    # result plain `Decision`.
    Observed = typing_extensions.TypeVar("Observed", covariant=True, default=object)
    Result = typing_extensions.TypeVar("Result", covariant=True, default=None)
else:
    Result = TypeVar("Result", covariant=True)
    Observed = TypeVar("Observed", covariant=True)

A = TypeVar("A", bound=Arguments)
F = TypeVar("F", bound=Fact)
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
    projects: set[str] = field(default_factory=set)
    """Those in which it has held a ticket."""
    first_seq: int | None = None
    """The seq of its first event."""
    identity: Identity | None = None
    """For a caller that is not this process's own user."""
    place: Workspace | None = None
    """The workspace that it named last."""
    agents_shell: bool = False
    """An agent is running a command that is otherwise a person's."""

    def role_in(self, command_role: Role) -> Role:
        """Its role in a command. An agent's shell has no more rights than that agent's tools."""
        return "agent" if self.agents_shell and command_role != "sync" else command_role

    def connection(self, other_tickets: Sequence[str] | None = ()) -> Connection | None:
        """The client as a viewer, for asking what it was shown. None before its first event."""
        return Connection(self.actor, self.first_seq, other_tickets) if self.first_seq else None


def visible_to(role: Role, users: tuple[str, ...], state: State, place: Workspace) -> Visible:
    """What a caller sees from a workspace. One that names no project sees them all."""
    projects = place.projects if place.project else None
    return Visible(state, projects, users, by_a_person=role == "person")


def actor_for(role: Role, identity: Identity, state: State, place: Workspace) -> Actor:
    """The caller as the policy knows it, for a command that prepares before its call."""
    return Actor(role, visible_to(role, identity.names(state), state, place), place)


@dataclass(frozen=True)
class Look:
    """What `observe` is given. The lock is not held, so the state may be behind by the end."""

    state: State
    client: Client
    place: Workspace
    store: Store
    searcher: Callable[[], "Searcher"]
    input: Any = None
    """What a command brings beside its arguments, and is not journalled: rows, a prompt."""
    role: Role = "agent"
    users: tuple[str, ...] = ("",)
    """The names under which the caller writes."""

    @cached_property
    def visible(self) -> Visible:
        return visible_to(self.role, self.users, self.state, self.place)

    @cached_property
    def stale(self) -> Staleness:
        """Checks learnings against the checkout that the client named last."""
        return Staleness(self.state, self.client.place or self.place)


@dataclass(frozen=True)
class Call(Generic[Observed]):
    """What `decide` and `present` are given. They read no other clock, file or random source."""

    state: State
    client: Client
    now: datetime
    new_uuid: Callable[[], UUID]
    policy: Policy
    place: Workspace
    """Where `workspace_path` leads, for a tool that has one."""
    observed: Observed
    """What `observe` returned."""
    ticket: str | None = None
    """The ticket that the event goes under."""
    stale: Mapping[str, Sequence[Stale]] = field(default_factory=dict)
    """By id, what `look.stale` found. The event records it for the learnings that are shown."""
    role: Role = "agent"
    users: tuple[str, ...] = ("",)
    """The names under which the caller writes, the present one first."""

    @property
    def visible(self) -> Visible:
        """What the caller sees now. It is not kept, as the state changes before `present`."""
        return visible_to(self.role, self.users, self.state, self.place)

    @property
    def actor(self) -> Actor:
        return Actor(self.role, self.visible, self.place)

    def new_id(self, prefix: str) -> str:
        return f"{prefix}_{int(self.now.timestamp() * 1000)}_{self.new_uuid().hex[:8]}"


@dataclass(frozen=True)
class Row:
    """One event of a batch. `body` holds its text, under "args" where a tool's would be."""

    facts: Sequence[Fact]
    body: dict[str, Any]
    ticket: str | None = None


@dataclass(frozen=True)
class Rehearsed:
    """Many rows, which were tried on a copy of the state. `present` does not see them."""

    rows: Iterable[Row]
    for_the_policy: Sequence[Row] = ()
    """Those of them that the policy on learnings has to look at, under the lock."""


@dataclass(frozen=True)
class Decision(Generic[Result]):
    """What a call establishes."""

    facts: Sequence[Fact] = ()
    notes: Sequence[str] = ()
    ticket: str | None = None
    """The event's ticket, for a command that names or makes its own."""
    body: Mapping[str, Any] = field(default_factory=dict)
    """Text for the event's body, beside the arguments."""
    rows: Iterable[Row] | Rehearsed = ()
    """Events to append before the call's own, all or none. They are read more than once."""
    library: str | None = None
    """The client's current library from now on."""
    result: Result = None  # type: ignore[assignment]
    """For `present`: what the rule found, and the state cannot tell afterwards."""

    def __add__(self, other: "Decision") -> Self:
        """This decision, with the facts and notes of another."""
        return replace(self, facts=[*self.facts, *other.facts], notes=[*self.notes, *other.notes])

    def all(self, kind: type[F]) -> list[F]:
        """Its facts of one type."""
        return [fact for fact in self.facts if isinstance(fact, kind)]

    def the(self, kind: type[F]) -> F:
        """Its first fact of a type, which it must have."""
        return self.all(kind)[0]


@dataclass(frozen=True)
class View:
    """What a call answers."""

    payload: Payload
    shown: Sequence[Item] = ()
    """The items that the payload holds, in its order. The event records them."""
    notes: Sequence[str] = ()
    search: Results | None = None
    """The search that they came from."""
    credit: str | None = None
    """A checkout whose next ticket is taken to have seen what this call showed."""


class NothingToRecord(Exception):
    """Raised by a step of a command that nobody asked for, such as a hook: there is no call."""


def take_input(look: Look, args: object) -> Any:
    """The default `observe`, which passes on what the command brought."""
    return look.input


def no_change(call: Call, args: object) -> Decision:
    """The default `decide`."""
    return Decision()


def show_result(call: Call, args: object, decision: Decision[Any]) -> View:
    """The default `present`, which gives the decision's result as JSON."""
    return View(msgspec.to_builtins(decision.result) or {})


@dataclass(frozen=True)
class Command(Generic[A]):
    """What goes through the pipeline: a tool, a command or a hook. Any step may refuse."""

    name: str
    arguments: type[A]
    decide: Callable[[Call[Any], A], Decision[Any]] = no_change
    """Under the log's lock. Changes nothing."""
    present: Callable[[Call[Any], A, Decision[Any]], View] = show_result
    """Given the state with the decision's facts applied."""
    observe: Callable[[Look, A], Any] = take_input
    """First, and outside the lock. The only step that may search, or read files and git."""
    role: Role = "agent"
    """On whose word it changes learnings, unless an agent's shell runs it."""

    @property
    def writes(self) -> bool:
        return True


@dataclass(frozen=True, kw_only=True)
class Tool(Command[A]):
    """A command that is offered over MCP."""

    description: str
    effect: Literal["reads", "writes", "idempotent", "destructive"] = "writes"
    """A destructive tool is idempotent too."""
    notes_apart: bool = False
    """The reply's text is fixed by contract, so notes go in a second block."""
    always_loaded: bool = False
    """Clients that load tools on demand should offer this one from the start."""

    @property
    def writes(self) -> bool:
        return self.effect != "reads"


class ToolSet(NamedTuple):
    tools: list[Tool[Any]]
    instructions: str
