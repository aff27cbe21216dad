"""Who is behind the lines of a file, of a commit or of a range of commits."""

import os
import re
import time
from dataclasses import dataclass
from typing import NamedTuple

from journal.store import Store
from projections.audit import blame
from projections.audit.blame import Blame
from projections.audit.changes import never_closed_at
from projections.state import State
from projections.systems.work import Run
from server.audit.asked import Asked, Transcripts
from server.audit.lines import SECONDS, Attribution, checkout_at, read
from server.checkout import history
from server.checkout.git import Git
from server.checkout.history import Blamed, Commit, Span
from server.refusal import Failure
from server.text.display import counted

_TARGET = re.compile(r"(.+?):([0-9]{1,9})(?:[-,]([0-9]{1,9}))?", re.DOTALL)
_RANGE = re.compile(r"(.*?)\.{2,3}(.*)")
_COMMITS = 1000


class Explained(NamedTuple):
    blame: Blame
    asked: dict[Run, Asked]
    """For each of its authors."""


def _explained(state: State, answer: Blame) -> Explained:
    transcripts = Transcripts()
    asked = {
        author.run: transcripts.for_lines(state, author, answer.lines) for author in answer.authors
    }
    return Explained(answer, asked)


@dataclass(frozen=True)
class BlamedFile:
    git: Git
    path: str
    blamed: Blamed
    asked: slice | None
    """The lines that were asked about. None for the whole file."""
    tracked: bool

    @classmethod
    def named(cls, target: str) -> "BlamedFile":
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


def of_file(state: State, store: Store, file: BlamedFile, limit: int | None) -> Explained:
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
    names = {file.path: source.names}
    return _explained(state, blame.blame(state, lines, names, others, unrecorded, limit))


@dataclass(frozen=True)
class Revision:
    git: Git
    commits: list[Commit]
    """Newest first."""
    files: list[Blamed]
    """Only the lines that it added are dated."""
    is_a_range: bool

    @classmethod
    def named(cls, name: str) -> "Revision":
        """REV or BASE..TIP, in the current folder's checkout. Raises `Failure`, with the cause."""
        git = checkout_at(os.curdir)
        ends = _RANGE.fullmatch(name)
        if ends and not history.commit_named(git, name):  # As `:/fix ...` may be.
            base, tip = (_commit(git, end or "HEAD").id for end in ends.groups())
            return cls._of_span(git, name, Span(base, tip))
        commit = _commit(git, name)
        files = history.added_by(git, commit)
        if files is None:
            raise _cannot_show(git, commit.id[:12])
        return cls(git, [commit], files, is_a_range=False)

    @classmethod
    def _of_span(cls, git: Git, name: str, span: Span) -> "Revision":
        commits = history.commits_in(git, span, _COMMITS + 1)
        if commits == []:
            raise Failure(f"{name!r} holds no commit. Give the base first, as in main..HEAD.")
        if commits and len(commits) > _COMMITS:
            raise Failure(f"{name!r} holds over {_COMMITS:,} commits. Give a shorter range.")
        paths = history.paths_added_to(git, span)
        if commits is None or paths is None:
            raise _cannot_show(git, repr(name))
        files = []
        for path in paths:
            if (file := history.blamed(git, path, span)) is None:
                raise _cannot_show(git, f"{path} in {name!r}")
            files.append(file)
        return cls(git, commits, files, is_a_range=True)


def _commit(git: Git, name: str) -> Commit:
    commit = history.commit_named(git, name)
    if commit is None:
        raise Failure(f"{name!r} is not a commit of {git.folder}. `git log` lists them.")
    return commit


def _cannot_show(git: Git, what: str) -> Failure:
    if not git.seconds_left:
        return Failure(f"Git did not show {what} within {SECONDS} s. Ask about fewer commits.")
    return Failure(f"Git cannot show {what}. A partial clone may lack its files.")


def of_revision(state: State, store: Store, revision: Revision, limit: int | None) -> Explained:
    attribution = Attribution(state, store, revision.git)
    lines = [
        line
        for file in revision.files
        for line in attribution.lines_of(file)
        if file.source.committed[line.number - 1]
    ]
    names = {file.source.names[0]: file.source.names for file in revision.files}
    makers = [run for commit in revision.commits for run in attribution.authors.makers(commit.id)]
    unrecorded = _never_closed(attribution, [commit.time for commit in revision.commits])
    return _explained(state, blame.blame(state, lines, names, makers, unrecorded, limit))


def _never_closed(attribution: Attribution, committed: list[float]) -> list[Run]:
    """The tickets with no record that may have written lines committed at these times."""
    until_now = [min(moment, time.time()) for moment in committed]
    return never_closed_at(attribution.state, attribution.place.checkout, until_now)
