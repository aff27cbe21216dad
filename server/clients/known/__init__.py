"""For each client: which provider a conversation went to, and how to ask that one a question."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from server.clients.asking.routes import Found, Route, Session
    from server.clients.asking.running import Answer, Runner

MODULES = {"claude-code": "claude_code", "codex": "codex", "gemini": "gemini"}


class Client(Protocol):
    """What each module here has."""

    PROGRAM: str
    OLDEST: str
    """The first release that takes our flags."""

    def provider_in_hook(self, folder: str) -> str:
        """The provider of the session that has started this hook. Raises `Stays`."""

    def route(self, session: "Session") -> "Found":
        """How to reach the provider that a conversation went to. Raises `Stays`."""

    def added_file(self) -> Path | None:
        """The user's instruction file, if the client adds one to our request."""

    def ask(self, runner: "Runner", route: "Route", request: str) -> "Answer":
        """Raises ModelError."""


def named(client: str) -> Client:
    """Loaded only now, so that a hook waits for no other client's module."""
    return cast(Client, import_module(f"{__name__}.{MODULES[client]}"))
