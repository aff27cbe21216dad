"""All that is done to a call before it meets the store."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from journal.code.records import Stale
from projections.state import State
from server.arguments import malformed
from server.arguments.coercion import Coercion
from server.arguments.screening import Screening
from server.arguments.shapes import shape_of
from server.callers.identity import Identity
from server.callers.workspace import Workspace
from server.pipeline.call import Client, Command
from server.refusal import Refusal, TooLarge

_NOWHERE = Workspace("", "")


@dataclass
class Request:
    """A call as it was admitted. If its arguments were refused, it is journalled without `args`."""

    command: Command[Any]
    args: Any = None
    refusal: Refusal | None = None
    input: Any = None
    """What a command brings beside its arguments. It is not journalled."""
    quick: bool = False
    """Observe without asking git for the project, and find it fully only before recording."""
    place: Workspace = _NOWHERE
    body: dict[str, Any] = field(default_factory=dict)
    """The event's body, so far."""
    notes: list[str] = field(default_factory=list)
    stale: dict[str, list[Stale]] = field(default_factory=dict)

    @property
    def workspace_path(self) -> str:
        return getattr(self.args, "workspace_path", None) or ""


def admit(client: Client, command: Command[Any], given: Any, screening: Screening) -> Request:
    """Check, screen and read a call's arguments.

    `given` is the arguments as sent, or the refusal of a transport that could not read them.
    """
    request = Request(command)
    coercion = Coercion(screening)
    try:
        if isinstance(given, Refusal):
            raise given
        given = malformed.unwrapped(given, shape_of(command.arguments).fields)
        clean = screening.admit(given)
        request.body["args"] = clean  # What the event holds if they cannot be read.
        args = coercion.read_call(clean, command.arguments)
        request.args = args
        request.body["args"] = msgspec.to_builtins(args)
        if coercion.ignored:
            request.body["ignored"] = coercion.ignored
    except Refusal as refusal:
        request.refusal = refusal
        if isinstance(refusal, TooLarge):
            request.body = {"size": refusal.size}
    if client.name:
        request.body["client"] = client.name
    request.notes = [*screening.notes(), *coercion.notes()]
    return request


def locate(request: Request, identity: Identity, state: State, *, quick: bool = False) -> None:
    """Add where the call's `workspace_path` leads for this caller."""
    try:
        with state.transaction():
            place = request.place = identity.locate(request.workspace_path, state, quick=quick)
    except Refusal as refusal:
        request.args, request.refusal = None, refusal
        return
    request.body |= place.in_body
    if place.named_by_caller and "@" in request.workspace_path:
        # A remote's URL may hold a credential of a shape that screening does not know.
        request.body["args"]["workspace_path"] = place.project_path
