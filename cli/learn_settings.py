"""Whether this user has asked for learning in the background, and what it has to tell them.

Both are in their state folder. A store can arrive with a clone, and must not name a command to run.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_state_path

from journal import disk

DAY_TOKENS = 50_000


class Consent(msgspec.Struct, frozen=True):
    command: str | None = None
    """Without one, each client's transcripts go to that client."""


def folder() -> Path:
    return user_state_path("reasoning-journal", appauthor=False)


def consent() -> Consent | None:
    """None unless it was clearly given."""
    try:
        return msgspec.json.decode((folder() / "learn.json").read_bytes(), type=Consent)
    except (OSError, msgspec.DecodeError):
        return None


def give(given: Consent) -> None:
    disk.replace(folder() / "learn.json", [msgspec.json.encode(given)])


def withdraw() -> None:
    (folder() / "learn.json").unlink(missing_ok=True)


def leave_news(text: str) -> None:
    disk.replace(folder() / f"learned-{os.urandom(8).hex()}.txt", [text.encode()])


def take_news() -> list[str]:
    """Each is given once, even to hooks that run together."""
    taken = []
    for path in folder().glob("learned-*.txt"):
        with suppress(OSError):
            text = path.read_text("utf-8", "replace")
            path.unlink()
            taken.append(text)
    return taken
