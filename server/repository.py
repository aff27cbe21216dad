"""What a call observes of its caller's repository, for the event's body.

Each function gives None when there is nothing to look at: over HTTP, outside a git checkout,
without git, or when the time runs out. The call then goes on without it.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from journal import limits
from journal.code.records import KEY, Code, FileChange, code_in
from journal.facts.cycle import WorkRecorded
from projections.systems.cycle import Ticket
from server.arguments import secrets
from server.call import Decision, Look
from server.checkout.git import Git
from server.stale import in_checkout, screened

_UNCITED = (
    "Git could not search this checkout in time for the code that this learning names, so the "
    "learning may not be flagged when that code changes. Naming the file in `files` avoids that."
)


def _git(look: Look, seconds: float) -> Git | None:
    return Git(look.place.root, seconds) if in_checkout(look.place) else None


def opening(look: Look) -> Code | None:
    if (git := _git(look, limits.RECORD_SECONDS)) is None:
        return None
    from server.checkout import work

    return work.opening(git, secrets.looks_secret)


def work_of(look: Look, ticket: Ticket | None) -> Code | None:
    """What has been changed under an open ticket so far."""
    # From another checkout, this one's changes would be taken for the ticket's.
    if not (ticket and ticket.is_open and ticket.checkout == look.place.checkout):
        return None
    git, opened = _git(look, limits.RECORD_SECONDS), code_in(look.state.event(ticket.opened).body)
    if git is None or opened is None:
        return None
    from server import session_work
    from server.checkout import work

    done = work.closing(git, opened, secrets.looks_secret)
    return session_work.of_ticket(look, ticket, done) if done else None


def paths_only(done: Code | None) -> Code | None:
    """For a learning written before the close, which is what records the lines."""
    if done is None:
        return None
    changed = tuple(FileChange(each.path) for each in done.changed if not each.deleted)
    few = len(changed) + done.more <= limits.CHANGED_FILES
    return Code(done.commit, done.branch, changed=changed if few else ())


def cite(look: Look, text: str, files: Sequence[str], done: Code | None = None) -> Code | None:
    """Adds what a learning names that exists now to `done`, or to the commit and branch."""
    if (git := _git(look, limits.CITE_SECONDS)) is None:
        return None
    from server.checkout import citations, status

    code = done or status.head(git)
    if code is None:
        return None if git.seconds_left else Code(uncited=True)
    changed = [each.path for each in code.changed if not each.deleted]
    cited = citations.cite(git, text, files, changed)
    return replace(code, cites=cited.found, uncited=not cited.complete)


def notes(code: Code | None) -> list[str]:
    """For the reply to the call that wrote a learning."""
    return [_UNCITED] if code and code.uncited else []


def body(code: Code | None) -> dict[str, object]:
    return {KEY: screened(code)} if code else {}


def closed_with(code: Code | None) -> Decision:
    worked = code and (code.changed or code.commits)
    return Decision([WorkRecorded()] if worked else [], notes(code))
