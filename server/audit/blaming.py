"""Who is behind a file's lines, or a commit's."""

import os
import re
import time
from dataclasses import dataclass

from journal.store import Store
from projections.audit import blame
from projections.audit.authorship import Source
from projections.audit.blame import Blame
from projections.audit.changes import never_closed_at
from projections.state import State
from projections.systems.work import Run
from server.audit.lines import Attribution, checkout_at, read
from server.checkout import history
from server.checkout.git import Git
from server.checkout.history import Blamed, Commit
from server.refusal import Failure
from server.text.display import counted

_TARGET = re.compile(r"(.+?):([0-9]{1,9})(?:[-,]([0-9]{1,9}))?", re.DOTALL)


@dataclass(frozen=True)
class File:
    git: Git
    path: str
    blamed: Blamed
    asked: slice | None
    """The lines that were asked about. None for the whole file."""
    tracked: bool

    @classmethod
    def named(cls, target: str) -> "File":
        """From FILE, FILE:LINE or FILE:LINE-LINE. Raises `Failure`, with the cause."""
        parts = None if os.path.lexists(target) else _TARGET.fullmatch(target)
        name = parts[1] if parts else target
        if not os.path.isfile(name):
            what = "is a folder" if os.path.isdir(name) else "does not exist"
            raise Failure(f"{name!r} {what}. Give FILE, FILE:LINE or FILE:LINE-LINE.")
        real = os.path.realpath(name)
        git = checkout_at(os.path.dirname(real))
        path = os.path.relpath(real, git.folder).replace(os.sep, "/")
        blamed = read(git, path)
        asked = _range(parts, path, len(blamed.commits)) if parts else None
        return cls(git, path, blamed, asked, bool(git.run("ls-files", paths=[path])))


def _range(parts: re.Match[str], path: str, length: int) -> slice:
    first, last = int(parts[2]), int(parts[3] or parts[2])
    if not 0 < first <= last:
        raise Failure("Lines are numbered from 1, and a range gives its first line first.")
    if last > length:
        raise Failure(f"{path} has {counted(length, 'line')}, so there is no line {last}.")
    return slice(first - 1, last)


def of_file(state: State, store: Store, file: File, limit: int | None) -> Blame:
    attribution, source = Attribution(state, store, file.git), file.blamed.source
    changes = attribution.authors.changes(source.names)
    lines = attribution.lines_of(file.blamed)
    if not (file.tracked or changes or any(line.writers for line in lines)):
        raise Failure(
            f"Git does not know {file.path}, and no session or closed ticket wrote it. "
            "It is new or ignored."
        )
    if file.asked:
        lines = lines[file.asked]
    unrecorded = [change.record.run for change in changes if change.file.lines is None]
    unknown = [source.committed[line.number - 1] for line in lines if line.basis == "none"]
    unrecorded += _never_closed(attribution, unknown)
    others = [] if file.asked else [change.record.run for change in changes]
    return blame.blame(state, lines, others, unrecorded, limit)


@dataclass(frozen=True)
class Revision:
    git: Git
    commit: Commit
    sources: list[Source]

    @classmethod
    def named(cls, revision: str) -> "Revision":
        """In the current folder's checkout. Raises `Failure`, with the cause."""
        git = checkout_at(os.curdir)
        commit = history.commit_named(git, revision)
        if commit is None:
            raise Failure(f"{revision!r} is not a commit of {git.folder}. `git log` lists them.")
        sources = history.added_by(git, commit)
        if sources is None:
            raise Failure(f"Git cannot show {commit.id[:12]}. A partial clone may lack its files.")
        return cls(git, commit, sources)


def of_revision(state: State, store: Store, revision: Revision, limit: int | None) -> Blame:
    attribution, commit = Attribution(state, store, revision.git), revision.commit
    lines = [
        blame.line(source.names[0], index, source.lines[index], commit.id, credit)
        for source in revision.sources
        for index, credit in enumerate(attribution.authors.credits(source))
        if source.committed[index]
    ]
    makers = attribution.authors.makers(commit.id)
    return blame.blame(state, lines, makers, _never_closed(attribution, [commit.time]), limit)


def _never_closed(attribution: Attribution, committed: list[float]) -> list[Run]:
    """The tickets with no record that may have written lines committed at these times."""
    until_now = [min(moment, time.time()) for moment in committed]
    return never_closed_at(attribution.state, attribution.place.checkout, until_now)
