"""What an agent session's shell commands changed, and so what a ticket tied to it may claim."""

import os
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from journal import limits
from journal.code import fingerprints
from journal.code.records import Code, FileChange
from projections.shown import sessions
from projections.state import State
from projections.systems import work as recorded
from projections.systems.cycle import Ticket
from server.checkout import changed_files
from server.checkout.git import Git
from server.checkout.session_files import SessionFiles
from server.checkout.turns import Turn, Turns
from server.pipeline.call import Look
from server.pipeline.stale import screened
from server.secrets import secrets


class _Known:
    """The files and lines of some records."""

    def __init__(self, codes: Iterable[Code]) -> None:
        self.files: dict[str, list[FileChange]] = defaultdict(list)
        self.commits: set[str] = set()
        for code in codes:
            self.commits.update(code.commits)
            for file in code.changed:
                self.files[screened(file.path)].append(file)

    def about(self, file: FileChange) -> list[FileChange]:
        """What the records say of a file, under its name or its former one."""
        names = (screened(name) for name in (file.path, file.was) if name)
        return [change for name in names for change in self.files.get(name, ())]


def _only(file: FileChange, others: list[FileChange], *, shared: bool) -> FileChange:
    """The file with only the lines that the others have too, or only those that they lack."""
    if file.lines is None or any(other.lines is None for other in others):
        return replace(file, lines=None)
    theirs = {line.text for other in others for line in fingerprints.unpack(other.lines)}
    kept = (line for line in fingerprints.unpack(file.lines) if (line.text in theirs) == shared)
    return replace(file, lines=fingerprints.pack(kept))


def of_turn(state: State, turn: Turn, seconds: float, until: float | None = None) -> Code | None:
    """What has changed in the turn and is not on record yet. None if git cannot say.

    With `until`, what was written after that time is left out.
    """
    git = Git(os.fsdecode(turn.root), seconds)
    if turn.opened is None:
        return None
    done = changed_files.closing(
        git, turn.opened, secrets.looks_secret, until=until, in_a_hurry=True
    )
    if done is None:
        return None
    records = {
        *recorded.edits_in(state, turn.checkout, turn.since),
        *recorded.records_of(state, turn.session, turn.since),
    }
    # The record of the turn before is appended just after this one began.
    in_this_turn = [record for record in records if record.since >= turn.since]
    known = _Known(recorded.code_of(state, record) for record in in_this_turn)
    changed = []
    for file in done.changed:
        others = known.about(file)
        rest = _only(file, others, shared=False)
        is_on_record = any(
            other.deleted == file.deleted and file.was in (None, other.was) for other in others
        )
        if rest.lines or not is_on_record:
            changed.append(rest)
    commits = tuple(commit for commit in done.commits if commit not in known.commits)
    return replace(done, changed=tuple(changed), commits=commits)


def of_ticket(look: Look, ticket: Ticket, checkout: str, done: Code) -> Code:
    """Of all that changed in a checkout while a ticket was open, the part that its sessions did.

    A ticket with no session has no better evidence, and keeps all of it.
    """
    state, turns = look.state, Turns(SessionFiles(look.store.folder))
    tied = sessions.of_ticket(state, ticket.id)
    if not tied:
        return done
    codes = []
    for session in tied:
        for record in recorded.records_of(state, session, ticket.opened):
            if record.checkout == checkout:
                codes.append(recorded.code_of(state, record))
        for turn, last_call in turns.marked(session):
            if turn.checkout == checkout:
                codes.append(of_turn(state, turn, limits.RECORD_SECONDS, last_call) or Code())
    known = _Known(codes)
    changed = [
        _only(file, theirs, shared=True) for file in done.changed if (theirs := known.about(file))
    ]
    return replace(
        done,
        at=done.at if all(code.at for code in codes) else None,
        changed=tuple(changed),
        more=min(done.more, sum(code.more for code in codes)),
        commits=tuple(commit for commit in done.commits if commit in known.commits),
    )
