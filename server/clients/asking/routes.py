"""Where a conversation may be sent: to the provider that it went to, and nowhere else."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from server.clients.loose_json import Json, mapping

_MODEL_NAME = re.compile(r"\w[\w.:/@\[\]-]{0,199}")
# A router's or a local server's way to write a name, and the families that people run themselves.
_OPEN_MODEL = r"[:/]|qwen|llama|deepseek|stral|glm|kimi|minimax|gpt-oss"


@dataclass(frozen=True)
class Route:
    """A way to ask one model. Conversations with equal routes can share a request."""

    to: str
    """A client, or the command that the user has named."""
    provider: str = ""
    """Its name or its host. Empty for a command."""
    model: str = ""
    settings: str = field(default="{}", repr=False)
    """As JSON, what the client needs to reach that provider from any folder. It may hold a key."""

    @property
    def is_command(self) -> bool:
        return not self.provider

    @property
    def name(self) -> str:
        """The client or the program. Never a command's arguments, which may hold a key."""
        first = re.match(r"""\s*(?:"([^"]+)"|'([^']+)'|(\S+))""", self.to)
        return Path(first[first.lastindex or 0]).name if first else "nobody"

    def __str__(self) -> str:
        if self.is_command:
            return self.name
        return f"{self.provider} ({self.model or 'its default model'}, through {self.name})"


class Session(NamedTuple):
    """All that is known of where a conversation went."""

    folder: str
    """Where it began, or empty if that has gone, and its settings with it."""
    checkout: str
    """The project's main checkout."""
    noted: frozenset[str]
    """The providers that its client was set to, as hooks saw when it started or resumed."""
    providers: frozenset[str]
    model: str
    """These two are from its transcript."""


UNKNOWN = Session("", "", frozenset(), frozenset(), "")
"""A conversation that says nothing of its provider, and has no project's settings."""


class Found(NamedTuple):
    route: Route
    assumed: bool
    """Only today's settings say that the conversation went there."""
    any_model: bool = False
    """The provider is the client's own maker, which serves all of the models that it names."""


class Stays(Exception):
    """A conversation cannot be sent. The message says why, in words that follow "as"."""


def by_settings(
    session: Session,
    route_in: Callable[[str], Route],
    fits_transcript: Callable[[Route], bool] = lambda route: True,
) -> Found:
    """The route of a client that takes its provider from a folder's settings. Raises `Stays`.

    `route_in` gives the route in a folder, or for "" the user's own.
    """
    if len(session.noted) > 1:
        raise several_or_none(session.noted)
    if session.noted:
        for folder in dict.fromkeys([session.folder or session.checkout, session.checkout, ""]):
            route = route_in(folder)
            if route.provider in session.noted and fits_transcript(route):
                return Found(route, assumed=False)
        raise Stays(f"they went to {min(session.noted)}, which no settings here lead to")
    folders = [session.folder] if session.folder else [session.checkout, ""]
    routes = list(filter(fits_transcript, map(route_in, folders)))
    return Found(the_only_provider(routes), assumed=True)


def check_the_model(session: Session, maker: str, *rivals: str) -> None:
    """Raise `Stays` if the session's model, such as a rival's, shows that it was not at `maker`."""
    if re.search("|".join([_OPEN_MODEL, *rivals]), session.model, re.IGNORECASE):
        raise Stays(f"their model, {model_name(session.model) or 'unknown'}, is not {maker}'s")


def several_or_none(providers: Collection[str]) -> Stays:
    """Why a conversation stays that did not go to exactly one provider."""
    if not providers:
        return Stays("they name no provider")
    return Stays(f"each went to several providers: {', '.join(sorted(providers))}")


def the_only_provider(routes: Sequence[Route]) -> Route:
    """The first route, if all of them lead to one provider. Raises `Stays`."""
    providers = sorted({route.provider for route in routes})
    if not providers:
        raise Stays("they went to a provider that no settings here lead to")
    if len(providers) > 1:
        raise Stays(f"they may have gone to {' or '.join(providers)}")
    return routes[0]


def host_of(url: object) -> str:
    """A URL's host and port, without what could hold a key. Empty if there is no URL."""
    if not isinstance(url, str) or not url.strip():
        return ""
    try:
        parts = urlsplit(url.strip() if "://" in url else f"//{url.strip()}")
    except ValueError:
        return "an unreadable address"
    return parts.netloc.rpartition("@")[2].lower() or "an unreadable address"


def model_name(*candidates: object) -> str:
    """The first that could be a model's name. It goes on a command line."""
    names = (name for name in candidates if isinstance(name, str))
    return next(filter(_MODEL_NAME.fullmatch, names), "")


def is_on(variables: Mapping[str, str], name: str) -> bool:
    return variables.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def json_in(path: Path) -> Json:
    """A client's settings, which are empty if the file is missing. Raises `Stays`."""
    try:
        text = path.read_text("utf-8-sig") if path.is_file() else ""
        # Gemini CLI allows comments.
        text = re.sub(r'("(?:[^"\\]|\\.)*+")|//.*|/\*(?s:.*?)\*/', r"\1", text)
        return mapping(json.loads(text.strip() or "{}"))
    except (OSError, ValueError, RecursionError):
        raise Stays(f"{path}, which could name their provider, cannot be read") from None
