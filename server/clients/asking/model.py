"""The part of a client that knows a conversation's provider, and can ask that one a question."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from server.clients import catalog
from server.clients.asking.routes import UNKNOWN, Found, Route, Session
from server.clients.loose_json import Json, mappings

SYSTEM_PROMPT = "Do what the request asks, in one reply. You have no tools."


class Answer(NamedTuple):
    text: str
    tokens: int | None = None
    """Sent and received together, if the client says."""


class Done(NamedTuple):
    status: int
    out: str
    error: str

    @property
    def complaint(self) -> str:
        return self.error.strip() or self.out


class Runner(Protocol):
    """Runs the client's program. running.py has the real one, which no hook needs to load."""

    folder: Path
    """Empty, and deleted afterwards. The program runs in it."""

    def file(self, name: str, content: str) -> str:
        """Write a file for the program, in a private folder above its own, and return its path."""

    def run(
        self, arguments: Sequence[str], stdin: str = "", variables: Mapping[str, str] | None = None
    ) -> Done:
        """Run it to its end, with these variables added. Raises ModelError."""


class Model:
    """Only a client that can be asked with no tools, hooks or saved session has one."""

    program: str
    oldest: str
    """The first release that takes our flags."""

    def provider_in_hook(self, folder: str) -> str:
        """The provider of the session that has started this hook. Raises `Stays`."""
        raise NotImplementedError

    def route(self, session: Session) -> Found:
        """How to reach the provider that a conversation went to. Raises `Stays`."""
        raise NotImplementedError

    def usual_route(self) -> Route:
        """The user's own provider, for when they name this client. Raises `Stays`."""
        return self.route(UNKNOWN).route

    def ask(self, runner: Runner, route: Route, request: str) -> Answer:
        """Raises ModelError."""
        raise NotImplementedError

    def added_file(self) -> Path | None:
        """The user's instruction file, if the client adds one to our request."""
        return None

    def advice_for_the_background(self) -> str:
        """What this user must do before a run that a hook starts can log in, if anything."""
        return ""


def model_of(client: str) -> Model | None:
    """None for a client that cannot be asked."""
    return cast(Model | None, catalog.load(client, "model"))


def all_models() -> list[Model]:
    return catalog.load_all("model")


def names_with_a_model() -> list[str]:
    return [name for name in catalog.NAMES if model_of(name)]


def objects_in(printed: str) -> Iterator[Json]:
    """Each JSON object, or list of them, that begins a line. Warnings may come between."""
    decoder = json.JSONDecoder()
    for start in re.finditer(r"^[{\[]", printed, re.MULTILINE):
        with suppress(ValueError, RecursionError):
            value = decoder.raw_decode(printed, start.start())[0]
            yield from mappings(value if isinstance(value, list) else [value])


def total(counts: Iterable[object]) -> int | None:
    """The sum of the token counts that a client has reported, or None if it has reported none."""
    return sum(count for count in counts if type(count) is int and count > 0) or None
