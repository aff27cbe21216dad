"""The lines to review after a bad learning: those that the tickets it reached wrote."""

import os
from collections import defaultdict

import msgspec

from cli.audit.code import questions
from cli.terminal import Failure
from projections.audit.changes import Touched
from projections.state import State
from server.checkout import files
from server.checkout.moves import Moves

FILES = 200


class Holding(msgspec.Struct, frozen=True, kw_only=True):
    """Lines of one file that one commit holds today."""

    commit: str | None
    """None if they are not committed."""
    subject: str
    path: str
    lines: list[int]
    tickets: list[str]


class Review(msgspec.Struct, frozen=True, kw_only=True):
    checkout: str
    commits: list[Holding]
    unchecked: list[str]
    """Files that are gone or not text, whose lines were not recorded, or that a limit left out."""


def review(state: State, store: str | None, touched: list[Touched]) -> Review | None:
    """None outside a checkout of a project that they changed."""
    try:
        git = questions.checkout_at(os.curdir)
    except Failure:
        return None
    authors, moves = questions.authorship(state, store, git), Moves(git)
    here = [each for each in touched if each.project in authors.projects]
    if not here:
        return None
    reached = {id_ for each in here for id_ in each.tickets}
    found: list[Holding] = []
    unchecked = [each.path for each in here[FILES:]] + [e.path for e in here if e.unrecorded]
    traced = set()
    for path in (each.path for each in here[:FILES]):
        now = (moves.of_path(path) if files.is_missing(git.folder, path) else None) or path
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
            if reached.intersection(line.tickets + line.earlier):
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
            )
            for commit, lines in held.items()
        ]
    return Review(checkout=git.folder, commits=found, unchecked=sorted(set(unchecked)))
