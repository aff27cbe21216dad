"""A call or a command that is not carried out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `journal --help` does not wait for the facts to load.
    from journal.line import CallOutcome


class Failure(Exception):
    """Ends a command before any call, with exit status 1. The message has the cause and the fix."""


class Refusal(Exception):
    """A rule forbids the call. The message names the cause and the call that fixes it."""

    outcome: "CallOutcome" = "refused"

    def __init__(self, code: str, message: str, *, ticket: str | None = None) -> None:
        """`ticket` is the one to record the attempt under, if the call has none yet."""
        super().__init__(message)
        self.code = code
        self.ticket = ticket
        self.notes: list[str] = []


class Invalid(Refusal):
    """The arguments cannot be understood."""

    outcome: "CallOutcome" = "invalid"

    def __init__(self, message: str, code: str = "invalid_arguments") -> None:
        super().__init__(code, message)


class TooLarge(Invalid):
    """The call is past a limit, so its size is journalled and its content is not."""

    def __init__(self, message: str, size: int) -> None:
        super().__init__(message, "too_large")
        self.size = size


def excerpt(text: str, width: int = 80) -> str:
    """The start of a text on one line, to quote in a message."""
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width and len(text) <= 4 * width else f"{line[: width - 1]}…"
