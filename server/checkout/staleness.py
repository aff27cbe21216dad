"""Checking a learning's citations against a checkout as it is now.

A citation that holds costs one look at its file, which has no time limit. Git is asked where the
others went. If it cannot say in time, they are reported as `missing`.
"""

import re
from functools import cache

from journal.code.records import OTHER_FILES, Citation, Code, Stale
from server.checkout import names, usage
from server.checkout.git import Git
from server.checkout.moves import HOPS, Moves, is_rename
from server.checkout.tree import Tree
from server.checkout.usage import Usage

_READ_FILES = 2000
_MASKED = re.compile(r"\*{6}|\[masked:|\\udc")


class Checker:
    """For one call: it caches what it has seen."""

    def __init__(self, git: Git) -> None:
        self._tree = Tree(git)
        self._moves = Moves(self._tree)
        self._read = cache(self._tree.read)
        self._has_left = cache(self._left_its_files)
        self._traced = cache(self._trace)

    def is_stale(self, code: Code) -> bool:
        """Whether `stale` would find anything. Where it can, it does not ask where things went."""
        left = list(filter(self._has_left, code.cites))
        if any(citation.kind != "mention" and not citation.also for citation in left):
            return True
        return any(self._traced(citation, code.commit) for citation in left)

    def stale(self, code: Code) -> list[Stale]:
        """What became of each citation that fails, less names that only moved with their file."""
        failed: dict[Citation, Stale] = {}
        for citation in filter(self._has_left, code.cites):
            if stale := self._traced(citation, code.commit):
                failed[citation] = stale
        moves = {(cited.path, stale.to) for cited, stale in failed.items() if cited.kind == "path"}
        return [
            stale
            for cited, stale in failed.items()
            if cited.kind == "path"
            or stale.change != "moved"
            or (cited.path, stale.to) not in moves
        ]

    def _left_its_files(self, citation: Citation) -> bool:
        """Whether it has gone for good from every file that had it. A masked one cannot be told."""
        paths = (citation.path, *citation.also)
        if any(map(_MASKED.search, (citation.name, *paths))):
            return False
        left = all(self._left(citation, path) for path in paths)
        return left and not any(self._will_return(citation, path) for path in paths)

    def _left(self, citation: Citation, path: str) -> bool:
        if self._tree.is_missing(path):
            return True
        content = self._read(path) if citation.kind != "path" else None
        return content is not None and not _holds(citation, content)

    def _will_return(self, citation: Citation, path: str) -> bool:
        """Whether only a rebase or a bisect in progress has taken it away."""
        if (commit := self._tree.returning_in(path)) is None:
            return False
        if citation.kind == "path":
            return bool(self._tree.git.run("ls-tree", names=[commit], paths=[path]))
        return _holds(citation, self._tree.read_at(commit, path) or b"")

    def _trace(self, citation: Citation, commit: str | None) -> Stale | None:
        """Where a citation went that has left its files. None if it holds after all."""
        if citation.kind == "path":
            path, went = citation.path, self._moves.of_path(citation.path)
            if went is None:
                return Stale(path, "gone" if self._tree.git.seconds_left else "missing")
            return Stale(path, "renamed" if is_rename(path, went) else "moved", went)
        # If every file that had it is known, only those changed since can have it now.
        since = commit if len(citation.also) < OTHER_FILES else None
        places = self._places(citation.name, since, defined=citation.kind == "definition")
        if places is None:
            return Stale(citation.name, "missing")
        if citation.kind == "mention":
            return None if places else Stale(citation.name, "gone")
        if places and citation.also:
            return None
        return self._of_definition(citation, commit, places)

    def _places(self, name: str, since: str | None, *, defined: bool) -> list[str] | None:
        """The files that define it, or that mention it. None if git cannot say."""

        def listed(found: dict[str, Usage] | None) -> list[str] | None:
            if not found:
                return None
            return found[name].defined if defined else found[name].mentioned

        changed = self._moves.committed_since(since) if since else None
        if changed is None or len(changed) > _READ_FILES:
            return listed(usage.anywhere(self._tree, [name]))
        places = listed(usage.in_files(self._tree, [name], changed))
        if places != []:
            return places
        uncommitted = self._moves.uncommitted_paths()  # Slow in a large checkout, so it is last.
        if uncommitted is None:
            return None
        return listed(usage.in_files(self._tree, [name], uncommitted))

    def _of_definition(self, citation: Citation, commit: str | None, places: list[str]) -> Stale:
        """It has moved if any of `places` defines it now. Otherwise, follow its renames."""
        name, home = citation.name, citation.path
        if self._tree.is_missing(home):
            home = self._moves.of_path(home) or home
        if places:
            places = [home] if home in places else places
            return Stale(name, "moved", places[0] if len(places) == 1 else None)
        latest = name
        for _ in range(HOPS):
            if (renamed := self._moves.of_name(latest, [citation.path, home], commit)) is None:
                break
            latest, home = renamed
            at_home = _holds(Citation("definition", home, latest), self._read(home) or b"")
            if at_home or self._places(latest, commit, defined=True):
                return Stale(name, "renamed", latest)
        return Stale(name, "gone" if self._tree.git.seconds_left else "missing")


def _holds(citation: Citation, content: bytes) -> bool:
    name = citation.name
    return any(
        citation.kind == "mention" or name in {*names.defined_by(line), names.assigned_by(line)}
        for line in names.lines_with(name, content)
    )
