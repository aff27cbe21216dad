"""Ask a model one question through the user's own client, or through any command.

A client runs in an empty temporary folder, with the user's login, at ordinary effort, and with no
tools, hooks or MCP servers. It keeps no session.
"""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

from server.clients import catalog
from server.clients.asking import failures
from server.clients.asking.failures import ModelError
from server.clients.asking.model import Answer, Model, Runner, model_of, names_with_a_model
from server.clients.asking.routes import Route
from server.clients.asking.running import runner_of
from server.clients.loose_json import well_formed
from server.hooks.input import digest
from server.secrets import secrets

SECONDS = 300.0
_VERSION = re.compile(r"(\d+)\.(\d+)\.(\d+)")


def ask(route: Route, request: str, seconds: float = SECONDS) -> Answer:
    """Raises ModelError."""
    if route.is_command:
        return _ask_command(route.to, request, seconds)
    client = _model(route)
    if request.lstrip().startswith(("/", "!")):  # The client would take it for a command.
        request = f"Request:\n{request}"
    with runner_of(client.program, seconds) as runner:
        try:
            return _checked(client.program, client.ask(runner, route, request))
        except ModelError as error:
            if error.cause != "timed_out":
                _check_version(runner, client)
            raise


def reader(route: Route) -> str:
    """What the log knows a model by. A command's arguments count, since they may name the model."""
    return digest(secrets.mask(f"{route.to}\n{route.provider}\n{route.model}")[0])


def added_file(route: Route) -> Path | None:
    """The user's instruction file, if the route's client adds one to our request."""
    return None if route.is_command else _model(route).added_file()


def added_text(route: Route) -> str:
    with suppress(OSError):  # Then the client cannot read it either.
        if file := added_file(route):
            return file.read_text("utf-8", "replace")
    return ""


def client_or_command(given: str) -> str:
    """What `--with` means. Raises ModelError.

    A client's bare program stands for the client. As a command it would run with its tools.
    """
    name, askable = given.strip(), names_with_a_model()
    for client in askable:
        if name in (client, _model(Route(client)).program):
            return client
    if name in catalog.NAMES:
        fix = f"Give --with a command, or one of {', '.join(askable)}."
        raise ModelError("missing", f"{name} cannot be asked without tools", fix)
    return given


def located(command: str) -> str:
    """The same command, to be run from any folder. Raises ModelError."""
    words = _words(client_or_command(command))
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _model(route: Route) -> Model:
    model = model_of(route.to)
    assert model, "Only a client's model makes a route that is no command."
    return model


def _ask_command(command: str, request: str, seconds: float) -> Answer:
    """The command reads the request on standard input. No shell runs it."""
    program, *arguments = _words(command)
    with runner_of(program, seconds) as runner:
        done = runner.run(arguments, request)
    if done.status:
        raise failures.failure(runner.name, done.status, done.complaint)
    return _checked(runner.name, Answer(done.out))


def _check_version(runner: Runner, client: Model) -> None:
    """Raise ModelError if the client is too old. Its own message would blame the user's config."""
    found, oldest = (
        _VERSION.search(text) for text in (runner.run(["--version"]).out, client.oldest)
    )
    if found and oldest and list(map(int, found.groups())) < list(map(int, oldest.groups())):
        problem = f"`{client.program}` {found[0]} is too old to be asked without tools"
        raise ModelError("too_old", problem, f"Update it to {client.oldest} or later.")


def _words(command: str) -> list[str]:
    with suppress(ValueError):
        if words := shlex.split(command, posix=os.name != "nt"):
            return list(map(_located, words))
    problem = "--with needs a command with its quotes closed"
    raise ModelError("missing", problem, 'Write it as in --with "llm -m MODEL".')


def _located(word: str) -> str:
    """The command runs in another folder, so a file that it names needs its full path."""
    word = word.strip('"') if os.name == "nt" else word
    path = os.path.expanduser(word)
    return os.path.abspath(path) if re.search(r"[./\\]", word) and os.path.isfile(path) else word


def _checked(program: str, answer: Answer) -> Answer:
    if not answer.text.strip():
        problem = f"`{program}` gave an empty answer"
        raise ModelError("failed", problem, "Check that it answers when you run it.")
    return answer._replace(text=well_formed(answer.text.strip()))
