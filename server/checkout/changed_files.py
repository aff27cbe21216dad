"""What was changed under a ticket or in a turn: one look when it opens, and one when it closes."""

import math
import os
import time
import zlib

from msgspec.structs import replace

from journal.code import fingerprints
from journal.code.records import Code, FileChange
from server.checkout import commits, files, merges, patches
from server.checkout.fingerprinting import Changed, IsSecret, by_file, by_priority, recorded
from server.checkout.git import Git, decoded
from server.checkout.patches import Patch
from server.checkout.status import GitStatus, status

FILES = 1000
COMMITS = 50
_BYTES_A_LINE = 40


def opening(git: Git, is_secret: IsSecret, *, in_a_hurry: bool = False) -> Code | None:
    """The commit and branch, and what is changed already, which will not count as the ticket's.

    `in_a_hurry` holds the fingerprinting to git's time limit too, for a hook.
    """
    at = time.time()
    reflog = commits.entries_in_second(git, at)
    now = status(git)
    if now is None:
        return None
    tracked = _worth_reading(git.folder, now.tracked, FILES)
    untracked = _worth_reading(git.folder, now.untracked, FILES - len(tracked))
    dirty = patches.uncommitted(git, now.commit, tracked, untracked)
    if dirty is None:
        return None
    listed = recorded(by_file(dirty), {}, is_secret, git if in_a_hurry else None)
    stamped = tuple(replace(file, stamp=_stamp(git.folder, file.path)) for file in listed)
    more = len(now.tracked) + len(now.untracked) - len(tracked) - len(untracked)
    stashes = merges.stashes(git)
    return Code(now.commit, now.branch, at, reflog, uncommitted=stamped, more=more, stashes=stashes)


def opening_of_a_later_worktree(git: Git, opened: Code) -> Code | None:
    """What to look back to in a worktree that was made after `opened`, a look at another checkout.

    None for any other checkout, in which nothing tells old changes from new.
    """
    added_at = git.added_at
    if added_at is None or opened.at is None or added_at < opened.at:
        return None
    commit = commits.first_checked_out(git) or opened.commit
    return replace(opened, commit=commit, reflog=0, more=0)


def closing(
    git: Git,
    opened: Code,
    is_secret: IsSecret,
    *,
    until: float | None = None,
    in_a_hurry: bool = False,
    undone_too: bool = True,
) -> Code | None:
    """The commits made here since `opened`, and the files that they and the working tree change.

    With `until`, a commit that was made later is left out, and so is a file that was written later.
    With `undone_too`, a file that was changed at the opening and is so no longer is listed.
    """
    root, now = git.folder, status(git)
    made = commits.made_since(git, opened, now.commit) if now else None
    if now is None or made is None:
        return None
    before = {file.path: file for file in opened.uncommitted}

    def is_touched(path: str) -> bool:
        return not _is_as_it_was(root, path, opened, before.get(path))

    untracked = list(filter(is_touched, now.untracked))
    dirty = patches.uncommitted(
        git, now.commit, now.tracked, _worth_reading(root, untracked, FILES)
    )
    if dirty is None:
        return None
    changed = by_file(merges.own_work(git, made, dirty, opened.stashes))
    if made.reset and opened.commit:
        changed = _still_changed(git, opened.commit, now, changed)
    if undone_too and now.commit == opened.commit:
        for path in before.keys() - changed.keys():  # An earlier change to it was undone.
            changed[path] = Changed(deleted=files.is_missing(root, path))
    if until:
        changed = {path: file for path, file in changed.items() if _written(root, path) <= until}
        made.commits = [commit for commit in made.commits if made.times.get(commit, 0) <= until]
    paths = by_priority({path: file.size for path, file in changed.items() if is_touched(path)})
    kept = {path: changed[path] for path in paths[:FILES]}
    earlier = _with_renamed(root, before, kept)
    return Code(
        now.commit,
        now.branch,
        opened.at,
        changed=recorded(kept, earlier, is_secret, git if in_a_hurry else None),
        more=len(paths[FILES:]) + len(untracked[FILES:]),
        commits=tuple(made.commits[-COMMITS:]),
    )


