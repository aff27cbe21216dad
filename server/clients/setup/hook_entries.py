"""Our hooks' entries in a client's settings."""

import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from server.clients import launch
from server.clients.dialect import Dialect, Trigger, dialect_of
from server.clients.loose_json import Json, mapping
from server.clients.setup.config import Config, dump

Keys = tuple[str | int, ...]
_KEYS_TO_AN_ENTRY = 3
"""`hooks`, the event's name, and a place in its list."""


class HookEntries(Config):
    """A file of settings that lists hooks."""

    def __init__(self, path: Path, dialect: Dialect) -> None:
        super().__init__(path)
        self._dialect = dialect

    @staticmethod
    def snippet(path: Path, dialect: Dialect, store: str) -> str:
        """All that `install` would write to an empty file."""
        entries = {trigger.name: [_entry(dialect, trigger, store)] for trigger in dialect.triggers}
        return dump(path, dict(dialect.file_fields) | {"hooks": entries})

    def commands(self) -> list[list[str]]:
        """The words of each of our hooks in the file."""
        triggers = self._dialect.triggers
        return [words for trigger in triggers for _, words in self._installed(trigger)]

    def has_others(self) -> bool:
        """Whether it lists any hook that is not ours."""
        events = mapping(self.get("hooks"))
        handlers = (keys for event in events for keys in self._handlers(event))
        return any(not _is_ours(_words(self.get(*keys))) for keys in handlers)

    def lacks(self) -> str:
        """What `install` would add to our hooks, in words that follow "lacks"."""
        triggers = self._dialect.triggers
        missing = [trigger.name for trigger in triggers if not self._installed(trigger)]
        return f"our hook for {', '.join(missing)}" if missing else ""

    def switched_off_by(self) -> str:
        return self._dialect.switched_off_by(self.get())

    def install(self, store: str, *, only_update: bool) -> None:
        """Point our entries at this installation and store, and add those that are missing."""
        for key, value in self._dialect.file_fields:
            if not only_update and self.get(key) is None:
                self.put((key,), value)
        for trigger in self._dialect.triggers:
            handler = _handler(self._dialect, trigger, store)
            ours = self._installed(trigger)
            for keys, words in ours:
                if words != _words(handler):
                    self._change_command(keys, handler)
            if not (ours or only_update):
                self.append(("hooks", trigger.name), _entry(self._dialect, trigger, store))

    def uninstall(self) -> None:
        """Take out our entries, with those that were written for a client that shares the file."""
        sharer = dialect_of(self._dialect.shares_entries_with)
        for trigger in self._dialect.triggers + (sharer.triggers if sharer else ()):
            for keys, _ in reversed(self._installed(trigger)):
                is_alone_in_its_list = len(self.get(*keys[:-1])) == 1
                self.remove(keys[:_KEYS_TO_AN_ENTRY] if is_alone_in_its_list else keys)
                self.prune(("hooks", trigger.name))
                if self._dialect.groups_entries:  # A file for hooks alone needs the key.
                    self.prune(("hooks",))

    def _change_command(self, keys: Keys, handler: Json) -> None:
        """Whatever else the user has set in the handler stays."""
        if "args" in self.get(*keys) and "args" not in handler:
            self.remove((*keys, "args"))
        for key, value in handler.items():
            if key in ("command", "args") or self.get(*keys, key) is None:
                self.put((*keys, key), value)

    def _installed(self, trigger: Trigger) -> list[tuple[Keys, list[str]]]:
        """Where our handlers for the trigger are, with their commands."""
        handlers = ((keys, _words(self.get(*keys))) for keys in self._handlers(trigger.name))
        return [(keys, words) for keys, words in handlers if _is_ours(words)]

    def _handlers(self, event: str) -> Iterator[Keys]:
        """Where each handler for one of the client's events is, grouped by a matcher or not."""
        for entry in self._members(("hooks", event)):
            yield from self._members((*entry, "hooks")) or [entry]

    def _members(self, keys: Keys) -> list[Keys]:
        listed = self.get(*keys)
        return [(*keys, at) for at in range(len(listed))] if isinstance(listed, list) else []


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


def _is_ours(words: list[str]) -> bool:
    return launch.arguments_of(words, "hook") is not None
