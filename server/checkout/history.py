"""What git knows of a file's lines, and of a commit's."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from projections.audit.authorship import Source
from server.checkout import patches
from server.checkout.git import Git

_HEADER = re.compile(rb"([0-9a-f]{40,64}) \d+ \d+")


@dataclass
class Commit:
    id: str
    time: float = math.inf
    subject: str = ""


class Span(NamedTuple):
    """The commits that `tip` has and `base` lacks, as in a pull request. Both are commits' ids."""

    base: str
    tip: str


@dataclass(frozen=True)
class Blamed:
    source: Source
    commits: list[Commit | None]
    """For each line. None if it is not committed."""


def blamed(git: Git, path: str, span: Span | None = None) -> Blamed | None:
    """The working file, or the file at a span's end, with only the span's lines dated.

    A change of white space alone leaves a line with its earlier commit.
    """
    revisions = [span.tip, f"^{span.base}"] if span else []
    output = git.run("blame", "--porcelain", "-w", "--root", names=revisions, paths=[path])
    if output is None:
        return None
    known: dict[bytes, Commit] = {}
    before_the_span = set()
    names, lines, commits, commit = [path], [], [], Commit("")
    for line in output.split(b"\n"):
        key, _, value = line.partition(b" ")
        if line.startswith(b"\t"):
            lines.append(line[1:])
            commits.append(commit if commit.id.strip("0") else None)
        elif _HEADER.match(line):
            commit = known.setdefault(key, Commit(key.decode()))
        elif key == b"committer-time":
            commit.time = int(value)
        elif key == b"summary":
            commit.subject = value.decode(errors="replace")
        elif key == b"boundary" and span:
            before_the_span.add(commit.id)
        elif key == b"filename":
            names.append(patches.unquoted(value))
        elif key == b"previous":
            names.append(patches.unquoted(value.partition(b" ")[2]))

    def time_of(commit: Commit | None) -> float:
        if commit is None:
            return math.inf
        return 0 if commit.id in before_the_span else commit.time

    return Blamed(Source(list(dict.fromkeys(names)), lines, list(map(time_of, commits))), commits)


def uncommitted(path: str, content: bytes) -> Blamed:
    """A file that git does not have yet."""
    lines = content.removesuffix(b"\n").split(b"\n") if content else []
    return Blamed(Source([path], lines, [math.inf] * len(lines)), [None] * len(lines))


def commit_named(git: Git, revision: str) -> Commit | None:
    id_ = git.text("rev-parse", "--verify", "--quiet", names=[revision])
    commits = _log(git, 1, [f"{id_}^{{commit}}"]) if id_ else None
    return commits[0] if commits else None


def commits_in(git: Git, span: Span, most: int) -> list[Commit] | None:
    """Newest first."""
    return _log(git, most, [span.tip, f"^{span.base}"])


def _log(git: Git, most: int, revisions: list[str]) -> list[Commit] | None:
    output = git.run("log", f"--max-count={most}", "-z", "--format=%H %ct %s", names=revisions)
    if output is None:
        return None
    rows = (row.split(" ", 2) for row in output.decode(errors="replace").split("\0") if row)
    return [Commit(id_, int(time), subject) for id_, time, subject in rows]


def paths_added_to(git: Git, span: Span) -> list[str] | None:
    """The text files that have new lines at a span's end, since it branched off."""
    fork = git.text("merge-base", names=[span.base, span.tip])
    names = [fork or span.base, span.tip]
    output = git.run("diff-tree", *patches.OPTIONS, "--unified=0", "-r", names=names)
    if output is None:
        return None
    changed = patches.parse(output)
    return [patch.path for patch in changed if any(hunk.added for hunk in patch.hunks)]


def added_by(git: Git, commit: Commit) -> list[Blamed] | None:
    """Each file that it changed, against its first parent. Only the added lines are dated."""
    parent = git.text("rev-parse", "--verify", "--quiet", names=[f"{commit.id}^"])
    names = [parent, commit.id] if parent else [commit.id]
    output = git.run("diff-tree", *patches.OPTIONS, "-r", "--root", names=names)
    if output is None:
        return None
    changed = []
    for patch in patches.parse(output):
        lines: list[bytes] = []
        times: list[float] = []
        for hunk in patch.hunks:
            # What lies between hunks is left blank, so that lines keep their numbers.
            lines += [b""] * (hunk.start - 1 - len(lines))
            times += [0] * (len(lines) + len(hunk.lines) - len(times))
            for index in hunk.added:
                times[len(lines) + index] = commit.time
            lines += hunk.lines
        source = Source([patch.path, patch.was] if patch.was else [patch.path], lines, times)
        changed.append(Blamed(source, [commit] * len(lines)))
    return changed
