"""Checking a learning's citations against a checkout as it is now.

A citation that holds costs one look at its file. Git is asked only about those that do not.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import TypeVar

from journal.code.records import OTHER_FILES, Citation, Code, Stale
from server.checkout import files, names, usage
from server.checkout.git import Git, decoded
from server.checkout.moves import Moves, is_rename

K = TypeVar("K")
_READ_FILES = 2000
_MASKED = re.compile(r"\*{6}|\[masked:")


def check(git: Git, cited: Mapping[K, Code]) -> dict[K, list[Stale]]:
    """What is stale, for each learning that has any. What cannot be checked counts as true."""
    commits = {each: code.commit for code in cited.values() for each in code.cites}
    doubted = _doubted(git, commits)
    moves = Moves(git)
    verdicts = {each: _of_path(each.path, moves) for each in doubted if each.kind == "path"}
    groups = defaultdict(list)
    for each in doubted:
        if each.kind != "path":
            # If every file that had it is known, only those changed since can have it now.
            groups[commits[each] if len(each.also) < OTHER_FILES else None].append(each)
    for commit, group in groups.items():
        found = _usage(git, group, commit, moves)
        for each in group:
            if found and (verdict := _of_name(git, each, found[each.name], moves)):
                verdicts[each] = verdict
    stale = {key: _told(code.cites, verdicts) for key, code in cited.items()}
    return {key: some for key, some in stale.items() if some}


def _usage(
    git: Git, group: list[Citation], commit: str | None, moves: Moves
) -> dict[str, usage.Usage] | None:
    wanted = {each.name for each in group}
    homes = sorted({path for each in group for path in (each.path, *each.also)})
    changed = moves.changed_since(commit, homes) if commit else None
    if changed is None or len(changed) > _READ_FILES:
        return usage.anywhere(git, wanted)
    return usage.in_files(git, wanted, sorted(set(changed)))


def _doubted(git: Git, citations: Iterable[Citation]) -> list[Citation]:
    read = cache(partial(files.read, git.folder))

    def fails(citation: Citation, path: str) -> bool:
        if _MASKED.search(path + citation.name):
            return False
        if files.is_missing(git.folder, path):
            return True
        content = read(path) if citation.kind != "path" else None
        return content is not None and not _holds(citation, content)

    doubted = []
    for each in citations:
        if not git.seconds_left:
            return []
        if all(fails(each, path) for path in (each.path, *each.also)):
            doubted.append(each)
    if not doubted:
        return []
    # This also shows that git works here. A sparse checkout lacks files that the branch has.
    listed = git.run("ls-files", "-z", "-t", paths=sorted({each.path for each in doubted}))
    if listed is None:
        return []
    sparse = "\0" + decoded(listed)
    return [
        each
        for each in doubted
        if f"\0S {each.path}\0" not in sparse and f"\0S {each.path}/" not in sparse
    ]


def _holds(citation: Citation, content: bytes) -> bool:
    name = citation.name
    return any(
        citation.kind == "mention" or name in {*names.defined_by(line), names.assigned_by(line)}
        for line in names.lines_with(name, content)
    )


def _of_path(path: str, moves: Moves) -> Stale:
    went = moves.of_path(path)
    if went is None:
        return Stale(path, "gone")
    return Stale(path, "renamed" if is_rename(path, went) else "moved", went)


def _of_name(git: Git, citation: Citation, now: usage.Usage, moves: Moves) -> Stale | None:
    name, home = citation.name, citation.path
    if citation.kind == "mention":
        return None if now.mentioned else Stale(name, "gone")
    if now.defined and citation.also:
        return None
    if files.is_missing(git.folder, home):
        home = moves.of_path(home) or home
    if now.defined:
        places = [home] if home in now.defined else now.defined
        return Stale(name, "moved", places[0] if len(places) == 1 else None)
    other = moves.of_name(name, home)
    if other and _holds(Citation("definition", home, other), files.read(git.folder, home) or b""):
        return Stale(name, "renamed", other)
    return Stale(name, "gone")


def _told(citations: Sequence[Citation], verdicts: Mapping[Citation, Stale]) -> list[Stale]:
    """An identifier that only went along with its file is not told apart from it."""
    found = {each: verdicts[each] for each in citations if each in verdicts}
    went = {(each.path, stale.to) for each, stale in found.items() if each.kind == "path"}
    return [
        stale
        for each, stale in found.items()
        if each.kind == "path" or stale.change != "moved" or (each.path, stale.to) not in went
    ]
