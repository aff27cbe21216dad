"""Git's patches as data, and the changes that are not yet committed."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from server.checkout import files
from server.checkout.git import Git, decoded

OPTIONS = ("--patch", "--unified=3", "--ignore-all-space", "--find-renames", "--raw", "--no-color")
Lines = dict[bytes, None]
"""Distinct lines in their order, stripped."""
_SIMILAR = 0.5
_COMMIT = re.compile(rb"[0-9a-f]{40,64}")
_HUNK = re.compile(rb"@@ -\d+(?:,\d+)? \+(\d+)")


@dataclass
class Hunk:
    start: int
    """The number of its first line in the new file."""
    lines: list[bytes] = field(default_factory=list)
    """As the new file has them."""
    added: list[int] = field(default_factory=list)
    """Indexes into `lines`."""
    removed: list[bytes] = field(default_factory=list)


@dataclass
class Patch:
    path: str
    was: str | None = None
    deleted: bool = False
    hunks: list[Hunk] = field(default_factory=list)
    commit: str | None = None
    """None if the output named none."""


def parse(output: bytes) -> list[Patch]:
    """The patches of one commit or several, each of which lists its files before their hunks."""
    patches: list[Patch] = []
    named: dict[str, Patch] = {}
    patch, hunk, commit = Patch(""), None, None
    for line in output.split(b"\n"):
        sign = line[:1]
        if hunk and sign in (b"+", b" ", b""):
            if sign == b"+":
                hunk.added.append(len(hunk.lines))
            hunk.lines.append(line[1:])
        elif hunk and sign == b"-":
            hunk.removed.append(line[1:])
        elif header := _HUNK.match(line):
            hunk = Hunk(int(header[1]))
            patch.hunks.append(hunk)
        elif sign != b"\\":  # Which begins "\ No newline at end of file".
            hunk = None
            if sign == b":":
                patches.append(_listed(line, commit))
                named[patches[-1].path] = patches[-1]
            elif _COMMIT.fullmatch(line):
                commit = line.decode()
            elif line.startswith((b"--- ", b"+++ ")) and line[4:] != b"/dev/null":
                patch = named.get(unquoted(line[4:].removesuffix(b"\t"))[2:], Patch(""))
    return patches


def reported(text: str) -> Hunk:
    """A hunk that a tool reported. As with `OPTIONS`, a change of white space adds no line."""
    hunk = Hunk(1)
    lines = text.encode(errors="replace").split(b"\n")
    hunk.removed = [line[1:] for line in lines if line[:1] == b"-"]
    unmatched = Counter(b"".join(line.split()) for line in hunk.removed)
    for line in lines:
        if line[:1] == b"+":
            bare = b"".join(line[1:].split())
            unmatched[bare] -= 1
            if unmatched[bare] < 0:
                hunk.added.append(len(hunk.lines))
        if line[:1] in (b"+", b" "):
            hunk.lines.append(line[1:])
    return hunk


def _listed(line: bytes, commit: str | None) -> Patch:
    """A patch with no hunks yet, from a line of `--raw`."""
    about, *paths = line.split(b"\t")
    status = about.split()[-1][:1]
    was = unquoted(paths[0]) if status == b"R" else None
    return Patch(unquoted(paths[-1]), was, status == b"D", commit=commit)


def unquoted(path: bytes) -> str:
    """A path as text, without the C quoting that git gives one with a quote or a control code."""
    return decoded(codecs.escape_decode(path[1:-1])[0] if path.startswith(b'"') else path)


def if_few(paths: Sequence[str]) -> Sequence[str]:
    """The paths if a command line can hold them, else none, which makes git look at every file."""
    return paths if sum(map(len, paths)) < 20_000 else ()


def uncommitted(
    git: Git, commit: str | None, tracked: Sequence[str], untracked: Sequence[str]
) -> list[Patch] | None:
    """How these files differ from `commit`. A file that was moved without git counts as renamed."""
    patches = []
    if commit is None:
        untracked = [*tracked, *untracked]
    elif tracked:
        output = _against(git, commit, tracked)
        if output is None:
            return None
        listed = set(tracked)
        patches = [patch for patch in parse(output) if patch.path in listed]
    lost = {patch.path: _removed(patch) for patch in patches if patch.deleted}
    for path in untracked:
        if not git.seconds_left:
            return None
        patches.append(_new_file(git.folder, path, lost))
    return [patch for patch in patches if not patch.deleted or patch.path in lost]


def _against(git: Git, commit: str, paths: Sequence[str]) -> bytes | None:
    """The patch of at least these files.

    `diff-index` is given no path: one near the start of the index can take it quadratic time.
    """
    if git.run("diff-index", "--cached", "--name-only", "--no-renames", names=[commit]) == b"":
        return git.run("diff-files", *OPTIONS, paths=if_few(paths))
    return git.run("diff-index", *OPTIONS, names=[commit])


def _removed(patch: Patch) -> Lines:
    stripped = (line.strip() for hunk in patch.hunks for line in hunk.removed)
    return dict.fromkeys(filter(None, stripped))


def _new_file(root: str, path: str, lost: dict[str, Lines]) -> Patch:
    """The patch of an untracked file. `lost` has the lines of each file that was deleted.

    If the file is one of those under a new name, that one is taken out of `lost`.
    """
    content = files.read(root, path)
    if not content or files.is_binary(content):
        return Patch(path)
    lines = content.split(b"\n")
    held = {line.strip() for line in lines} - {b""} if lost else set()
    was = _most_similar(held, lost)
    before = lost.pop(was) if was else {}
    added = [n for n, line in enumerate(lines) if line.strip() and line.strip() not in before]
    removed = [line for line in before if line not in held]
    return Patch(path, was, hunks=[Hunk(1, lines, added, removed)])


def _most_similar(held: set[bytes], lost: dict[str, Lines]) -> str | None:
    """The deleted file that has the most in common with these lines, if that is enough."""

    def similarity(path: str) -> float:
        return len(held & lost[path].keys()) / max(len(held), len(lost[path]), 1)

    best = max(lost, key=similarity, default=None)
    return best if best is not None and similarity(best) >= _SIMILAR else None
