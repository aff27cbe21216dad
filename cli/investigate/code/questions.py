"""Putting what git knows of some lines together with what the journal knows."""

import os
import re
import time
from dataclasses import dataclass

from cli.common import access
from cli.common.terminal import Failure, counted
from projections.audit import blame, runs
from projections.audit.authorship import Authorship, Source
from projections.audit.blame import Blame, Line
from projections.audit.changes import unseen_at
from projections.audit.runs import Run
from projections.state import State
from server.callers import folders
from server.checkout import files, history
from server.checkout.git import Git, program
from server.checkout.history import Blamed, Commit

SECONDS = 30
_TARGET = re.compile(r"(.+?):([0-9]{1,9})(?:[-,]([0-9]{1,9}))?", re.DOTALL)


def checkout_at(folder: str) -> Git:
    """Raises `Failure`, with the cause."""
    if program() is None:
        raise Failure("This needs git, which is not on PATH. `journal why TICKET` works without.")
    found = folders.find(os.path.abspath(folder))
    if found is None or not os.path.exists(os.path.join(found.checkout, ".git")):
        raise Failure(f"{os.path.abspath(folder)} is not in a git checkout. Run this in one.")
    git = Git(found.checkout, SECONDS)
    if git.run("rev-parse", "--git-dir") is None:
        raise Failure(f"Git cannot read {git.folder}. `git status` there will say why.")
    return git


def authorship(state: State, store: str | None, git: Git) -> Authorship:
    projects = access.workspace_in(state, git.folder, store).linked
    return Authorship(state, projects, lambda path: not files.is_missing(git.folder, path))


def read(git: Git, path: str) -> Blamed:
    """Raises `Failure`, with the cause."""
    content = files.read(git.folder, path)
    if content is None or files.is_binary(content):
        raise Failure(
            f"{path} is binary or UTF-16, over {files.FILE_BYTES // 2**20} MB, or git's own, so "
            "no lines of it are recorded. `journal why --commit` may name its ticket."
        )
    if found := history.blamed(git, path):
        return found
    if git.run("ls-tree", names=["HEAD"], paths=[path]):
        raise Failure(
            f"Git could not trace {path}. In a partial clone, run `git blame` on it once, which "
            "fetches its history."
        )
    if not git.seconds_left:
        raise Failure(f"Git did not trace {path} within {SECONDS} s. Try `git gc`.")
    return history.uncommitted(path, content)


def lines_of(blamed: Blamed, authors: Authorship) -> list[Line]:
    source = blamed.source
    rows = zip(source.lines, blamed.commits, authors.credits(source), strict=True)
    return [
        blame.line(source.names[0], index, text, commit.id if commit else None, credit)
        for index, (text, commit, credit) in enumerate(rows)
    ]


@dataclass(frozen=True)
class File:
    git: Git
    path: str
    blamed: Blamed
    asked: slice | None
    tracked: bool

    @classmethod
    def named(cls, target: str) -> "File":
        parts = None if os.path.lexists(target) else _TARGET.fullmatch(target)
        given = parts[1] if parts else target
        if not os.path.isfile(given):
            what = "is a folder" if os.path.isdir(given) else "does not exist"
            raise Failure(f"{given!r} {what}. Give FILE, FILE:LINE or FILE:LINE-LINE.")
        real = os.path.realpath(given)
        git = checkout_at(os.path.dirname(real))
        path = os.path.relpath(real, git.folder).replace(os.sep, "/")
        blamed = read(git, path)
        asked = _range(parts, path, len(blamed.commits)) if parts else None
        return cls(git, path, blamed, asked, bool(git.run("ls-files", paths=[path])))


def _unseen(state: State, store: str | None, git: Git, committed: list[float]) -> list[Run]:
    until_now = [min(each, time.time()) for each in committed]
    checkout = access.workspace_in(state, git.folder, store).checkout
    return [Run("ticket", each.id) for each in unseen_at(state, checkout, until_now)]


def _range(parts: re.Match[str], path: str, length: int) -> slice:
    first, last = int(parts[2]), int(parts[3] or parts[2])
    if not 0 < first <= last:
        raise Failure("Lines are numbered from 1, and a range gives its first line first.")
    if last > length:
        raise Failure(f"{path} has {counted(length, 'line')}, so there is no line {last}.")
    return slice(first - 1, last)


def of_file(state: State, store: str | None, file: File, limit: int | None) -> Blame:
    authors = authorship(state, store, file.git)
    changes = authors.changes(file.blamed.source.names)
    lines = lines_of(file.blamed, authors)
    if not (file.tracked or changes or any(each.tickets or each.sessions for each in lines)):
        raise Failure(
            f"Git does not know {file.path}, and no session or closed ticket wrote it. "
            "It is new or ignored."
        )
    lines = lines[file.asked or slice(None)]
    unrecorded = [runs.of_record(each.record) for each in changes if each.file.lines is None]
    times = [file.blamed.source.committed[e.number - 1] for e in lines if e.basis == "none"]
    unrecorded += _unseen(state, store, file.git, times)
    others = [] if file.asked else [each.record for each in changes]
    return blame.blame(state, lines, others, unrecorded, limit)


@dataclass(frozen=True)
class Revision:
    git: Git
    commit: Commit
    sources: list[Source]

    @classmethod
    def named(cls, revision: str) -> "Revision":
        git = checkout_at(os.curdir)
        commit = history.commit_named(git, revision)
        if commit is None:
            raise Failure(f"{revision!r} is not a commit of {git.folder}. `git log` lists them.")
        sources = history.added_by(git, commit)
        if sources is None:
            raise Failure(f"Git cannot show {commit.id[:12]}. A partial clone may lack its files.")
        return cls(git, commit, sources)


def of_commit(state: State, store: str | None, revision: Revision, limit: int | None) -> Blame:
    authors, commit = authorship(state, store, revision.git), revision.commit.id
    lines = [
        blame.line(source.names[0], index, source.lines[index], commit, credit)
        for source in revision.sources
        for index, credit in enumerate(authors.credits(source))
        if source.committed[index]
    ]
    unseen = _unseen(state, store, revision.git, [revision.commit.time])
    return blame.blame(state, lines, authors.makers(commit), unseen, limit)
