"""The lines to review after a bad learning: those written by the runs that it reached."""

import os
from collections import defaultdict
from functools import cache

import msgspec

from cli.common.terminal import Failure
from cli.investigate.code import questions
from journal.code import fingerprints
from projections.audit.authorship import Authorship
from projections.audit.changes import Touched
from projections.state import State
from server.checkout import files
from server.checkout.changed_files import by_priority
from server.checkout.git import Git
from server.checkout.moves import Moves
from server.checkout.tree import Tree

_NEW_FILES = 1000


class Holding(msgspec.Struct, frozen=True, kw_only=True):
    """Lines of one file that one commit holds today."""

    commit: str | None
    """None if they are not committed."""
    subject: str
    path: str
    lines: list[int]
    tickets: list[str]
    sessions: list[str]


class Review(msgspec.Struct, frozen=True, kw_only=True):
    checkout: str
    commits: list[Holding]
    unchecked: list[str]
    """Files that are gone or not text, whose lines were not recorded, or that a limit left out."""


class _Finder:
    """Finds a file that was renamed where git cannot see it, as before a commit or a squash."""

    def __init__(self, git: Git, moves: Moves, authors: Authorship) -> None:
        self._git, self._authors = git, authors
        self._added_since, self._texts = cache(moves.added_since), cache(self._read)

    def of_path(self, path: str) -> str | None:
        """The new file that holds the most of its recorded lines, if that is half of them."""
        changes = self._authors.changes([path])
        wanted = {each.text for e in changes for each in fingerprints.unpack(e.file.lines)}
        if not wanted:
            return None
        new = self._added_since(min(each.opened_at for each in changes))[:_NEW_FILES]
        shared = {each: len(wanted & self._texts(each)) for each in new}
        likely = (each for each in new if 2 * shared[each] >= len(wanted))
        return max(likely, key=shared.__getitem__, default=None)

    def _read(self, path: str) -> set[int]:
        content = files.read(self._git.folder, path) if self._git.seconds_left else None
        lines = (content or b"").split(b"\n")
        return {*map(fingerprints.digest, lines), *map(fingerprints.exact, lines)}


def review(state: State, store: str | None, touched: list[Touched]) -> Review | None:
    """None outside a checkout of a project that they changed."""
    try:
        git = questions.checkout_at(os.curdir)
    except Failure:
        return None
    authors, moves = questions.authorship(state, store, git), Moves(Tree(git))
    here = [each for each in touched if each.project in authors.projects]
    if not here:
        return None
    reached = {id_ for each in here for id_ in each.tickets + each.sessions}
    found: list[Holding] = []
    unchecked = [each.path for each in here if each.unrecorded]
    traced = set()
    by_content = _Finder(git, moves, authors).of_path
    for path in by_priority(dict.fromkeys((each.path for each in here), 0)):
        if not git.seconds_left:
            unchecked.append(path)
            continue
        now = path
        if files.is_missing(git.folder, path):
            now = moves.of_path(path) or by_content(path) or path
        if now in traced:
            continue
        traced.add(now)
        try:
            blamed = questions.read(git, now)
        except Failure:
            unchecked.append(path)
            continue
        subjects = {each.id: each.subject for each in blamed.commits if each}
        held = defaultdict(list)
        for line in questions.lines_of(blamed, authors):
            if reached.intersection(
                line.tickets + line.earlier + line.sessions + line.earlier_sessions
            ):
                held[line.commit].append(line)
        found += [
            Holding(
                commit=commit,
                subject=subjects.get(commit or "", ""),
                path=now,
                lines=[line.number for line in lines],
                tickets=sorted(
                    {id_ for line in lines for id_ in line.tickets + line.earlier} & reached
                ),
                sessions=sorted(
                    {id_ for e in lines for id_ in e.sessions + e.earlier_sessions} & reached
                ),
            )
            for commit, lines in held.items()
        ]
    return Review(checkout=git.folder, commits=found, unchecked=sorted(set(unchecked)))
