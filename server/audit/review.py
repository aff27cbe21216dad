"""What to review after a bad learning: the files and lines written by the runs that it reached."""

import os
from collections import defaultdict
from functools import cache

import msgspec

from journal.code import fingerprints
from journal.store import Store
from projections.audit import changes
from projections.audit.blame import Line
from projections.audit.changes import Touched
from projections.audit.impact import Impact
from projections.state import State
from projections.systems.work import Run
from server.audit import lines
from server.audit.lines import Attribution
from server.checkout import files
from server.checkout.fingerprinting import by_priority
from server.checkout.history import Blamed
from server.checkout.moves import Moves
from server.checkout.tree import Tree
from server.refusal import Failure

_NEW_FILES = 1000


class Holding(msgspec.Struct, frozen=True, kw_only=True):
    """Lines of one file that one commit holds today."""

    commit: str | None
    """None if they are not committed."""
    subject: str
    path: str
    lines: list[int]
    runs: list[Run]


class Review(msgspec.Struct, frozen=True, kw_only=True):
    checkout: str
    commits: list[Holding]
    unchecked: list[str]
    """Files that are gone or not text, whose lines were not recorded, or that a limit left out."""


class Aftermath(msgspec.Struct, frozen=True, kw_only=True):
    """What the runs that an item reached then did to the code."""

    files: list[Touched]
    never_closed: list[Run]
    """Tickets whose changes are not on record at all."""
    incomplete: list[Run]
    """Runs some of whose changes are not."""
    review: Review | None
    """None outside a checkout of a project that they changed."""


def aftermath(state: State, store: Store, impact: Impact) -> Aftermath:
    shown_at = {reached.run: reached.seq for reached in impact.reached}
    touched = changes.touched_by(state, shown_at)
    return Aftermath(
        files=touched,
        never_closed=changes.never_closed_among(state, shown_at),
        incomplete=changes.incomplete_among(state, shown_at),
        review=_review(state, store, touched) if touched else None,
    )


def _review(state: State, store: Store, touched: list[Touched]) -> Review | None:
    try:
        git = lines.checkout_at(os.curdir)
    except Failure:
        return None
    attribution = Attribution(state, store, git)
    here = [file for file in touched if file.project in attribution.place.linked]
    if not here:
        return None
    reached = {run for file in here for run in file.runs}
    renames = _Renames(attribution)
    holdings: list[Holding] = []
    unchecked = {file.path for file in here if file.unrecorded}
    traced = set()
    for path in by_priority({file.path: 0 for file in here}):
        if not git.seconds_left:
            unchecked.add(path)
            continue
        today = renames.name_today(path)
        if today in traced:
            continue
        traced.add(today)
        try:
            holdings += _holdings(attribution, lines.read(git, today), reached)
        except Failure:
            unchecked.add(path)
    return Review(checkout=git.folder, commits=holdings, unchecked=sorted(unchecked))


def _holdings(attribution: Attribution, file: Blamed, reached: set[Run]) -> list[Holding]:
    """The file's lines that these runs wrote, by commit."""
    subjects = {commit.id: commit.subject for commit in file.commits if commit}
    by_commit: dict[str | None, list[Line]] = defaultdict(list)
    for line in attribution.lines_of(file):
        if reached.intersection(line.runs):
            by_commit[line.commit].append(line)
    return [
        Holding(
            commit=commit,
            subject=subjects.get(commit or "", ""),
            path=file.source.names[0],
            lines=[line.number for line in held],
            runs=sorted({run for line in held for run in line.runs} & reached),
        )
        for commit, held in by_commit.items()
    ]


class _Renames:
    """Finds a renamed file, also where git cannot see that, as before a commit or a squash."""

    def __init__(self, attribution: Attribution) -> None:
        self._git, self._authors = attribution.git, attribution.authors
        self._moves = Moves(Tree(self._git))
        self._added_since = cache(self._moves.added_since)
        self._digests_in = cache(self._read_digests)

    def name_today(self, path: str) -> str:
        if not files.is_missing(self._git.folder, path):
            return path
        return self._moves.of_path(path) or self._by_content(path) or path

    def _by_content(self, path: str) -> str | None:
        """The new file that holds the most of its recorded lines, if that is half of them."""
        recorded = self._authors.changes([path])
        wanted = {
            line.text for change in recorded for line in fingerprints.unpack(change.file.lines)
        }
        if not wanted:
            return None
        new_files = self._added_since(min(change.began_at for change in recorded))[:_NEW_FILES]
        shared = {name: len(wanted & self._digests_in(name)) for name in new_files}
        likely = [name for name in new_files if 2 * shared[name] >= len(wanted)]
        return max(likely, key=lambda name: shared[name], default=None)

    def _read_digests(self, path: str) -> set[int]:
        content = files.read(self._git.folder, path) if self._git.seconds_left else None
        texts = (content or b"").split(b"\n")
        return {*map(fingerprints.digest, texts), *map(fingerprints.exact, texts)}
