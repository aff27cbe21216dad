"""What was changed under a ticket or in a turn: one look when it opens, and one when it closes."""

import math
import os
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from msgspec.structs import replace

from journal.code import fingerprints
from journal.code.fingerprints import Fingerprint
from journal.code.records import Code, FileChange
from server.checkout import commits, files, merges, patches
from server.checkout.git import Git, decoded
from server.checkout.patches import Hunk, Patch
from server.checkout.status import Status, status

FILES = 1000
LINES = 5000
COMMITS = 50
_LONG_CHANGE, _BYTES_A_LINE = 50, 40
_READ_LINES, _LINE_BYTES = 30_000, 1000
_LINES_A_SECOND = 20_000  # What a slow machine screens and fingerprints.
_SECRET_FILE = re.compile(
    r"(?:^|/)(?:\.env(?:\.[^/]*)?|\.netrc|\.npmrc|\.pgpass|\.pypirc|credentials|id_[a-z0-9]+)$"
    r"|\.(?:env|key|pem|tfvars)$"
)
# A fingerprint can confirm a guess, so this is wider than what screening masks: any value that is
# given to a name like `password`, and any long run of letters and digits.
_SECRET_LINE = re.compile(
    rb"(?i:pass(?:word|wd|phrase)|secret|token|(?:api|access|private)[_-]?key)[\"']?\s*"
    rb"(?::\s*\w+\s*)?(?::=|=>|[:=])\s*(?:b?[\"'][^\"']{4}|[^\s\"'(){}\[\],;]{4,}\s*$)"
    rb"|(?<![A-Za-z0-9+])(?=[A-Za-z+]*+[0-9])[A-Za-z0-9+]{32}"
    rb"|^\W{0,20}[A-Za-z0-9+/]{40}"
)

IsSecret = Callable[[str], bool]


@dataclass
class _File:
    was: str | None = None
    deleted: bool = False
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(len(hunk.added) for hunk in self.hunks)


def opening(git: Git, is_secret: IsSecret, *, in_a_hurry: bool = False) -> Code | None:
    """The commit and branch, and what is changed already, which will not count as the ticket's.

    `in_a_hurry` holds the fingerprinting to git's time limit too, for a hook.
    """
    at = time.time()
    reflog = commits.entries_in_second(git, at)
    now = status(git)
    if now is None:
        return None
    tracked = _first(git.folder, now.tracked, FILES)
    untracked = _first(git.folder, now.untracked, FILES - len(tracked))
    found = patches.uncommitted(git, now.commit, tracked, untracked)
    if found is None:
        return None
    listed = _recorded(_by_file(found), {}, is_secret, git if in_a_hurry else None)
    listed = tuple(replace(each, stamp=_stamp(git.folder, each.path)) for each in listed)
    more = len(now.tracked) + len(now.untracked) - len(tracked) - len(untracked)
    return Code(now.commit, now.branch, at, reflog, uncommitted=listed, more=more)


def closing(
    git: Git,
    opened: Code,
    is_secret: IsSecret,
    *,
    until: float | None = None,
    in_a_hurry: bool = False,
) -> Code | None:
    """The commits made here since `opened`, and the files that they and the working tree change.

    With `until`, a commit that was made later is left out, and so is a file that was written later.
    """
    now = status(git)
    made = commits.made_since(git, opened, now.commit) if now else None
    if now is None or made is None:
        return None
    before = {each.path: each for each in opened.uncommitted}
    untouched = _untouched(git.folder, opened, before)
    untracked = [path for path in now.untracked if not untouched(path)]
    dirty = patches.uncommitted(git, now.commit, now.tracked, _first(git.folder, untracked, FILES))
    if dirty is None:
        return None
    found = _by_file(merges.own_work(git, made, dirty))
    if made.reset and opened.commit:
        found = _still_changed(git, opened.commit, now, found)
    for path in before.keys() - found.keys() if now.commit == opened.commit else ():
        found[path] = _File(deleted=files.is_missing(git.folder, path))  # A change was undone.
    if until:
        found = {path: file for path, file in found.items() if _written(git.folder, path) <= until}
        made.commits = [each for each in made.commits if made.times.get(each, 0) <= until]
    paths = by_priority({path: file.size for path, file in found.items() if not untouched(path)})
    kept = {path: found[path] for path in paths[:FILES]}
    before = _with_renamed(git.folder, before, kept)
    return Code(
        now.commit,
        now.branch,
        opened.at,
        changed=_recorded(kept, before, is_secret, git if in_a_hurry else None),
        more=len(paths[FILES:]) + len(untracked[FILES:]),
        commits=tuple(made.commits[-COMMITS:]),
    )


