"""Our hooks' entries in a client's settings."""

import re
import shlex
import sys
from collections.abc import Iterator

from server.clients import launch
from server.clients.dialect import Dialect, Trigger, dialect_of
from server.clients.loose_json import Json
from server.clients.setup.config import Config

Keys = tuple[str | int, ...]
_KEYS_TO_AN_ENTRY = 3
"""`hooks`, the event's name, and a place in its list."""


def snippet(dialect: Dialect, store: str) -> Json:
    """All that `install` would write to an empty file."""
    entries = {trigger.name: [_entry(dialect, trigger, store)] for trigger in dialect.triggers}
    return dict(dialect.file_fields) | {"hooks": entries}


def commands(config: Config, dialect: Dialect) -> list[tuple[Trigger, list[str]]]:
    """Each of our hooks in the file, with the words of its command."""
    triggers = dialect.triggers
    return [(trigger, words) for trigger in triggers for _, words in _installed(config, trigger)]


def install(config: Config, dialect: Dialect, store: str, *, only_update: bool) -> None:
    """Point our entries at this installation and store, and add those that are missing."""
    for key, value in dialect.file_fields:
        if not only_update and config.get(key) is None:
            config.put((key,), value)
    for trigger in dialect.triggers:
        handler = _handler(dialect, trigger, store)
        ours = list(_installed(config, trigger))
        for keys, words in ours:
            if words != _words(handler):
                present = config.get(*keys)
                kept = {key: present[key] for key in present if key not in ("command", "args")}
                config.put(keys, handler | kept)
        if not (ours or only_update):
            config.append(("hooks", trigger.name), _entry(dialect, trigger, store))


def remove(config: Config, dialect: Dialect) -> None:
    """Take out our entries, with those that were written for a client that shares the file."""
    sharer = dialect_of(dialect.shares_entries_with)
    for trigger in dialect.triggers + (sharer.triggers if sharer else ()):
        for keys, _ in reversed(list(_installed(config, trigger))):
            is_alone_in_its_list = len(config.get(*keys[:-1])) == 1
            config.remove(keys[:_KEYS_TO_AN_ENTRY] if is_alone_in_its_list else keys)
            config.prune(("hooks", trigger.name))
            if dialect.groups_entries:  # A file for hooks alone needs the key.
                config.prune(("hooks",))


def _entry(dialect: Dialect, trigger: Trigger, store: str) -> Json:
    handler = _handler(dialect, trigger, store)
    if not dialect.groups_entries:
        return handler
    matcher = {"matcher": trigger.matcher} if trigger.matcher else {}
    return {**matcher, "hooks": [handler]}


def _handler(dialect: Dialect, trigger: Trigger, store: str) -> Json:
    words = launch.command("hook", trigger.event, "--store", store, *dialect.flags())
    return dialect.handler(trigger.event, _command(dialect, words))


def _command(dialect: Dialect, words: list[str]) -> Json:
    """A handler's fields for the command. `_words` is the reverse."""
    if sys.platform != "win32":
        return {"command": shlex.join(words)}
    # No quoting suits cmd, Git Bash and PowerShell at once, so it is avoided where it can be.
    if dialect.takes_args_on_windows:
        return {"command": words[0], "args": words[1:]}
    words = [word.replace("\\", "/") for word in words]
    if all(re.fullmatch(r"[\w./:-]+", word) for word in words):
        return {"command": " ".join(words)}
    for_powershell = ("'" + word.replace("'", "''") + "'" for word in words)
    return {"command": " ".join(["&", *for_powershell])}


def _words(handler: object) -> list[str]:
    """The words of a handler's command. Empty if it has none that can be read."""
    if not isinstance(handler, dict) or not isinstance(line := handler.get("command"), str):
        return []
    if isinstance(handler.get("args"), list):
        return [line, *map(str, handler["args"])]
    if line.startswith("& "):  # From PowerShell's quoting to sh's.
        line = line.removeprefix("& ").replace("''", "'\\''")
    try:
        return shlex.split(line)
    except ValueError:
        return []


def _installed(config: Config, trigger: Trigger) -> Iterator[tuple[Keys, list[str]]]:
    """Where our handlers for the trigger are, with their commands."""
    for entry in _members(config, ("hooks", trigger.name)):
        for keys in _members(config, (*entry, "hooks")) or [entry]:
            words = _words(config.get(*keys))
            if launch.arguments_of(words, "hook") is not None:
                yield keys, words


def _members(config: Config, keys: Keys) -> list[Keys]:
    """The keys of each member of a list. Empty if there is no list."""
    listed = config.get(*keys)
    return [(*keys, at) for at in range(len(listed))] if isinstance(listed, list) else []
