"""All that is done to a call before it meets the store."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from server.arguments.coercion import Coercion
from server.arguments.screening import Screening
from server.call import Client, Tool
from server.callers.identity import Identity
from server.callers.workspace import Workspace
from server.refusal import Refusal, TooLarge

_NOWHERE = Workspace("", "")


@dataclass
class Request:
    """Either `args` is set, or `refusal` is. Both kinds are journalled, with `body` as the text."""

    tool: Tool[Any]
    args: Any = None
    refusal: Refusal | None = None
    input: Any = None
    """What a command brings beside its arguments. It is not journalled."""
    place: Workspace = _NOWHERE
    body: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def admit(client: Client, tool: Tool[Any], given: Any, *, screen: bool) -> Request:
    """`given` is the arguments as sent, or the refusal of a transport that could not read them."""
    request = Request(tool)
    screening = Screening(screen=screen)
    coercion = Coercion(screening)
    try:
        if isinstance(given, Refusal):
            raise given
        request.body["args"] = clean = screening.admit(given)
        args = coercion.read(clean, tool.arguments)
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


def identify(request: Request, identity: Identity) -> None:
    """Add who made the call, and where its `workspace_path` leads for them."""
    if identity.user:
        request.body["user"] = identity.user
    if not (path := getattr(request.args, "workspace_path", None)):
        return
    try:
        place = request.place = identity.locate(path)
    except Refusal as refusal:
        request.args, request.refusal = None, refusal
        return
    request.body["project"] = place.project_path
    if place.checkout_path != place.project_path:
        request.body["checkout"] = place.checkout_path
    elif "@" in path and identity.user:
        # A remote's URL may hold a credential of a shape that screening does not know.
        request.body["args"]["workspace_path"] = place.project_path