def edited(git: Git, found: list[Patch], is_secret: IsSecret) -> Code:
    """What an edit tool reported. A file that git ignores is left out, as it is from a look."""
    at, changed = time.time(), _by_file(found)
    options = ("-z", "--cached", "--others", "--exclude-standard")
    listed = git.run("ls-files", *options, paths=patches.if_few(list(changed))) if changed else b""
    if listed is None:  # Any of them may be ignored, and hold secrets.
        return Code(at=at, changed=tuple(FileChange(path, lines=None) for path in changed)[:FILES])
    seen = set(decoded(listed).split("\0"))
    paths = by_priority({p: file.size for p, file in changed.items() if p in seen or file.deleted})
    kept = {path: changed[path] for path in paths[:FILES]}
    return Code(at=at, changed=_recorded(kept, {}, is_secret, git), more=len(paths[FILES:]))


def _written(root: str, path: str) -> float:
    """When a file last changed. For a deleted one, when the nearest folder above it did."""
    while path and files.is_missing(root, path):
        path = path.rpartition("/")[0]
    found = files.info(root, path) if path else os.stat(root)
    return found.st_mtime if found else math.inf


def by_priority(lines: Mapping[str, int]) -> list[str]:
    """These files, given with their numbers of lines, in the order in which limits keep them.

    Generated files come in large numbers or are long. So at each level, the folder with the least
    change comes first, and within a folder the smallest change.
    """
    totals: Counter[str] = Counter()
    folders = {
        path: list(accumulate(f"{step}/" for step in path.split("/")[:-1])) for path in lines
    }
    for path, count in lines.items():
        for folder in folders[path]:
            totals[folder] += 1 + min(count, _LONG_CHANGE)
    return sorted(lines, key=lambda path: [*map(totals.__getitem__, folders[path]), lines[path]])


