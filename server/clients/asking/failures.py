"""Why a model gave no answer, in words that name the fix."""

import re
from typing import Literal

from server.secrets import secrets
from server.text.display import CUT, ends
from server.text.quoting import quoted

Cause = Literal["missing", "too_old", "logged_out", "timed_out", "refused", "failed"]
NOTHING_WAS_SPENT: tuple[Cause, ...] = ("missing", "too_old", "logged_out")
_SHOWN_CHARACTERS = 300
_LOGGED_OUT = re.compile(
    r"not logged in|/login|\b401\b|unauthori[sz]ed|unauthenticated|auth method|authenticat"
    r"|authori[sz]ation error|api[ _-]?key|(?:sign|log) in again|missing environment variable",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"usage polic|content.(?:polic|filter)|safety|prohibited", re.IGNORECASE)


class ModelError(Exception):
    """No answer came. Its text quotes what the program printed, so store only `summary`."""

    def __init__(self, cause: Cause, problem: str, fix: str, printed: str = "") -> None:
        shown = f": {quoted(secrets.mask(printed)[0], _SHOWN_CHARACTERS)}" if printed else ""
        super().__init__(f"{problem}{shown}. {fix}")
        self.cause = cause
        self.summary = f"{problem}. {fix}"


def refusal(program: str, printed: str) -> ModelError:
    problem = f"The model behind `{program}` refused the request"
    return ModelError("refused", problem, "Name another model with --with.", printed)


def failure(
    program: str, status: int, printed: str, log_in: str = "Log in or set its key, then try again."
) -> ModelError:
    """The error for a program that failed, judged by the start and the end of what it printed."""
    # Masked before it is cut, since a secret's name or start may be in the part that goes.
    printed = ends(secrets.mask(printed)[0], _SHOWN_CHARACTERS - len(CUT))
    if _REFUSED.search(printed):
        return refusal(program, printed)
    if _LOGGED_OUT.search(printed):
        return ModelError("logged_out", f"`{program}` is not logged in", log_in, printed)
    return ModelError(
        "failed",
        f"`{program}` failed with exit status {status}",
        "Check that it is up to date and answers when you run it, or name another with --with.",
        printed,
    )