def edited(git: Git, reported: list[Patch], is_secret: IsSecret) -> Code:
    """What an edit tool reported. A file that git ignores is left out, as it is from a look."""
    at, changed = time.time(), by_file(reported)
    if not changed:
        return Code(at=at)
    options = ("-z", "--cached", "--others", "--exclude-standard")
    listed = git.run("ls-files", *options, paths=patches.if_few(list(changed)))
    if listed is None:  # Any of them may be ignored, and hold secrets.
        return Code(at=at, changed=tuple(FileChange(path, lines=None) for path in changed)[:FILES])
    not_ignored = set(decoded(listed).split("\0"))
    paths = by_priority(
        {path: file.size for path, file in changed.items() if path in not_ignored or file.deleted}
    )
    kept = {path: changed[path] for path in paths[:FILES]}
    return Code(at=at, changed=recorded(kept, {}, is_secret, git), more=len(paths[FILES:]))


def _written(root: str, path: str) -> float:
    """When a file last changed. For a deleted one, when the nearest folder above it did."""
    while path and files.is_missing(root, path):
        path = path.rpartition("/")[0]
    entry = files.info(root, path) if path else os.stat(root)
    return entry.st_mtime if entry else math.inf


def _worth_reading(root: str, paths: list[str], most: int) -> list[str]:
    """The first `most` files by priority. They are not read yet, so a size stands for the lines."""
    if len(paths) <= most:
        return paths
    lines = {}
    for path in by_priority(dict.fromkeys(paths, 0))[: 10 * most]:
        entry = files.info(root, path)
        lines[path] = entry.st_size // _BYTES_A_LINE if entry else 0
    return by_priority(lines)[:most]


def _with_renamed(
    root: str, before: dict[str, FileChange], changed: dict[str, Changed]
) -> dict[str, FileChange]:
    """`before`, and for each other changed file the lines of the uncommitted files that are gone.

    Git cannot follow a file that was never committed, so its lines may be in any other.
    """
    gone = [file for path, file in before.items() if files.is_missing(root, path)]
    lines = fingerprints.pack(line for file in gone for line in fingerprints.unpack(file.lines))
    others = [path for path, file in changed.items() if file.was not in before]
    return {path: FileChange(path, lines=lines) for path in others} | before


def _is_as_it_was(root: str, path: str, opened: Code, listed: FileChange | None) -> bool:
    """Whether a file is known not to have changed since the opening, which may have `listed` it."""
    if listed:
        return listed.stamp == _stamp(root, path)
    if not opened.more:
        return False
    # The opening had too many changed files to list, so go by the file's time.
    entry = files.info(root, path)
    return entry is not None and entry.st_mtime < (opened.at or 0)


def _stamp(root: str, path: str) -> str:
    """Its size and a checksum, which is too short to confirm a guess at the file's text."""
    entry, content = files.info(root, path), files.read(root, path)
    if entry is None:
        return ""
    check = entry.st_mtime_ns if content is None else zlib.crc32(content) & 0xFFFF
    return f"{entry.st_size}:{check:x}"


def _still_changed(
    git: Git, base: str, now: GitStatus, changed: dict[str, Changed]
) -> dict[str, Changed]:
    """The part of these changes by which the working tree still differs from the commit `base`.

    A reset can discard the ticket's commits, or put earlier work into a new one.
    """
    tracked = [*changed, *(file.was for file in changed.values() if file.was)]
    untracked = [path for path in now.untracked if path in changed]
    net = by_file(patches.uncommitted(git, base, tracked, untracked) or ())
    still = {path: file for path, file in net.items() if path in changed}
    for path, file in still.items():
        written = {hunk.lines[index] for hunk in changed[path].hunks for index in hunk.added}
        for hunk in file.hunks:
            hunk.added = [index for index in hunk.added if hunk.lines[index] in written]
    return still
