"""Whether this user has asked for learning in the background, and what that has spent.

Both are in their state folder. A store can arrive with a clone, and must not name a command to run.
"""

import time

import msgspec
from msgspec.structs import replace

from journal import disk
from journal.location import state_folder

DAY_TOKENS = 50_000
_DAY_SECONDS = 24 * 60 * 60


class Consent(msgspec.Struct, frozen=True):
    command: str | None = None
    """Without one, each conversation goes to the provider that it went to."""


class Spending(msgspec.Struct, frozen=True):
    """It is not in the log, because the cap and the pause must hold when that cannot be written."""

    runs: tuple[tuple[float, int], ...] = ()
    """When each began, and its tokens."""
    paused_until: float = 0
    left_out: str = ""
    """What the last run could not place or send, for the doctor to say."""

    @property
    def tokens(self) -> int:
        return sum(tokens for _, tokens in self.runs)


def consent() -> Consent | None:
    """None unless it was clearly given."""
    try:
        return msgspec.json.decode((state_folder() / "learn.json").read_bytes(), type=Consent)
    except (OSError, msgspec.DecodeError):
        return None


def give(given: Consent) -> None:
    disk.replace(state_folder() / "learn.json", [msgspec.json.encode(given)])


def withdraw() -> None:
    (state_folder() / "learn.json").unlink(missing_ok=True)


def spending() -> Spending:
    """That of the last 24 hours."""
    try:
        kept = msgspec.json.decode(
            (state_folder() / "learn-spent.json").read_bytes(), type=Spending
        )
    except (FileNotFoundError, msgspec.DecodeError):
        return Spending()
    since = time.time() - _DAY_SECONDS
    return replace(kept, runs=tuple(run for run in kept.runs if run[0] > since))


def keep(spent: Spending) -> None:
    """Raises OSError."""
    disk.replace(state_folder() / "learn-spent.json", [msgspec.json.encode(spent)])
