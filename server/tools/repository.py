"""What a call observes of its caller's repository, ready for the event's body.

Each function gives None when there is nothing to look at: over HTTP, outside a git checkout,
without git, or when the time runs out. The call then goes on without it.
"""

import os
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from journal.code.records import KEY, Code, code_in
from journal.facts.work import WorkRecorded
from projections.systems.cycle import Ticket
from server.arguments import secrets
from server.call import Decision, Look
from server.callers.workspace import Workspace
from server.checkout import citations, status, work
from server.checkout.git import Git

RECORD_SECONDS = 2.0


def git_at(place: Workspace, seconds: float) -> Git | None:
    here = place.root and os.path.lexists(os.path.join(place.root, ".git"))
    return Git(place.root, seconds) if here else None


def opening(look: Look) -> Code | None:
    git = git_at(look.place, RECORD_SECONDS)
    return work.opening(git, secrets.looks_secret) if git else None


def closing(look: Look, ticket: Ticket, text: str, files: Sequence[str]) -> Code | None:
    """The ticket's work, and the citations of the learning that closes it."""
    git = git_at(look.place, RECORD_SECONDS)
    if git is None:
        return None
    # From another checkout, this one's changes would be taken for the ticket's.
    same = ticket.checkout == look.place.checkout
    opened = code_in(look.state.event(ticket.opened).body) if same else None
    done = work.closing(git, opened, secrets.looks_secret) if opened and opened.at else None
    return _cited(git, done, text, files)


def cite(look: Look, text: str, files: Sequence[str] = ()) -> Code | None:
    """The commit, the branch, and what a learning names that exists now."""
    git = git_at(look.place, RECORD_SECONDS)
    return _cited(git, None, text, files) if git else None


def _cited(git: Git, done: Code | None, text: str, files: Sequence[str]) -> Code | None:
    code = done or status.head(git)
    if code is None:
        return None
    changed = [each.path for each in code.changed if not each.deleted]
    return replace(code, cites=citations.cite(git, text, files, changed) or ())


def recorded(code: Code | None) -> Decision:
    """To add to the decision of the call that observed it."""
    if code is None:
        return Decision()
    facts = [WorkRecorded()] if code.changed or code.commits else []
    return Decision(facts, body={KEY: screened(code)})


def screened(value: object) -> Any:
    """As JSON values. A branch or a file can be named with a secret, or with bytes that are not
    UTF-8."""

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: each if key == "lines" else clean(each) for key, each in part.items()}
        if isinstance(part, list | tuple):
            return list(map(clean, part))
        if isinstance(part, str):
            return secrets.mask(part.encode(errors="backslashreplace").decode())[0]
        return part

    return clean(msgspec.to_builtins(value))
