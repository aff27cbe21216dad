"""What was changed in a checkout under a ticket, for the event's body.

Each function gives None when there is nothing to look at: over HTTP, outside a git checkout,
without git, or when the time runs out. The call then goes on without it.
"""

from journal import limits
from journal.code.records import Code, FileChange, code_in
from journal.facts.cycle import WorkRecorded
from projections.systems.cycle import Ticket
from server.arguments import secrets
from server.learnings.citing import git_of, notes
from server.pipeline.call import Decision, Look


def opening(look: Look) -> Code | None:
    if (git := git_of(look, limits.RECORD_SECONDS)) is None:
        return None
    from server.checkout import changed_files

    return changed_files.opening(git, secrets.looks_secret)


def work_of(look: Look, ticket: Ticket | None) -> Code | None:
    """What has been changed under an open ticket so far."""
    # From another checkout, this one's changes would be taken for the ticket's.
    if not (ticket and ticket.is_open and ticket.checkout == look.place.checkout):
        return None
    git, opened = git_of(look, limits.RECORD_SECONDS), code_in(look.state.event(ticket.opened).body)
    if git is None or opened is None:
        return None
    from server.checkout import changed_files
    from server.tools import session_work

    done = changed_files.closing(git, opened, secrets.looks_secret)
    return session_work.of_ticket(look, ticket, done) if done else None


def paths_only(done: Code | None) -> Code | None:
    """The work so far without its lines, for a learning that is written before the close."""
    if done is None:
        return None
    changed = tuple(FileChange(file.path) for file in done.changed if not file.deleted)
    few = len(changed) + done.more <= limits.CHANGED_FILES
    return Code(done.commit, done.branch, changed=changed if few else ())


def closed_with(code: Code | None) -> Decision:
    worked = code and (code.changed or code.commits)
    return Decision([WorkRecorded()] if worked else [], notes(code))
