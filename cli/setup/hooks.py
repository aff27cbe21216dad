"""The hook command as help shows it, and the hooks' entries in Claude Code's settings."""

import shlex
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli import hook as runner
from cli import launch, options

if TYPE_CHECKING:
    from cli.setup.config import Config

# The hook gives up by itself long before. This is for a Python that never starts.
_TIMEOUT_SECONDS = 10


def hook(
    event: Annotated[str, typer.Argument(metavar="EVENT", help=", ".join(runner.EVENTS) + ".")],
    store: options.Store = None,
) -> None:
    """Answer a Claude Code hook, whose JSON comes on standard input.

    `journal setup claude-code --hooks` installs these. A hook always exits with 0, and gives up
    after two seconds.

    \b
    Example:
      echo '{"prompt": "why does the build time out?"}' | journal hook prompt
    """
    runner.run([event, *(["--store", store] if store else [])])


def _handler(event: str, store: str) -> dict[str, Any]:
    program, *arguments = words = launch.command("hook", event, "--store", store)
    # Windows may run a command line in Git Bash or in PowerShell, and no quoting suits both.
    windows = sys.platform == "win32"
    how = {"command": program, "args": arguments} if windows else {"command": shlex.join(words)}
    return {"type": "command", **how, "timeout": _TIMEOUT_SECONDS}


def snippet(store: str) -> dict[str, Any]:
    """No matcher, so that SessionStart also fires on resuming, clearing and compacting."""
    groups = {name: [{"hooks": [_handler(event, store)]}] for event, name in runner.EVENTS.items()}
    return {"hooks": groups}


def _words(handler: Any) -> list[str]:
    if not isinstance(handler, dict) or not isinstance(handler.get("command"), str):
        return []
    if isinstance(handler.get("args"), list):
        return [handler["command"], *map(str, handler["args"])]
    try:
        return shlex.split(handler["command"])
    except ValueError:
        return []


def installed(config: "Config", name: str) -> Iterator[tuple[int, int, list[str]]]:
    """Our handlers for an event: the index of the group, the index in it, and the command."""
    groups = config.get("hooks", name)
    for group in range(len(groups) if isinstance(groups, list) else 0):
        handlers = config.get("hooks", name, group, "hooks")
        for at, handler in enumerate(handlers if isinstance(handlers, list) else ()):
            if launch.arguments_of(words := _words(handler), "hook") is not None:
                yield group, at, words


def commands(config: "Config") -> list[list[str]]:
    return [words for name in runner.EVENTS.values() for _, _, words in installed(config, name)]


def install(config: "Config", store: str, *, only_update: bool) -> None:
    for event, name in runner.EVENTS.items():
        handler = _handler(event, store)
        ours = list(installed(config, name))
        for group, at, words in ours:
            path = ("hooks", name, group, "hooks", at)
            if words != _words(handler):
                kept = {k: v for k, v in config.get(*path).items() if k not in ("command", "args")}
                config.put(path, handler | kept)
        if not (ours or only_update):
            config.append(("hooks", name), {"hooks": [handler]})


def remove(config: "Config") -> None:
    for name in runner.EVENTS.values():
        for group, at, _ in reversed(list(installed(config, name))):
            path: tuple[str | int, ...] = ("hooks", name, group, "hooks", at)
            if len(config.get(*path[:-1])) == 1:
                path = path[:3]
            config.remove(path)
            config.prune(("hooks", name))
            config.prune(("hooks",))
