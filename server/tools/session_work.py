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
from server.arguments import secrets
from server.checkout import changed_files
from server.checkout.git import Git
from server.checkout.session_files import SessionFiles
from server.checkout.turns import Turn, Turns
from server.pipeline.call import Look
from server.pipeline.stale import screened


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
        names = (screened(name) for name in (file.path, file.was) if name)
        return [each for name in names for each in self.files.get(name, ())]


def _only(file: FileChange, others: list[FileChange], *, shared: bool) -> FileChange:
    """With those of its lines that the others have too, or those that they lack."""
    if file.lines is None or any(each.lines is None for each in others):
        return replace(file, lines=None)
    texts = {line.text for each in others for line in fingerprints.unpack(each.lines)}
    kept = (each for each in fingerprints.unpack(file.lines) if (each.text in texts) == shared)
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
    known = _Known(recorded.code_of(state, each) for each in records if each.since >= turn.since)
    changed = []
    for file in done.changed:
        others = known.about(file)
        rest = _only(file, others, shared=False)
        same = any(each.deleted == file.deleted and file.was in (None, each.was) for each in others)
        if rest.lines or not same:
            changed.append(rest)
    commits = tuple(each for each in done.commits if each not in known.commits)
    return replace(done, changed=tuple(changed), commits=commits)


def of_ticket(look: Look, ticket: Ticket, done: Code) -> Code:
    """Of all that changed in the checkout while a ticket was open, the part that its sessions did.

    A ticket with no session has no better evidence, and keeps all of it.
    """
    state, turns = look.state, Turns(SessionFiles(look.store.folder))
    tied = sessions.of_ticket(state, ticket.id)
    if not tied:
        return done
    codes = []
    for session in tied:
        records = recorded.records_of(state, session, ticket.opened)
        codes += [recorded.code_of(state, e) for e in records if e.checkout == ticket.checkout]
        for turn, last_call in turns.marked(session):
            if turn.checkout == ticket.checkout:
                codes.append(of_turn(state, turn, limits.RECORD_SECONDS, last_call) or Code())
    known = _Known(codes)
    found = ((file, known.about(file)) for file in done.changed)
    return replace(
        done,
        at=done.at if all(each.at for each in codes) else None,
        changed=tuple(_only(file, others, shared=True) for file, others in found if others),
        more=min(done.more, sum(each.more for each in codes)),
        commits=tuple(each for each in done.commits if each in known.commits),
    )
