"""What was changed in a checkout under a ticket, for the event's body.

Each function gives None when there is nothing to look at: over HTTP, outside a git checkout,
without git, or when the time runs out. The call then goes on without it.
"""

from msgspec.structs import replace

from journal import limits
from journal.code import fingerprints
from journal.code.records import Code, FileChange, code_in
from journal.facts.cycle import WorkRecorded
from projections.state import text_in
from projections.systems.cycle import Ticket
from server.callers import folders
from server.checkout.git import Git
from server.learnings.citing import git_of, notes
from server.pipeline.call import Decision, Look
from server.secrets import secrets


def opening(look: Look) -> Code | None:
    if (git := git_of(look, limits.RECORD_SECONDS)) is None:
        return None
    from server.checkout import changed_files

    return changed_files.opening(git, secrets.looks_secret)


def work_of(look: Look, ticket: Ticket | None) -> Code | None:
    """What has been changed under an open ticket so far."""
    if not (ticket and ticket.is_open):
        return None
    git, opened = git_of(look, limits.RECORD_SECONDS), code_in(look.state.event(ticket.opened).body)
    if git is None or opened is None:
        return None
    if ticket.checkout == look.place.checkout:
        return _in_checkout(look, ticket, git, opened, look.place.checkout)
    return _with_a_later_worktree(look, ticket, git, opened)


def _in_checkout(look: Look, ticket: Ticket, git: Git, opened: Code, checkout: str) -> Code | None:
    from server.checkout import changed_files
    from server.tools import session_work

    is_where_it_opened = checkout == ticket.checkout
    done = changed_files.closing(git, opened, secrets.looks_secret, undone_too=is_where_it_opened)
    return session_work.of_ticket(look, ticket, checkout, done) if done else None


def _with_a_later_worktree(look: Look, ticket: Ticket, git: Git, opened: Code) -> Code | None:
    """The work in the caller's worktree, if that is newer than the ticket, and where it opened.

    In any other checkout, older changes would be taken for the ticket's.
    """
    from server.checkout import changed_files

    began = changed_files.opening_of_a_later_worktree(git, opened)
    body = look.state.event(ticket.opened).body
    first = folders.find(text_in(body, "checkout") or text_in(body, "project"))
    here = folders.find(git.folder)
    if not (began and first and here and first.git == here.git):
        return None
    done = _in_checkout(look, ticket, git, began, look.place.checkout)
    first_git = Git(first.checkout, git.seconds_left)
    earlier = _in_checkout(look, ticket, first_git, opened, ticket.checkout or "")
    if done is None or earlier is None:
        return replace(done, at=None) if done else None
    return _together(earlier, done)


def _together(earlier: Code, later: Code) -> Code:
    files = {file.path: file for file in earlier.changed}
    for file in later.changed:
        if other := files.get(file.path):
            both = [*fingerprints.unpack(other.lines), *fingerprints.unpack(file.lines)]
            is_known = other.lines is not None and file.lines is not None
            file = replace(file, lines=fingerprints.pack(both) if is_known else None)
        files[file.path] = file
    return replace(
        later,
        at=earlier.at and later.at,
        changed=tuple(files[path] for path in sorted(files)),
        more=earlier.more + later.more,
        commits=tuple(dict.fromkeys(earlier.commits + later.commits)),
    )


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