def _first(root: str, paths: list[str], most: int) -> list[str]:
    """Those to read, of files that are not read yet, so their sizes stand in for their lines."""
    if len(paths) <= most:
        return paths
    likely = by_priority(dict.fromkeys(paths, 0))[: 10 * most]
    sizes = {path: found.st_size if (found := files.info(root, path)) else 0 for path in likely}
    return by_priority({path: size // _BYTES_A_LINE for path, size in sizes.items()})[:most]


def _with_renamed(
    root: str, before: dict[str, FileChange], found: dict[str, _File]
) -> dict[str, FileChange]:
    """Git cannot follow a file that was never committed, so its lines may be in any other."""
    gone = (each for path, each in before.items() if files.is_missing(root, path))
    lines = fingerprints.pack(line for each in gone for line in fingerprints.unpack(each.lines))
    others = (path for path, file in found.items() if file.was not in before)
    return {path: FileChange(path, lines=lines) for path in others} | before


def _untouched(root: str, opened: Code, before: dict[str, FileChange]) -> Callable[[str], bool]:
    def test(path: str) -> bool:
        if path in before:
            return before[path].stamp == _stamp(root, path)
        # The opening had too many changed files to list, so go by the file's time.
        found = files.info(root, path) if opened.more else None
        return found is not None and found.st_mtime < (opened.at or 0)

    return test


def _stamp(root: str, path: str) -> str:
    """Its size and a checksum, which is too short to confirm a guess at the file's text."""
    found, content = files.info(root, path), files.read(root, path)
    if found is None:
        return ""
    check = found.st_mtime_ns if content is None else zlib.crc32(content) & 0xFFFF
    return f"{found.st_size}:{check:x}"


def _by_file(found: Iterable[Patch]) -> dict[str, _File]:
    """Patches in the order they were made, gathered under each file's last name."""
    gathered: dict[str, _File] = {}
    for patch in found:
        file = gathered.pop(patch.was or patch.path, None) or _File()
        file.was = file.was or patch.was
        file.deleted = patch.deleted
        file.hunks = [] if patch.deleted else file.hunks + patch.hunks
        gathered[patch.path] = file
    return gathered


def _still_changed(git: Git, base: str, now: Status, found: dict[str, _File]) -> dict[str, _File]:
    """A reset can discard the ticket's commits, or put earlier work into a new one."""
    tracked = [*found, *(file.was for file in found.values() if file.was)]
    untracked = [path for path in now.untracked if path in found]
    net = _by_file(patches.uncommitted(git, base, tracked, untracked) or ())
    for path, file in net.items():
        own = found.get(path, _File()).hunks
        written = {hunk.lines[index] for hunk in own for index in hunk.added}
        for hunk in file.hunks:
            hunk.added = [index for index in hunk.added if hunk.lines[index] in written]
    return {path: file for path, file in net.items() if path in found}


def _recorded(
    found: dict[str, _File],
    before: dict[str, FileChange],
    is_secret: IsSecret,
    timed_by: Git | None,
) -> tuple[FileChange, ...]:
    listed, room, unread = [], LINES, _READ_LINES
    for path in by_priority({path: file.size for path, file in found.items()}):
        file = found[path]
        earlier = before.get(path) or before.get(file.was or "") or FileChange(path)
        lines = None
        length = sum(len(hunk.lines) for hunk in file.hunks)
        if timed_by:
            unread = min(unread, int(timed_by.seconds_left * _LINES_A_SECOND))
        if earlier.lines is not None and length <= unread and not _SECRET_FILE.search(path):
            unread -= length
            prints = [each for hunk in file.hunks for each in _added(hunk, is_secret)]
            prints = _without(prints, _earlier(earlier, file))
            if len(prints) <= room:
                lines, room = fingerprints.pack(prints), room - len(prints)
        listed.append(FileChange(path, file.was, file.deleted, lines))
    return tuple(sorted(listed, key=lambda each: each.path))


def _added(hunk: Hunk, is_secret: IsSecret) -> list[Fingerprint]:
    """A line that looks like a secret counts as blank, so it leaves no trace in its neighbours."""
    lines = [b"" if len(line) > _LINE_BYTES else line for line in hunk.lines]
    suspect = is_secret(b"\n".join(lines).decode(errors="replace"))
    for index, line in enumerate(lines):
        if _SECRET_LINE.search(line) or (suspect and is_secret(line.decode(errors="replace"))):
            lines[index] = b""
    prints = fingerprints.of_lines(lines)
    # A line in which only a formatter's punctuation changed is still its writer's.
    removed = {fingerprints.digest(line): fingerprints.exact(line) for line in hunk.removed}
    return [
        prints[index]
        for index in hunk.added
        if not fingerprints.is_trivial(lines[index])
        and removed.get(prints[index].text) in (None, fingerprints.exact(lines[index]))
    ]


def _earlier(earlier: FileChange, file: _File) -> list[Fingerprint]:
    """The lines that were there at the opening, which 0.2.0 may have recorded."""
    prints = fingerprints.unpack(earlier.lines)
    lines = (line for hunk in file.hunks for line in hunk.lines) if prints else ()
    now = {fingerprints.exact(line): fingerprints.digest(line) for line in lines}
    return [each._replace(text=now.get(each.text, each.text)) for each in prints]


def _without(prints: list[Fingerprint], earlier: list[Fingerprint]) -> list[Fingerprint]:
    """Each earlier line cancels one with the same text, preferably with the same neighbours."""
    left = Counter(prints) - Counter(earlier)
    unmatched = Counter(each.text for each in (Counter(earlier) - Counter(prints)).elements())
    kept = []
    for each in prints:
        left[each] -= 1
        if left[each] >= 0:
            unmatched[each.text] -= 1
            if unmatched[each.text] < 0:
                kept.append(each)
    return kept
