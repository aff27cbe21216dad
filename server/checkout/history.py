"""What git knows of a file's lines, and of a commit's."""

import math
import re
from dataclasses import dataclass

from projections.audit.authorship import Source
from server.checkout import patches
from server.checkout.git import Git

_HEADER = re.compile(rb"([0-9a-f]{40,64}) \d+ \d+")


@dataclass
class Commit:
    id: str
    time: float = math.inf
    subject: str = ""


@dataclass(frozen=True)
class Blamed:
    source: Source
    commits: list[Commit | None]
    """For each line. None if it is not committed."""


def blamed(git: Git, path: str) -> Blamed | None:
    """The working file. A change of white space alone leaves a line with its earlier commit."""
    output = git.run("blame", "--porcelain", "-w", paths=[path])
    if output is None:
        return None
    known: dict[bytes, Commit] = {}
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
        elif key in (b"filename", b"previous"):
            names.append(patches.unquoted(value if key == b"filename" else value.split(b" ", 1)[1]))
    times = [each.time if each else math.inf for each in commits]
    return Blamed(Source(list(dict.fromkeys(names)), lines, times), commits)


def uncommitted(path: str, content: bytes) -> Blamed:
    """A file that git does not have yet."""
    lines = content.removesuffix(b"\n").split(b"\n") if content else []
    return Blamed(Source([path], lines, [math.inf] * len(lines)), [None] * len(lines))


def commit_named(git: Git, revision: str) -> Commit | None:
    id_ = git.text("rev-parse", "--verify", "--quiet", names=[revision])
    options = ("--max-count=1", "--format=%H %ct %s")
    found = git.run("log", *options, names=[f"{id_}^{{commit}}"]) if id_ else None
    if not found:
        return None
    id_, time, subject = found.decode(errors="replace").removesuffix("\n").split(" ", 2)
    return Commit(id_, int(time), subject)


def added_by(git: Git, commit: Commit) -> list[Source] | None:
    """Each file that it changed, against its first parent. Only the added lines are dated."""
    parent = git.text("rev-parse", "--verify", "--quiet", names=[f"{commit.id}^"])
    names = [parent, commit.id] if parent else [commit.id]
    output = git.run("diff-tree", *patches.OPTIONS, "-r", "--root", names=names)
    if output is None:
        return None
    found = []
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
        found.append(Source([patch.path, *filter(None, [patch.was])], lines, times))
    return found
