"""How a client's hooks are listed in its settings, called and answered.

A hook loads this file and its own client's hooks.py, so neither may import anything slow.
"""

import os
from contextlib import suppress
from typing import NamedTuple, cast

from server.clients import catalog
from server.clients.edits import Edit
from server.clients.loose_json import Json, first_string

EVENTS = ("session-start", "prompt", "tool", "subagent-start", "compact", "stop", "session-end")
OUR_TOOLS = ("set_reasoning_budget", "search_learnings", "remember")
"""Those whose replies tell a hook what the session works under, and what it holds."""
ANY_OF_OUR_TOOLS = f"({'|'.join(OUR_TOOLS)})"
TIMEOUT_SECONDS = 10
"""A hook gives up by itself long before. This is for a Python that never starts."""


class Trigger(NamedTuple):
    event: str
    """One of our `EVENTS`."""
    name: str
    """What the client calls it."""
    matcher: str | None = None


class Dialect:
    """The defaults are those of most clients."""

    name: str
    title: str
    triggers: tuple[Trigger, ...]
    """An event is listed only if the client passes its answer to the model, or it needs none."""
    warns = True
    """It shows the user a `systemMessage`."""
    reminds_at_stop = True
    """If not, the reminder of an open ticket comes with the next prompt."""
    without_its_daemon = ""
    """If it can run all its sessions in one daemon: the command that runs one by itself."""
    compaction_mark = b""
    """What its transcript has where the context was compacted."""

    plugin = ""
    """For a client that takes no list of hooks, the file of a plugin that starts ours."""
    groups_entries = True
    """Its settings group an event's handlers by matcher. If not, hooks have a file of their own."""
    file_fields: tuple[tuple[str, object], ...] = ()
    """What that file must have beside `hooks`."""
    shares_entries_with = ""
    """Another client that reads the same file, and so runs the same entries."""
    takes_args_on_windows = False
    """A handler can list its arguments apart, and so needs no shell's quoting."""

    def flags(self) -> list[str]:
        """The arguments that tell a hook whose entry has started it."""
        return ["--client", self.name]

    def handler(self, event: str, command: Json) -> Json:
        """What its settings hold to run a command, given the command's own fields."""
        return {"type": "command", **command, "timeout": TIMEOUT_SECONDS}

    def switched_off_by(self, settings: Json) -> str:
        """What the file of hooks sets that stops them all, in words that follow "sets"."""
        return "disableAllHooks" if settings.get("disableAllHooks") is True else ""

    def trigger(self, event: str, payload: Json) -> Trigger | None:
        """The one that has started a hook. None where the client would drop our answer."""
        candidates = [trigger for trigger in self.triggers if trigger.event == event]
        name = first_string(payload, "hook_event_name", "hookEventName")
        if name.lower() == "posttoolusefailure":
            candidates = [trigger for trigger in candidates if trigger.name == name]
        return candidates[0] if candidates else None

    def session_id(self, payload: Json) -> str:
        """In a subagent, that of the session which started it."""
        return first_string(payload, "conversation_id", "session_id", "sessionId")

    def prompt(self, payload: Json) -> str:
        """What the user typed, without what the client has put in front."""
        return first_string(payload, "prompt")

    def roots(self, payload: Json) -> list[str]:
        """The folders that the user opened. Several clients set this variable for their hooks."""
        folder = os.environ.get("CLAUDE_PROJECT_DIR")
        return [folder] if folder else []

    def transcript(self, payload: Json) -> str:
        """The file that holds the session, if any is known."""
        return first_string(payload, "transcript_path")

    def workdir(self, payload: Json) -> str:
        """Where a tool's command ran, if the payload leaves that out and we can find it."""
        return ""

    def edits(self, payload: Json, folder: str) -> tuple[Edit, ...]:
        """What a tool's call changed, if it is an edit of a known shape. `folder` is its cwd."""
        return ()

    def context(self, trigger: Trigger, text: str) -> Json:
        """The answer that adds a text to the agent's context."""
        return {"hookSpecificOutput": {"hookEventName": trigger.name, "additionalContext": text}}

    def reminder(self, trigger: Trigger, text: str) -> Json:
        """The answer that makes an agent read a text before it ends its turn."""
        return {"decision": "block", "reason": text}

    def answer(self, trigger: Trigger, text: str) -> Json:
        if trigger.event == "stop":
            return self.reminder(trigger, text)
        return self.context(trigger, text)


def dialect_of(client: str) -> Dialect | None:
    """None for a client that has no hooks."""
    return cast(Dialect | None, catalog.load(client, "hooks"))


def all_dialects() -> list[Dialect]:
    return catalog.load_all("hooks")


def names_with_hooks() -> list[str]:
    return [dialect.name for dialect in all_dialects()]


def without_leading_block(tag: str, text: str) -> str:
    """The text without a `<tag>…</tag>` at its very start."""
    _, closing, rest = text.partition(f"</{tag}>")
    return rest if closing and text.startswith(f"<{tag}>") else text


def end_of_transcript(payload: Json, size: int) -> bytes:
    """The last `size` bytes of the transcript that a payload names. Empty if there is none."""
    path = first_string(payload, "transcript_path")
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - size))
            return file.read(size)
    return b""
